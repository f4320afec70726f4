"""The segmenter's public face."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import deepcopy
from functools import cache, cached_property
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from yinma import frames
from yinma.arrays import Array, Ints
from yinma.checks import as_list
from yinma.errors import YinmaError
from yinma.io import model_file
from yinma.io.text import PathLike, as_path
from yinma.segmenter import batches, inputs
from yinma.segmenter.fast_path import SEARCH, TOKENS, request, short_cutter
from yinma.segmenter.inputs import check_text
from yinma.segmenter.lattice import Segmentation, best_segmentations, trellis_of
from yinma.segmenter.predict import Model
from yinma.segmenter.user_dictionary import FORCED, SOFT, SPLIT, UserWords
from yinma.segmenter.weights import Tables, Weights
from yinma.text.codepoints import Spans, checked
from yinma.text.entries import Words, word_list

if TYPE_CHECKING:
    from yinma.display.trellis import Trellis
    from yinma.segmenter.training import Trained
    from yinma.segmenter.training.hmm import Counts
    from yinma.text.metrics import WordScores

BUNDLED = ("zh",)


class Segmenter:
    """Cuts Chinese text into words. Get one from `load` or `train`.

    It never changes, so threads may share it. `with_words` and `with_splits` give new ones.
    """

    def __init__(self, model: Model, vocabulary: Array, metadata: dict[str, Any]) -> None:
        if not isinstance(model, Model):
            raise YinmaError(f"model is {model!r:.60}. Use Segmenter.load or Segmenter.train.")
        self._model, self._vocabulary, self._metadata = model, vocabulary, metadata
        self._requests = [request(model, flags) for flags in range(1 + (SEARCH | TOKENS))]

    @classmethod
    def load(cls, name_or_path: PathLike = "zh") -> "Segmenter":
        """The bundled Chinese model, `"zh"`, or a file that `save` or `yinma train` wrote."""
        if isinstance(name_or_path, str) and name_or_path in BUNDLED:
            return _bundled(name_or_path)
        path = as_path(name_or_path, "name_or_path")
        if not path.exists():
            raise YinmaError(f'there is no segmenter {str(path)!r}. Give "zh" or a model\'s file.')
        return cls.from_saved(model_file.load(path, "segmenter"))

    @classmethod
    def from_saved(cls, saved: model_file.Saved) -> Self:
        """The segmenter in the contents of a model file."""
        model = Model(Tables(Weights.from_saved(saved)), UserWords.from_saved(saved))
        return cls(model, saved.array("vocabulary", np.uint8, 1), saved.metadata)

    @classmethod
    def train(
        cls,
        sentences: Iterable[Sequence[str]] | PathLike,
        *,
        method: str = "perceptron",
        context: int = 2,
        lexicon: Words | None = None,
        seed: int = 0,
        epochs: int | None = None,
        max_pairs: int = 100_000,
    ) -> Self:
        """Learn from lists of words, or from a corpus file.

        `method` is "perceptron" or "counts". With `context=1` a character is scored alone, and
        with 2 beside its neighbours; counts with context 1 are the textbook HMM. `lexicon` adds
        known words, in any form that `with_words` takes. The perceptron makes `epochs` passes (15,
        or more over a small corpus) and keeps the `max_pairs` most telling pairs of characters.
        """
        from yinma.segmenter.training import train

        return cls._of(train(sentences, method, context, lexicon, seed, epochs, max_pairs))

    @staticmethod
    def count(sentences: Iterable[Sequence[str]] | PathLike) -> "Counts":
        """The counts of a part of a corpus. Add the parts with `+`, then call `from_counts`."""
        from yinma.segmenter.training.hmm import Counts

        return Counts.of(sentences)

    @classmethod
    def from_counts(
        cls, counts: "Counts", *, context: int = 2, lexicon: Words | None = None
    ) -> Self:
        """What `train(method="counts")` gives for the sentences that were counted."""
        from yinma.segmenter.training import from_counts

        return cls._of(from_counts(counts, context, lexicon))

    @classmethod
    def _of(cls, trained: "Trained") -> Self:
        model = Model(Tables(trained.weights), UserWords.none())
        return cls(model, trained.vocabulary, trained.metadata)

    def save(self, path: PathLike) -> None:
        """Write the model, with any user words and splits, for `load` to read."""
        model_file.save(path, "segmenter", *self.contents(), compress=True)

    def contents(self) -> tuple[dict[str, Array], dict[str, Any]]:
        """Copies of the arrays and metadata that `save` writes, for a file that holds more."""
        arrays = self._model.tables.weights._asdict() | self._model.user.arrays()
        return deepcopy((arrays | {"vocabulary": self._vocabulary}, self._metadata))

    def cut(self, text: str) -> list[str]:
        """The words. A run of white space is a token too, so `"".join(words) == text`."""
        words = self._cut_short(text, self._requests[0])
        return batches.cut_long(self._model, text, 0) if words is None else words

    def tokenize(self, text: str, *, search: bool = False) -> list[tuple[str, int, int]]:
        """The words of `cut`, or of `cut_for_search`, as `(word, start, end)`."""
        return self._cut_with(text, TOKENS | SEARCH if search else TOKENS)

    def cut_for_search(self, text: str) -> list[str]:
        """The words of `cut`, each preceded by the shorter known words inside it."""
        return self._cut_with(text, SEARCH)

    def _cut_with(self, text: str, flags: int) -> list[Any]:
        words = self._cut_short_with(text, self._requests[flags])
        return batches.cut_long(self._model, text, flags) if words is None else words

    # Properties, so that only what is called gets compiled.
    @cached_property
    def _cut_short(self) -> Callable[[str, bytes], list[Any] | None]:
        return short_cutter(True)

    @cached_property
    def _cut_short_with(self) -> Callable[[str, bytes], list[Any] | None]:
        return short_cutter(False)

    def cut_many(self, texts: Any, *, threads: int | None = None) -> Any:
        """`cut` for each text, on `threads` threads or on every core.

        Gives a list of lists; for a pandas, Polars or Arrow column, a column of the same kind.
        """
        if frames.is_column(texts):
            return frames.cut_column(texts, self.spans, threads)
        texts = as_list("texts", texts, "a list of strings, or one string to cut")
        return batches.cut_many(self._model, texts, threads)

    def spans(self, codes: Array, offsets: Ints, *, search: bool = False) -> Spans:
        """The words of N texts as places in `codes`, without the GIL or any Python strings.

        `codes` are (T,) code points, and text `n` is `codes[offsets[n]:offsets[n + 1]]`.
        """
        return batches.spans(self._model, *checked(codes, offsets), search)

    def nbest(self, text: str, n: int) -> list[Segmentation]:
        """Up to `n` ways to cut the text, best first. Each is a list of words with a `.score`."""
        check_text("text", text)
        return best_segmentations(self._model, text, n)

    def explain(self, text: str) -> "Trellis":
        """The trellis of the states B, M, E and S: begin, middle, end and single."""
        check_text("text", text)
        is_textbook = (self._metadata.get("method"), self._metadata.get("context")) == ("counts", 1)
        return trellis_of(self._model, text, probabilities=is_textbook)

    def evaluate(
        self, gold: Iterable[Sequence[str]] | PathLike, *, threads: int | None = None
    ) -> "WordScores":
        """Precision, recall and F1 on lists of words, and recall of the words not trained on."""
        from yinma.text.metrics import score_words

        sentences = inputs.sentences_of("gold", gold)
        predicted = self.cut_many(["".join(sentence) for sentence in sentences], threads=threads)
        known = set(model_file.unpack_strings(self._vocabulary))
        return score_words(sentences, predicted, known.__contains__)

    def with_words(self, words_or_path: Words, *, force: bool = True) -> Self:
        """A new segmenter that also has these words: a list, or a file in jieba's format.

        A forced word is one token wherever it stands, unless that would cut into a number, a word
        of another alphabet or a grapheme. Of overlapping ones the leftmost wins, then the longest.
        With `force=False` the words count as known, and the context decides.
        """
        if not isinstance(force, bool | np.bool_):
            raise YinmaError(f"force is {force!r:.60}. Give True or False.")
        words, _, tags = word_list("words_or_path", words_or_path)
        return self._with_user(self._model.user.plus(words, FORCED if force else SOFT, [], tags))

    def with_splits(self, splits: Iterable[Sequence[str]]) -> Self:
        """A new segmenter that always cuts these strings into these parts: `[("中", "将")]`."""
        strings, cuts = inputs.split_list(splits)
        return self._with_user(self._model.user.plus(strings, SPLIT, cuts, {}))

    def _with_user(self, user: UserWords) -> Self:
        model = Model(self._model.tables, user)
        return type(self)(model, self._vocabulary, self._metadata)

    def with_metadata(self, **more: Any) -> Self:
        """A new segmenter whose metadata also holds these entries, such as a licence."""
        return type(self)(self._model, self._vocabulary, self._metadata | deepcopy(more))

    @property
    def metadata(self) -> Mapping[str, Any]:
        """How the model was trained; for a bundled one also its sources, licence and scores."""
        return MappingProxyType(deepcopy(self._metadata))

    @property
    def user_tags(self) -> Mapping[str, str]:
        """The tags that came with the user's words."""
        return self._model.user.tags

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._model, self._vocabulary, self._metadata)

    def __repr__(self) -> str:
        method, context = self._metadata.get("method"), self._metadata.get("context")
        return f"<Segmenter {method=} {context=} user_entries={len(self._model.user.words)}>"


@cache
def _bundled(name: str) -> Segmenter:
    return Segmenter.load(Path(__file__).parents[1] / "models" / f"segmenter-{name}.yinma")
