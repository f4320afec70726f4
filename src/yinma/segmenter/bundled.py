"""The bundled Chinese model as plain functions, which pickle by name."""

from yinma.segmenter.model import Segmenter

_zh: Segmenter | None = None


def _load() -> Segmenter:
    global _zh
    _zh = Segmenter.load("zh")
    return _zh


def cut(text: str) -> list[str]:
    """The words of a text. White space comes out as tokens, so `"".join(words) == text`.

    >>> cut("他在北京大学读书")
    ['他', '在', '北京大学', '读书']
    """
    return (_zh or _load()).cut(text)


def tokenize(text: str, *, search: bool = False) -> list[tuple[str, int, int]]:
    """The words of `cut`, or of `cut_for_search`, as `(word, start, end)`."""
    return (_zh or _load()).tokenize(text, search=search)


def cut_for_search(text: str) -> list[str]:
    """The words of `cut`, each preceded by the shorter known words inside it."""
    return (_zh or _load()).cut_for_search(text)
