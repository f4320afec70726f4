"""What a `Tagger` asks of the model behind it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol, Self

from yinma.arrays import Array, Ints
from yinma.lattice import Chain, Scores
from yinma.tagger.corpus import Tagged
from yinma.text.codepoints import Spans


class Lattice(NamedTuple):
    """One sentence's decoding problem."""

    chain: Chain
    scores: Scores
    states: Sequence[str]
    tag_of_state: Ints


class Model(Protocol):
    tags: tuple[str, ...]  # those of the training corpus, the most open class first
    vocabulary: list[str]

    def arrays(self) -> dict[str, Array]:
        """What a file needs to rebuild the model, beside the tags and the vocabulary."""

    def pinned(self, labels: Sequence[str], pins: Mapping[str, int]) -> Self:
        """A copy that gives each of these words its label. `labels` begins with `tags`."""

    def tag_spans(self, codes: Array, spans: Spans) -> Ints:
        """The label of each word, in sentences of at most `MAX_WORDS`."""

    def tag_lists(self, sentences: list[Any], release_gil: bool) -> list[Tagged] | None:
        """A short cut for plain lists of words, or None to send the caller the long way."""

    def lattice(self, words: list[str]) -> Lattice:
        """The scores of at most `MAX_WORDS` words."""
