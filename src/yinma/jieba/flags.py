"""The tags of zh-pku, as the flags that jieba's users filter on."""

from functools import cache, lru_cache

from yinma.keyphrases.taggers import bundled_tagger
from yinma.segmenter import Segmenter
from yinma.text.language import has_han

_PARTICLES = {"的": "uj", "了": "ul", "着": "uz", "著": "uz", "过": "ug", "過": "ug"}
_PARTICLES |= {"地": "uv", "得": "ud"}
_RENAMED = {"w": "x", "nw": "nz"}


def jieba_flag(word: str, tag: str) -> str:
    """The flag of a word that the model gave this tag."""
    if has_han(word):
        return _PARTICLES.get(word, tag) if tag in ("u", "y") else _RENAMED.get(tag, tag)
    if any(map(str.isalpha, word)):
        return "eng" if word.isascii() else "x"
    return "m" if any(map(str.isdigit, word)) else "x"


@cache
def model_flags() -> frozenset[str]:
    """Every flag that a word can get without a tag from the user."""
    tags = set(bundled_tagger("zh-pku").tags) - _RENAMED.keys()
    return frozenset({*tags, *_PARTICLES.values(), "eng", "x"})


class Flagger:
    """Flags the words of one segmenter. A tag that its user gave stays as it was written."""

    def __init__(self, segmenter: Segmenter) -> None:
        user_tags, tagger = segmenter.user_tags, bundled_tagger("zh-pku")
        self._tagger = tagger.with_segmenter(segmenter) if user_tags else tagger

        @lru_cache(maxsize=2**16)
        def flag_of(tagged: tuple[str, str]) -> str:
            word, tag = tagged
            flag = jieba_flag(word, tag)
            return tag if flag != tag and user_tags.get(word) == tag else flag

        self._flag_of = flag_of

    def flags(self, words: list[str]) -> list[str]:
        """A flag for each word, white space included."""
        flags = list(map(self._flag_of, self._tagger.tag(words)))
        if len(flags) == len(words):
            return flags
        remaining = iter(flags)
        return ["x" if word.isspace() else next(remaining) for word in words]
