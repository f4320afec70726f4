"""The part-of-speech tagger."""

from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from functools import cache, cached_property
from itertools import chain
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, overload

from yinma import frames, lattice
from yinma.arrays import Array, Ints, offsets_of_items
from yinma.checks import as_ordered_list, whole_number
from yinma.errors import YinmaError
from yinma.io import model_file
from yinma.io.text import PathLike
from yinma.tagger import serialization as stored
from yinma.tagger import training as building
from yinma.tagger.backend import Lattice, Model
from yinma.tagger.corpus import Sentences, Tagged, checked
from yinma.tagger.perceptron.fast_path import BATCH_WORDS
from yinma.tagger.sentences import MAX_WORDS
from yinma.tagger.tnt.counts import TagCounts
from yinma.tagger.tokenization import Splitter, Tokenizer, default_splitter, without_space
from yinma.tagger.user_tags import pins_for
from yinma.tagger.words import checked_words, tag_spans, tag_words, word_sequence
from yinma.text.codepoints import Spans, batches
from yinma.text.codepoints import checked as checked_codes
from yinma.text.entries import Words
from yinma.text.metrics import TagScores, score_tags
from yinma.text.tagsets import check_tag_set
from yinma.threads import map_in_order, thread_count

if TYPE_CHECKING:
    from yinma.display.trellis import Trellis
    from yinma.segmenter import Segmenter


class Tagging(list[tuple[str, str]]):
    """One way to tag a sentence, with the `score` of its path. Higher is better.

    A counted model's score is a log-probability; a perceptron's is in units of its own.
    """

    score: float


