"""jieba's `analyse`: single words as keywords, ranked as by `yinma.keywords(phrases=False)`."""

from collections.abc import Callable, Iterable
from itertools import repeat
from typing import TYPE_CHECKING, Any

from yinma.checks import as_list, short_repr, whole_number
from yinma.errors import YinmaError
from yinma.io.text import PathLike, as_path
from yinma.jieba import posseg
from yinma.jieba.flags import model_flags
from yinma.jieba.tokenizer import Text, as_text, dt
from yinma.jieba.tokens import Token
from yinma.keyphrases.idf import IDF, bundled_idf
from yinma.keyphrases.ranking import Ranker
from yinma.keyphrases.stop_words import STOP_WORDS, read_stop_words, word_table
from yinma.keyphrases.tables import HEAD
from yinma.keyphrases.taggers import language_of_text
from yinma.keyphrases.textrank import WINDOW

if TYPE_CHECKING:
    from whoosh.analysis import CompositeAnalyzer

__all__ = [
    "TFIDF",
    "ChineseAnalyzer",
    "TextRank",
    "default_textrank",
    "default_tfidf",
    "extract_tags",
    "set_idf_path",
    "set_stop_words",
    "textrank",
    "tfidf",
]

# Most words with these flags are bundled stop words, so asking for one sets that list aside.
_FUNCTION_FLAGS = frozenset(["c", "d", "p", "r", "u"])
_WANTED = "wanted"
_TEXTRANK_FLAGS = ("ns", "n", "vn", "v")


class _Extractor:
    """A program may replace `tokenizer` and `postokenizer`, and add to `stop_words`."""

    def __init__(self) -> None:
        self.tokenizer, self.postokenizer = dt, posseg.dt
        self.stop_words: set[str] = set()
        self._last: tuple[tuple[object, ...], Ranker | None] = (), None

    def set_stop_words(self, stop_words_path: PathLike) -> None:
        """Leave out the words of a UTF-8 file too, which has one on each line."""
        self.stop_words |= read_stop_words(stop_words_path)

    def _extract(
        self,
        text: str,
        n: int | None,
        with_weight: bool,
        allowed: Iterable[str] | None,
        with_flag: bool,
        idf: IDF | None,
    ) -> list[Any]:
        n = whole_number("topK", n, least=0) if n else None
        wanted = self._wanted(allowed)
        if wanted:
            pairs = [each for each in self.postokenizer.lcut(text) if each.word.strip()]
            tagged = [(each.word, _WANTED if each.flag in wanted else "") for each in pairs]
        else:
            tagged = list(zip(filter(str.strip, self.tokenizer.lcut(text)), repeat(_WANTED)))
        bundled = STOP_WORDS if wanted.isdisjoint(_FUNCTION_FLAGS) else frozenset()
        settings = idf, bundled, frozenset(self.stop_words), getattr(self, "span", WINDOW)
        last_settings, ranker = self._last
        if ranker is None or idf is not last_settings[0] or settings[1:] != last_settings[1:]:
            ranker = Ranker({_WANTED: HEAD}, idf, word_table(*settings[1:3]), window=settings[3])
            self._last = settings, ranker
        places: list[int] = []
        found: list[Any] = ranker.rank(text, tagged, n, places)
        if with_flag and wanted:
            found = [(pairs[at], weight) for at, (_, weight) in zip(places, found, strict=True)]
        return found if with_weight else [keyword for keyword, _ in found]

    def _wanted(self, allowed: Iterable[str] | None) -> frozenset[str]:
        listed = [allowed] if isinstance(allowed, str) and allowed else allowed or ()
        wanted = frozenset(as_list("allowPOS", listed, "a tuple of flags"))
        if wanted and wanted.isdisjoint(model_flags()):
            entries = list(self.postokenizer.tokenizer._user.entries.values())
            if wanted.isdisjoint(entry.tag for entry in entries):
                raise YinmaError(
                    f"allowPOS is {short_repr(allowed)}, and no word can have such a flag",
                    f"Give some of {' '.join(sorted(model_flags()))}, or your own words' tags.",
                )
        return wanted


