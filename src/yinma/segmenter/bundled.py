"""The bundled Chinese model as plain functions, which pickle by name."""

from collections.abc import Callable
from functools import cache

from yinma.segmenter.segmenter import Segmenter

_Direct = tuple[Segmenter, Callable[[str, bytes], list[str] | None], bytes]

_zh = cache(Segmenter.load)
#: The segmenter, its kernel and its request. A method call would slow a short query.
_direct: _Direct | None = None


def _connect() -> _Direct:
    global _direct
    segmenter = _zh()
    _direct = segmenter, segmenter._cut_short, segmenter._requests[0]
    return _direct


def cut(text: str) -> list[str]:
    """The words of a text. White space comes out as tokens, so `"".join(words) == text`.

    >>> cut("他在北京大学读书")
    ['他', '在', '北京大学', '读书']
    """
    segmenter, cut_short, request = _direct or _connect()
    words = cut_short(text, request)
    return segmenter.cut(text) if words is None else words


def tokenize(text: str, *, search: bool = False) -> list[tuple[str, int, int]]:
    """The words of `cut`, or of `cut_for_search`, as `(word, start, end)`."""
    return _zh().tokenize(text, search=search)


def cut_for_search(text: str) -> list[str]:
    """The words of `cut`, each preceded by the shorter known words inside it."""
    return _zh().cut_for_search(text)