class Tagger:
    """A part-of-speech tagger. Get one from `Tagger.load` or `Tagger.train`.

    Its methods take a text, which it splits into words, or a list of words.
    """

    def __init__(
        self, model: Model, metadata: Mapping[str, Any], splitter: "Splitter | None" = None
    ) -> None:
        labels, pins = pins_for(splitter.user_tags if splitter else {}, model.tags)
        self._model = model.pinned(labels, pins)
        self._labels, self._metadata, self._own_splitter = tuple(labels), metadata, splitter

    @classmethod
    def load(cls, name_or_path: PathLike, *, segmenter: "Segmenter | None" = None) -> "Tagger":
        """Open "zh", "en", "en-penn" or a file. `segmenter` replaces the one that cuts its text."""
        path = stored.model_path(name_or_path)
        is_bundled = name_or_path in stored.BUNDLED
        tagger = _bundled(path) if is_bundled else cls.from_saved(model_file.load(path, "tagger"))
        return tagger if segmenter is None else tagger.with_segmenter(segmenter)

    @classmethod
    def from_saved(cls, saved: model_file.Saved) -> "Tagger":
        """The tagger in a file that has been read."""
        return cls(*stored.restored(saved))

    @classmethod
    def train(
        cls,
        sentences: Sentences,
        *,
        method: str = "perceptron",
        context: int = 2,
        lexicon: Words | None = None,
        seed: int = 0,
        epochs: int | None = None,
    ) -> "Tagger":
        """Learn from lists of (word, tag), or a corpus file, in any language and tag set.

        The perceptron looks at `context` words on each side, and at what `lexicon` (a word list's
        path, a mapping, or pairs of a word and a tag of any tag set) says of them. It makes
        `epochs` passes: 10, or up to 40 over a small corpus.
        `method="counts"` is an HMM conditioned on `context` previous tags.
        """
        return cls(*building.trained(sentences, method, context, lexicon, seed, epochs))

    @classmethod
    def from_counts(cls, counts: TagCounts, *, context: int = 2) -> "Tagger":
        """What `train(method="counts")` gives for the sentences that were counted."""
        return cls(*building.counted(counts, context))

    @property
    def tags(self) -> tuple[str, ...]:
        """The model's tags, then any others that users' words have."""
        return self._labels

    @property
    def metadata(self) -> Mapping[str, Any]:
        """How the model was made, and from what."""
        return MappingProxyType(deepcopy(dict(self._metadata)))

    @property
    def segmenter(self) -> "Segmenter | None":
        """What cuts raw text, or None if the tokenizer's rules do."""
        return None if isinstance(self._splitter, Tokenizer) else self._splitter

    @cached_property
    def _splitter(self) -> Splitter:
        return self._own_splitter or default_splitter(self._metadata["splitter"])

    def with_segmenter(self, segmenter: "Segmenter") -> "Tagger":
        """A tagger that cuts text with `segmenter`, and honours the tags of its user words."""
        from yinma.segmenter import Segmenter

        if not isinstance(segmenter, Segmenter):
            raise YinmaError(f"segmenter is {segmenter!r:.60}. Give one from Segmenter.load.")
        return Tagger(self._model, self._metadata, segmenter)

    def with_words(self, words_or_path: Words) -> "Tagger":
        """A tagger that keeps these words whole, and gives them their tags where they have any."""
        return Tagger(self._model, self._metadata, self._splitter.with_words(words_or_path))

    def with_metadata(self, **more: Any) -> "Tagger":
        """The same tagger with more to say of itself, such as its sources and licence."""
        if fixed := more.keys() & {"method", "context", "tags", "splitter", "segmenter"}:
            raise YinmaError(f"{min(fixed)} is fixed by training. Give your note another name.")
        return Tagger(self._model, {**self._metadata, **deepcopy(more)}, self._own_splitter)

    def words(self, text: str) -> list[str]:
        """The words that `tag` finds in `text`."""
        if not isinstance(text, str):
            raise YinmaError(f"text is {text!r:.60}, not a str. Give a str.")
        return list(filter(str.strip, self._splitter.cut(text)))

    def tag(self, text_or_words: str | Iterable[str]) -> Tagged:
        """A (word, tag) for each word, without white space."""
        is_text = isinstance(text_or_words, str)
        words = self._splitter.cut(text_or_words) if is_text else text_or_words  # type: ignore[arg-type]
        tagged = self._model.tag_lists([words], False)
        if tagged is None:
            tagged = tag_words(self._model, self._labels, [checked_words(words, "text_or_words")])
        return tagged[0]

    @overload
    def tag_many(
        self, texts: Sequence[str | Sequence[str]], *, threads: int | None = None
    ) -> list[Tagged]: ...
    @overload
    def tag_many(self, texts: Any, *, threads: int | None = None) -> Any: ...
    def tag_many(self, texts: Any, *, threads: int | None = None) -> Any:
        """`tag` for each text or list of words. A data frame's column gives a column."""
        if frames.is_column(texts):
            return frames.tag_column(texts, self.spans, self.tags, threads)
        items = as_ordered_list(
            "texts", texts, "a list of texts or of lists of words, or one to `tag`"
        )
        if not set(map(type, items)) <= {str, list, tuple}:
            items = [
                item if isinstance(item, str) else word_sequence(item, f"texts[{number}]")
                for number, item in enumerate(items)
            ]
        parts = batches(offsets_of_items(items), BATCH_WORDS)
        is_shared = thread_count(threads) > 1 and len(parts) > 1

        def tag_part(part: slice) -> list[Tagged]:
            given = [self._splitter.cut(it) if isinstance(it, str) else it for it in items[part]]
            tagged = self._model.tag_lists(given, is_shared)
            if tagged is not None:
                return tagged
            words = [checked_words(it, f"texts[{n}]") for n, it in enumerate(given, part.start)]
            return tag_words(self._model, self._labels, words)

        return list(chain.from_iterable(map_in_order(tag_part, parts, threads)))

    def spans(self, codes: Array, offsets: Ints) -> tuple[Spans, Ints]:
        """For texts as `text.codes.encode` gives them: the words, and their places in `tags`."""
        codes, offsets = checked_codes(codes, offsets)
        spans = self._splitter.spans(codes, offsets)
        if self.segmenter is not None:
            spans = without_space(codes, spans)
        return spans, tag_spans(self._model, codes, spans)

    def nbest(self, text_or_words: str | Iterable[str], n: int) -> list[Tagging]:
        """Up to `n` ways to tag a sentence, best first, beginning with `tag`'s."""
        tagged, (tag_chain, scores, _, tag_of_state) = self._lattice(text_or_words)
        found = []
        for path in lattice.nbest(tag_chain, scores, whole_number("n", n, least=1)):
            pairs = [
                (word, self._labels[tag] if best in self._model.tags else best)
                for (word, best), tag in zip(tagged, tag_of_state[path.ids], strict=True)
            ]
            found.append(Tagging(pairs))
            found[-1].score = path.log_prob
        return found

    def explain(self, text_or_words: str | Iterable[str]) -> "Trellis":
        """The trellis of a sentence. With two tags of context, its states are pairs of tags."""
        from yinma.tagger.lattice import trellis_of

        tagged, problem = self._lattice(text_or_words)
        return trellis_of(problem, [word for word, _ in tagged], self._metadata["method"])

    def _lattice(self, text_or_words: str | Iterable[str]) -> tuple[Tagged, Lattice]:
        tagged = self.tag(text_or_words)
        if len(tagged) > MAX_WORDS:
            raise YinmaError(
                f"text_or_words has {len(tagged):,} words, over the limit of {MAX_WORDS:,} for "
                "nbest and explain. Give one sentence at a time."
            )
        return tagged, self._model.lattice([word for word, _ in tagged])

    def evaluate(self, gold: Sentences, *, threads: int | None = None) -> TagScores:
        """Tag the words of lists of (word, tag), and compare."""
        sentences = checked(gold, "gold")
        check_tag_set((tag for sentence in sentences for _, tag in sentence), self.tags)
        words = [[word for word, _ in sentence] for sentence in sentences]
        predicted = self.tag_many(words, threads=threads)
        return score_tags(sentences, predicted, set(self._model.vocabulary).__contains__)

    def save(self, path: PathLike) -> None:
        """Write the tagger, with its user words and any segmenter that it was given."""
        model_file.save(path, "tagger", *self._contents(), compress=True)

    def _contents(self) -> tuple[dict[str, Array], dict[str, Any]]:
        return stored.contents(self._model, self._metadata, self._own_splitter)

    def __reduce__(self) -> tuple[Any, ...]:
        return Tagger.from_saved, (model_file.Saved("tagger", *self._contents(), Path("a pickle")),)

    def __repr__(self) -> str:
        return (
            f"Tagger(method={self._metadata['method']!r}, context={self._metadata['context']}, "
            f"{len(self.tags)} tags, {len(self._model.vocabulary):,} words)"
        )


@cache
def _bundled(path: Path) -> Tagger:
    return Tagger.from_saved(model_file.load(path, "tagger"))
