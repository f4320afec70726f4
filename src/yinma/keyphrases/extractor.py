"""The keywords of Chinese or English text."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, Literal

from yinma.checks import as_list, choice, flag, whole_number
from yinma.errors import YinmaError
from yinma.keyphrases.idf import Weights, bundled_idf, idf_of
from yinma.keyphrases.ranking import Ranker
from yinma.keyphrases.stop_words import STOP_WORDS, StopWords, stop_words_of, word_table
from yinma.keyphrases.taggers import Taggers, check_tags, language_of_text, role_of
from yinma.segmenter import Segmenter
from yinma.tagger import Tagger

Method = Literal["tfidf", "textrank"]


class KeywordExtractor:
    """`keywords`, with its options read once for many texts. Threads may share it, and it pickles.

    Parameters
    ----------
    method, phrases, tags, stop_words, bundled_stop_words, idf, segmenter
        As in `keywords`.

    Raises
    ------
    YinmaError
        As `keywords` does.

    Examples
    --------
    >>> places = KeywordExtractor(tags=["ns"])
    >>> [keyword for keyword, _ in places.extract("李明从北京去了杭州")]
    ['杭州', '北京']
    """

    def __init__(
        self,
        *,
        method: Method = "tfidf",
        phrases: bool = True,
        tags: Iterable[str] | None = None,
        stop_words: StopWords | None = None,
        bundled_stop_words: bool = True,
        idf: Weights | None = None,
        segmenter: Segmenter | None = None,
    ) -> None:
        self._method = choice("method", method, ("tfidf", "textrank"))
        if idf is not None and method == "textrank":
            raise YinmaError("TextRank uses no IDF table", "Leave out one of the two.")
        self._phrases = flag("phrases", phrases)
        self._idf = None if idf is None else idf_of(idf)
        self._segmenter = segmenter
        user_tags = _taggers_for(segmenter).user_tags
        self._tags = None
        if tags is not None:
            wanted = as_list("tags", tags, 'a list of tags, such as ["NOUN", "PROPN"]')
            if not wanted:
                raise YinmaError("tags is empty", "Give some, or leave it out.")
            check_tags(wanted, user_tags.values())
            self._tags = frozenset(wanted)
        self._stop_words = word_table(
            STOP_WORDS if flag("bundled_stop_words", bundled_stop_words) else frozenset(),
            frozenset() if stop_words is None else stop_words_of(stop_words),
        )
        self._languages: dict[str, tuple[Tagger, Ranker]] = {}

    def extract(self, text: str, n: int | None = 20) -> list[tuple[str, float]]:
        """Find the keywords of one text.

        Parameters
        ----------
        text : str
        n : int or None
            The most to give. None gives all.

        Returns
        -------
        list of (keyword, weight)
            Best first.

        Raises
        ------
        YinmaError
            If `text` is not a str, or `n` is negative.

        Examples
        --------
        >>> KeywordExtractor().extract("")
        []
        """
        if n is not None and (type(n) is not int or n < 0):
            n = whole_number("n", n, least=0)
        language = language_of_text(text)
        tagger, ranker = self._languages.get(language) or self._prepare(language)
        return ranker.rank_with(tagger, text, n)

    def _prepare(self, language: str) -> tuple[Tagger, Ranker]:
        taggers = _taggers_for(self._segmenter)
        tagger = taggers[language]
        roles = {tag: role_of(tag, language, self._tags) for tag in tagger.tags}
        if language == "zh" and not any(roles.values()):
            raise YinmaError(
                f"tags is {sorted(self._tags or ())}, and no Chinese word can have such a tag",
                f"Give some of {' '.join(sorted(tagger.tags))}.",
            )
        ranker = Ranker(
            roles,
            None if self._method == "textrank" else self._idf or bundled_idf(language),
            self._stop_words,
            taggers.terms(language, self._tags),
            phrases=self._phrases,
            is_english=language == "en",
        )
        return self._languages.setdefault(language, (tagger, ranker))

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_languages": {}}  # or a pickle would hold the bundled models


_recent_taggers = lru_cache(maxsize=4)(Taggers)


def _taggers_for(segmenter: Segmenter | None) -> Taggers:
    """Giving a tagger a user's words takes far longer than a text does, so they are kept."""
    return (_recent_taggers if isinstance(segmenter, Segmenter | None) else Taggers)(segmenter)


def _extractor(*options: Any) -> KeywordExtractor:
    names = "method", "phrases", "tags", "stop_words", "bundled_stop_words", "idf", "segmenter"
    return KeywordExtractor(**dict(zip(names, options, strict=True)))


_kept_extractor = lru_cache(maxsize=4)(_extractor)
_CONSTANTS = frozenset([str, bool, type(None), Segmenter])


def keywords(
    text: str,
    n: int | None = 20,
    *,
    method: Method = "tfidf",
    phrases: bool = True,
    tags: Iterable[str] | None = None,
    stop_words: StopWords | None = None,
    bundled_stop_words: bool = True,
    idf: Weights | None = None,
    segmenter: Segmenter | None = None,
) -> list[tuple[str, float]]:
    """Find what a Chinese or English text is about.

    Parameters
    ----------
    text : str
    n : int or None
        The most keywords to give. None gives all.
    method : {"tfidf", "textrank"}
        TF-IDF favours words that are frequent here and rare elsewhere. TextRank favours those
        that stand near many others, and needs no table.
    phrases : bool
        Whether up to four adjacent words may be one keyword.
    tags : list of str, optional
        The parts of speech to keep, as Universal POS tags or those of "zh-pku". The default is
        nouns and names, with their adjectives, and Chinese verbs in phrases that recur.
    stop_words : list of str, or the path of a file with one on each line, optional
        More words and phrases to leave out.
    bundled_stop_words : bool
        Whether to leave out function words, and vague ones such as 东西 and "thing".
    idf : IDF, a mapping from words to weights, or the path of a table, optional
        The default is the bundled table of the text's language.
    segmenter : Segmenter, optional
        It cuts Chinese. Its user's words are keywords by themselves in both languages, unless
        their tags rule them out.

    Returns
    -------
    list of (keyword, weight)
        Best first, each spelt as it first is in the text.

    Raises
    ------
    YinmaError
        If `text` is not a str, a tag or the method is unknown, or a file cannot be read.

    Examples
    --------
    >>> text = "这款手机的电池容量很大。电池容量大，屏幕也清楚。"
    >>> [keyword for keyword, _ in keywords(text, 2)]
    ['电池容量', '手机']
    >>> keywords("Solar panels are cheap, so we put a solar panel on the roof.", 1)
    [('Solar panels', ...)]
    """
    options: tuple[Any, ...] = method, phrases, tags, stop_words, bundled_stop_words, idf, segmenter
    # An extractor is kept unless an option is a list or a file, which may change between calls.
    is_kept = tags is stop_words is idf is None and _CONSTANTS.issuperset(map(type, options))
    return (_kept_extractor if is_kept else _extractor)(*options).extract(text, n)
