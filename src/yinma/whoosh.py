"""A tokenizer for the search library Whoosh, which must be installed."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import Protocol

from whoosh import analysis

from yinma import segmenter as bundled
from yinma.text.characters import fold

__all__ = ["ChineseTokenizer"]


class _Segmenter(Protocol):
    def tokenize(self, text: str, *, search: bool = False) -> list[tuple[str, int, int]]: ...


class ChineseTokenizer(analysis.Tokenizer):  # type: ignore[misc]
    """Gives a document the terms of `cut_for_search`, and a query the words of `cut`.

    Terms are in small letters, ordinary width and simplified script. Marks are left out. A term's
    position is that of the word that it starts in, so phrase queries work.

    Parameters
    ----------
    segmenter : Segmenter, optional
        Whoosh saves it inside the index. The default is the bundled one, which is not saved.

    Examples
    --------
    >>> [token.text for token in ChineseTokenizer()("COVID-19疫苗。")]
    ['covid', 'covid-19', '19', '疫苗']
    """

    def __init__(self, segmenter: _Segmenter | None = None) -> None:
        self.segmenter = segmenter

    def __call__(
        self,
        value: str,
        positions: bool = False,
        chars: bool = False,
        keeporiginal: bool = False,
        removestops: bool = True,
        start_pos: int = 0,
        start_char: int = 0,
        tokenize: bool = True,
        mode: str = "",
        **more: object,
    ) -> Iterator[analysis.Token]:
        terms = words = [(value, 0, len(value))]
        if tokenize:
            cut = (self.segmenter or bundled).tokenize
            words = list(filter(_is_word, cut(value)))
            terms = words if mode == "query" else list(filter(_is_word, cut(value, search=True)))
        folded, starts = fold(value), [start for _, start, _ in words]
        token = analysis.Token(positions, chars, removestops=removestops, mode=mode, **more)
        # Whoosh's highlighter needs terms in the order of their starts.
        for term, start, end in sorted(terms, key=lambda term: term[1:]):
            token.text, token.original = folded[start:end], term
            token.boost, token.stopped = 1.0, False
            token.pos = start_pos + max(bisect_right(starts, start) - 1, 0)
            token.startchar, token.endchar = start_char + start, start_char + end
            yield token


def _is_word(token: tuple[str, int, int]) -> bool:
    return any(map(str.isalnum, token[0]))
