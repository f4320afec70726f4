"""The bundled Chinese model as plain functions, which pickle by name."""

from collections.abc import Callable
from functools import cache

from yinma.segmenter.fast_path import pack_arguments, short_cutter
from yinma.segmenter.segmenter import Segmenter

_zh = cache(Segmenter.load)
_models: list[Segmenter] = []


def _first_cut(text: str, _: bytes) -> list[str] | None:
    """Load the model, and leave the kernel behind `Segmenter.cut` in this function's place."""
    global _cut_short, _arguments
    _models.append(model := _zh())  # two threads may each load one, and its address must stay valid
    _arguments = pack_arguments(model.compiled)
    _cut_short = short_cutter(0)
    return _cut_short(text, _arguments)  # type: ignore[no-any-return]


# Any call on the way to the kernel would slow a query.
_cut_short: Callable[[str, bytes], list[str] | None] = _first_cut
_arguments = b""


def cut(text: str) -> list[str]:
    """Cut Chinese text into words, with the bundled model.

    Parameters
    ----------
    text : str
        Any text, in either script.

    Returns
    -------
    list of str
        The words. A run of white space is one too, so `"".join(words) == text`.

    Raises
    ------
    YinmaError
        If `text` is not a str.

    Examples
    --------
    >>> cut("他在北京大学读书")
    ['他', '在', '北京大学', '读书']
    """
    words = _cut_short(text, _arguments)
    return _zh().cut(text) if words is None else words


def tokenize(text: str, *, search: bool = False) -> list[tuple[str, int, int]]:
    """Cut Chinese text into words with their places, with the bundled model.

    Parameters
    ----------
    text : str
    search : bool
        Give the words of `cut_for_search`, not those of `cut`.

    Returns
    -------
    list of (word, start, end)
        With `text[start:end] == word`.

    Raises
    ------
    YinmaError
        If `text` is not a str.

    Examples
    --------
    >>> tokenize("他在北京大学")
    [('他', 0, 1), ('在', 1, 2), ('北京大学', 2, 6)]
    """
    return _zh().tokenize(text, search=search)


def cut_for_search(text: str) -> list[str]:
    """Cut Chinese text into the terms of a search index, with the bundled model.

    Parameters
    ----------
    text : str

    Returns
    -------
    list of str
        The words of `cut`, each preceded by the other terms that start in it: known words,
        the words of nearly as good readings, and the parts of identifiers. Cut queries with `cut`.

    Raises
    ------
    YinmaError
        If `text` is not a str.

    Examples
    --------
    >>> cut_for_search("COVID-19疫苗")
    ['COVID', '19', 'COVID-19', '疫苗']
    """
    return _zh().cut_for_search(text)
