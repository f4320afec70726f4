"""The tagger for each language, with a user's words, and the part that each tag plays."""

from collections.abc import Collection
from functools import cache, lru_cache
from itertools import compress

from yinma.checks import short_repr
from yinma.errors import YinmaError, did_you_mean
from yinma.keyphrases.tables import HEAD, MODIFIER, OTHER, VERB
from yinma.segmenter import Segmenter
from yinma.segmenter.user_dictionary import FORCED, UserDictionary
from yinma.tagger import Tagger
from yinma.text.language import language_of
from yinma.text.tagsets import UNIVERSAL_OF_JIEBA, UNIVERSAL_TAGS

_MODELS = {"zh": "zh-pku", "en": "en"}
_NOUNS = {"NOUN", "PROPN"}
# Words of direction, time and measure are nouns only by their grammar.
_EMPTY_NOUNS = {"f", "t", "tg", "q"}
_LESSER_ROLES = {"a": MODIFIER, "b": MODIFIER, "ADJ": MODIFIER, "v": VERB}

bundled_tagger = cache(Tagger.load)


def language_of_text(text: str, name: str = "text") -> str:
    """`language_of`, for a caller's text."""
    if not isinstance(text, str):
        raise YinmaError(f"{name} is {short_repr(text)}, not a str", "Give a str.")
    return language_of(text)


class Taggers(dict[str, Tagger]):
    """By language. Each is loaded when it is first needed."""

    def __init__(self, segmenter: Segmenter | None) -> None:
        if not isinstance(segmenter, Segmenter | None):
            raise YinmaError(
                f"segmenter is {short_repr(segmenter)}", "Give one from Segmenter.load."
            )
        self._segmenter = segmenter
        user = segmenter.compiled.user if segmenter else UserDictionary.none()
        self.user_words = list(compress(user.words, user.roles == FORCED))
        self.user_tags = user.tags
        self.terms = lru_cache(maxsize=8)(self._terms)

    def _terms(self, language: str, wanted: frozenset[str] | None) -> frozenset[str]:
        """The user's words that may be keywords. An untagged one may, unless tags are wanted."""
        tags = {
            tag for tag in set(self.user_tags.values()) if role_of(tag, language, wanted) == HEAD
        }
        return frozenset(
            word
            for word in self.user_words
            if (self.user_tags[word] in tags if word in self.user_tags else wanted is None)
        )

    def __missing__(self, language: str) -> Tagger:
        tagger = bundled_tagger(_MODELS[language])
        if language == "zh" and self._segmenter:
            tagger = tagger.with_segmenter(self._segmenter)
        elif self.user_words:
            tagger = tagger.with_words({word: self.user_tags.get(word) for word in self.user_words})
        self[language] = tagger
        return tagger


def check_tags(wanted: Collection[object], user_tags: Collection[str]) -> None:
    """Refuse a tag that no word could have."""
    known = {*UNIVERSAL_TAGS, *UNIVERSAL_OF_JIEBA, *user_tags}
    for tag in wanted:
        if not isinstance(tag, str) or tag not in known:
            raise YinmaError(
                f"tags holds {short_repr(tag)}.{did_you_mean(tag, known)} Give Universal POS tags "
                "such as 'NOUN', those of zh-pku such as 'n', or those of your own words."
            )


def role_of(tag: str, language: str, wanted: Collection[str] | None) -> int:
    """The part that words with this tag play in keywords. Tags of either set serve both."""
    universal = UNIVERSAL_OF_JIEBA.get(tag, tag)
    if wanted is not None:
        if language == "en":
            wanted = {*wanted, *(UNIVERSAL_OF_JIEBA.get(each, each) for each in wanted)}
        return HEAD if tag in wanted or universal in wanted else OTHER
    is_users_own = universal not in UNIVERSAL_TAGS
    if is_users_own or (universal in _NOUNS and tag not in _EMPTY_NOUNS):
        return HEAD
    return _LESSER_ROLES.get(tag, OTHER)