class TFIDF(_Extractor):
    """Keywords by TF-IDF.

    Parameters
    ----------
    idf_path : str or Path, optional
        A table with a word and its weight on each line, in place of the bundled one.

    Raises
    ------
    YinmaError
        If the file cannot be read.

    Examples
    --------
    >>> TFIDF().extract_tags("熊猫吃竹子，熊猫也爬树。", topK=1)
    ['熊猫']
    """

    def __init__(self, idf_path: PathLike | None = None) -> None:
        super().__init__()
        self._idf = None if idf_path is None else IDF.load(as_path(idf_path))

    def set_idf_path(self, idf_path: PathLike) -> None:
        """Use the table in this file from now on."""
        self._idf = IDF.load(as_path(idf_path))

    def extract_tags(
        self,
        sentence: Text,
        topK: int | None = 20,
        withWeight: bool = False,
        allowPOS: Iterable[str] = (),
        withFlag: bool = False,
    ) -> list[Any]:
        """Find a text's keywords.

        Parameters
        ----------
        sentence : str, or bytes in UTF-8
        topK : int or None
            The most to give. None or 0 gives all.
        withWeight : bool
            Give `(keyword, weight)`.
        allowPOS : tuple of str
            The flags to keep. None at all keeps every word.
        withFlag : bool
            With `allowPOS`, give each keyword as a `posseg.pair`.

        Returns
        -------
        list
            Best first.

        Raises
        ------
        YinmaError
            If `sentence` is not text, or no word could have any of the flags.

        Examples
        --------
        >>> TFIDF().extract_tags("我在杭州看熊猫", allowPOS=("ns",), withFlag=True)
        [pair('杭州', 'ns')]
        """
        text = as_text("sentence", sentence)
        idf = self._idf or bundled_idf(language_of_text(text))
        return self._extract(text, topK, withWeight, allowPOS, withFlag, idf)


class TextRank(_Extractor):
    """Keywords by TextRank. Two words are linked if both are within `span` running words.

    Examples
    --------
    >>> TextRank().textrank("熊猫吃竹子，游客喜欢熊猫，熊猫喜欢爬树。", topK=1)
    ['熊猫']
    """

    def __init__(self) -> None:
        super().__init__()
        self.span = WINDOW

    def textrank(
        self,
        sentence: Text,
        topK: int | None = 20,
        withWeight: bool = False,
        allowPOS: Iterable[str] = _TEXTRANK_FLAGS,
        withFlag: bool = False,
    ) -> list[Any]:
        """As `TFIDF.extract_tags`. The best keyword weighs 1.

        Examples
        --------
        >>> TextRank().textrank("熊猫吃竹子，游客喜欢熊猫，熊猫喜欢爬树。", 1, withWeight=True)
        [('熊猫', 1.0)]
        """
        text = as_text("sentence", sentence)
        return self._extract(text, topK, withWeight, allowPOS, withFlag, None)

    extract_tags = textrank


default_tfidf, default_textrank = TFIDF(), TextRank()
extract_tags = tfidf = default_tfidf.extract_tags
set_idf_path, textrank = default_tfidf.set_idf_path, default_textrank.textrank


def set_stop_words(stop_words_path: PathLike) -> None:
    """Leave the words of a file out of `extract_tags` and `textrank`. It has one on each line."""
    default_tfidf.set_stop_words(stop_words_path)
    default_textrank.set_stop_words(stop_words_path)


def ChineseAnalyzer(
    stoplist: Iterable[str] | None = None,
    minsize: int = 1,
    stemfn: Callable[[str], str] | None = None,
    cachesize: int = 50_000,
) -> "CompositeAnalyzer":
    """An analyzer for Whoosh that follows the global dictionary, and stems English.

    Parameters
    ----------
    stoplist : iterable of str, optional
        Terms to leave out. The default is Whoosh's English list.
    minsize : int
        The fewest characters in a term.
    stemfn, cachesize : optional
        As in Whoosh's `StemFilter`.

    Returns
    -------
    A Whoosh analyzer

    Raises
    ------
    ImportError
        If Whoosh is not installed.

    Examples
    --------
    >>> [token.text for token in ChineseAnalyzer()("熊猫 and Cats", mode="query")]
    ['熊猫', 'cat']
    """
    from whoosh import analysis

    from yinma.whoosh import ChineseTokenizer

    stop_words = analysis.STOP_WORDS if stoplist is None else stoplist
    return (
        ChineseTokenizer(_GlobalSegmenter())
        | analysis.StopFilter(stop_words, minsize, renumber=False)
        | analysis.StemFilter(stemfn or analysis.stem, cachesize=cachesize)
    )


class _GlobalSegmenter:
    """Whoosh pickles an analyzer into its index, which must not freeze the global dictionary."""

    def tokenize(self, text: str, *, search: bool = False) -> list[Token]:
        return list(dt.tokenize(text, "search" if search else "default"))
