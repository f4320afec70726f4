"""The part-of-speech tagger's public face."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast, overload

from yinma import frames
from yinma.arrays import Array, Ints, offsets_of_items
from yinma.checks import as_ordered_list, short_repr
from yinma.errors import YinmaError
from yinma.io import model_file
from yinma.io.text import PathLike
from yinma.labeling.calibration import Calibration
from yinma.labeling.labeler import Labeler
from yinma.labeling.lattice import Lattice, Reading
from yinma.labeling.options import Method, checked_options
from yinma.tagger import serialization
from yinma.tagger.backend import BATCH_WORDS, TaggerBackend
from yinma.tagger.corpus import Sentences, Tagged, checked, word_sequence
from yinma.tagger.long_lines import MAX_WORDS
from yinma.tagger.tnt.counts import TagCounts
from yinma.tagger.tnt.model import TEMPERATURE
from yinma.tagger.tokenization import EnglishTokenizer, Tokenizer, default_tokenizer, without_space
from yinma.tagger.user_tags import ForcedTags
from yinma.text import codepoints
from yinma.text.entries import Words
from yinma.text.metrics import TagScores, score_tags
from yinma.text.tagsets import check_tag_set
from yinma.threads import map_in_order, thread_count

if TYPE_CHECKING:
    from yinma.display.trellis import Trellis
    from yinma.segmenter import Segmenter

Column = TypeVar("Column")
_FEWEST_IN_BULK = 16  # texts, for arrays to repay the making


class Tagger(Labeler):
    """A part-of-speech tagger. Get one from `load` or `train`.

    Its methods take a text, which it splits into words, or a list of words. It never changes, so
    threads may share it.

    Examples
    --------
    >>> Tagger.load("zh-pku").tag("李明在北京工作")
    [('李明', 'nr'), ('在', 'p'), ('北京', 'ns'), ('工作', 'v')]
    """

    _kind = "tagger"
    _fixed_metadata = Labeler._fixed_metadata | {"tags", "splitter", "segmenter"}

    def __init__(
        self,
        backend: TaggerBackend,
        metadata: dict[str, Any],
        calibration: Calibration | None = None,
        tokenizer: Tokenizer | None = None,
    ) -> None:
        if not isinstance(backend, TaggerBackend):
            raise YinmaError(
                f"{short_repr(backend)} is no model", "Use Tagger.load or Tagger.train."
            )
        if tokenizer is not None:
            forced = ForcedTags(tokenizer.user_tags, backend.tags, backend.vocabulary)
            backend = backend.with_forced_tags(forced)
        self._backend, self._own_tokenizer = backend, tokenizer
        self._metadata, self._calibration = metadata, calibration

    @classmethod
    def load(cls, name_or_path: PathLike, *, segmenter: "Segmenter | None" = None) -> Self:
        """Open a bundled tagger, or a user's own.

        Parameters
        ----------
        name_or_path : str or Path
            "zh", "zh-pku", "en", "en-penn", or a file that `save` or `yinma train tagger` wrote.
        segmenter : Segmenter, optional
            As in `with_segmenter`.

        Returns
        -------
        Tagger

        Raises
        ------
        YinmaError
            If the file is missing, damaged, or holds another kind of model.

        Examples
        --------
        >>> Tagger.load("en-penn").tag("It works")
        [('It', 'PRP'), ('works', 'VBZ')]
        """
        tagger = cls._load(name_or_path)
        return tagger if segmenter is None else tagger.with_segmenter(segmenter)

    @classmethod
    def from_saved(cls, saved: model_file.Saved) -> Self:
        backend = serialization.saved_backend(saved)
        metadata = {name: value for name, value in saved.metadata.items() if name != "segmenter"}
        usual = Calibration(TEMPERATURE) if metadata["method"] == "counts" else None
        calibration = Calibration.from_saved(saved) or usual
        return cls(backend, metadata, calibration, serialization.saved_tokenizer(saved))

    def contents(self) -> tuple[dict[str, Array], dict[str, Any]]:
        arrays, more = serialization.contents(self._backend, self._own_tokenizer)
        return arrays | self._calibration_array(), self._metadata | more

    @classmethod
    def train(
        cls,
        sentences: Sentences,
        *,
        initial: "Tagger | None" = None,
        method: Method | None = None,
        context: int | None = None,
        lexicon: Words | None = None,
        seed: int = 0,
        epochs: int | None = None,
        max_features: int = 1_000_000,
    ) -> Self:
        """Learn from tagged sentences, in any language and tag set.

        Parameters
        ----------
        sentences : lists of (word, tag), or the path of a corpus
        initial : Tagger, optional
            A model to go on from, by its own method. The result keeps what it knew, and its
            user's words. A few hundred corrected sentences are enough, and may add new tags.
        method : {"perceptron", "counts"}
            The default is the perceptron. Counts give an HMM in the manner of TnT.
        context : {1, 2}
            The words on each side that the perceptron looks at, or the previous tags that the
            HMM depends on. The default is 2.
        lexicon : the path of a word list, a mapping, or pairs of a word and a tag, optional
            Evidence for the perceptron about words that the corpus lacks, in any tag set.
        seed : int
            Fixes the order in which the perceptron visits the sentences.
        epochs : int, optional
            The perceptron's passes: 10, or up to 40 over a small corpus.
        max_features : int
            How many of the strongest features the perceptron keeps, beyond those of `initial`.

        Returns
        -------
        Tagger

        Raises
        ------
        YinmaError
            If there are no words, an option does not suit the method or `initial`, or the
            sentences are in another tag set than `initial`.

        Examples
        --------
        >>> lines = ["Take/VERB aspirin/DRUG daily/ADV", "He/PRON needs/VERB aspirin/DRUG"]
        >>> corrected = [[tuple(word.split("/")) for word in line.split()] for line in lines]
        >>> Tagger.train(corrected, initial=Tagger.load("en")).tag("She takes aspirin")
        [('She', 'PRON'), ('takes', 'VERB'), ('aspirin', 'DRUG')]
        """
        from yinma.tagger import training

        if initial is None:
            options = checked_options(method, context, seed, epochs)
            return cls(*training.train(sentences, options, lexicon, max_features))
        start = cls._checked_initial(initial)
        options = checked_options(method, context, seed, epochs, start._metadata)
        # A model without a calibration has older features too, which training will refuse.
        known = training.Trained(
            start._backend, start._inherited_metadata(), start._calibration or Calibration(1)
        )
        return cls(
            *training.train(sentences, options, lexicon, max_features, known), start._own_tokenizer
        )

    @staticmethod
    def count(sentences: Sentences) -> TagCounts:
        """Count a part of a corpus. Add the parts with `+`, then call `from_counts`.

        Parameters
        ----------
        sentences : lists of (word, tag), or the path of a corpus

        Returns
        -------
        TagCounts

        Raises
        ------
        YinmaError
            If a word is not a (word, tag) of two strings.

        Examples
        --------
        >>> Tagger.count([[("a", "DET"), ("dog", "NOUN")]]).words["dog", "NOUN"]
        1
        """
        return TagCounts.of(sentences)

    @classmethod
    def from_counts(cls, counts: TagCounts, *, context: int = 2) -> Self:
        """What `train(method="counts")` gives for the sentences that were counted.

        Parameters
        ----------
        counts : TagCounts
            From `count`.
        context : {1, 2}
            The previous tags that a tag depends on.

        Returns
        -------
        Tagger

        Raises
        ------
        YinmaError
            If no word was counted.

        Examples
        --------
        >>> Tagger.from_counts(Tagger.count([[("a", "DET"), ("dog", "NOUN")]])).tag("a dog")
        [('a', 'DET'), ('dog', 'NOUN')]
        """
        from yinma.tagger import training

        return cls(*training.from_counts(counts, checked_options("counts", context)))

    @property
    def tags(self) -> tuple[str, ...]:
        """The model's tags, then any others that users' words have.

        Examples
        --------
        >>> len(Tagger.load("en").tags)
        17
        """
        return self._backend.forced.labels

    @property
    def segmenter(self) -> "Segmenter | None":
        """What cuts raw text, or None if the English tokenizer's rules do.

        Examples
        --------
        >>> Tagger.load("zh").segmenter.cut("他在读书")
        ['他', '在', '读书']
        """
        is_english = isinstance(self._tokenizer, EnglishTokenizer)
        return None if is_english else cast("Segmenter", self._tokenizer)

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        return self._own_tokenizer or default_tokenizer(self._metadata["splitter"])

    def with_segmenter(self, segmenter: "Segmenter") -> Self:
        """A new tagger that cuts text with a segmenter, and honours the tags of its user's words.

        Parameters
        ----------
        segmenter : Segmenter

        Returns
        -------
        Tagger

        Raises
        ------
        YinmaError
            If `segmenter` is not a `Segmenter`.

        Examples
        --------
        >>> from yinma import Segmenter
        >>> finer = Segmenter.load("zh").with_splits([("北京", "大学")])
        >>> Tagger.load("zh").with_segmenter(finer).tag("北京大学")
        [('北京', 'PROPN'), ('大学', 'NOUN')]
        """
        from yinma.segmenter import Segmenter

        if not isinstance(segmenter, Segmenter):
            raise YinmaError(
                f"segmenter is {short_repr(segmenter)}", "Give one from Segmenter.load."
            )
        return type(self)(self._backend, self._metadata, self._calibration, segmenter)

    def with_words(self, words_or_path: Words) -> Self:
        """A new tagger that keeps a user's words whole, and gives them their tags.

        Parameters
        ----------
        words_or_path : words, a mapping from words to tags, or the path of a word list
            A tag may be one of the model's, one of jieba's, or the user's own.

        Returns
        -------
        Tagger

        Raises
        ------
        YinmaError
            If a word is empty or over 255 characters, or the file cannot be read.

        Examples
        --------
        >>> Tagger.load("en").with_words({"Visual Studio": "PRODUCT"}).tag("Use Visual Studio")
        [('Use', 'VERB'), ('Visual Studio', 'PRODUCT')]
        """
        tokenizer = self._tokenizer.with_words(words_or_path)
        return type(self)(self._backend, self._metadata, self._calibration, tokenizer)

    def words(self, text: str) -> list[str]:
        """Split a text as `tag` does.

        Parameters
        ----------
        text : str

        Returns
        -------
        list of str
            The words, without white space.

        Raises
        ------
        YinmaError
            If `text` is not a str.

        Examples
        --------
        >>> Tagger.load("en").words("I can't use C++.")
        ['I', 'ca', "n't", 'use', 'C++', '.']
        """
        if not isinstance(text, str):
            raise YinmaError(f"text is {short_repr(text)}, not a str", "Give a str.")
        return list(filter(str.strip, self._tokenizer.cut(text)))

    def tag(self, text_or_words: str | Iterable[str]) -> Tagged:
        """Give each word its tag.

        Parameters
        ----------
        text_or_words : str, or a list of words

        Returns
        -------
        list of (word, tag)
            White space is left out.

        Raises
        ------
        YinmaError
            If a word is empty or not a str.

        Examples
        --------
        >>> Tagger.load("en").tag(["an", "old", "book"])
        [('an', 'DET'), ('old', 'ADJ'), ('book', 'NOUN')]
        """
        if isinstance(text_or_words, str):
            return self._backend.tag_text(text_or_words, self._tokenizer)
        return self._backend.tag_lists([text_or_words], None, False)[0]

    @overload
    def tag_many(
        self, texts: Sequence[str | Sequence[str]], *, threads: int | None = None
    ) -> list[Tagged]: ...
    @overload
    def tag_many(self, texts: Column, *, threads: int | None = None) -> Column: ...
    def tag_many(self, texts: object, *, threads: int | None = None) -> object:
        """`tag` for each of many texts.

        Parameters
        ----------
        texts : iterable of str or of lists of words, or a pandas, Polars or Arrow column
        threads : int, optional
            The default is one for each core.

        Returns
        -------
        list of lists of (word, tag)
            For a column, a column of the same kind, with its nulls.

        Raises
        ------
        YinmaError
            If a word is empty or not a str.

        Examples
        --------
        >>> Tagger.load("en").tag_many(["It works", ["Thank", "you"]])
        [[('It', 'PRON'), ('works', 'VERB')], [('Thank', 'VERB'), ('you', 'PRON')]]
        """
        if frames.is_column(texts):
            return frames.tag_column(texts, self, threads)
        wanted = "a list of texts or of lists of words, or one to `tag`"
        items = as_ordered_list("texts", texts, wanted)
        kinds = set(map(type, items))
        if not kinds <= {str, list, tuple}:
            items = [
                item if isinstance(item, str) else word_sequence(item, f"texts[{number}]")
                for number, item in enumerate(items)
            ]
        parts = codepoints.batches(offsets_of_items(items), BATCH_WORDS)
        is_shared = thread_count(threads) > 1 and len(parts) > 1

        def tag_part(part: slice) -> list[Tagged]:
            if kinds == {str} and len(items) >= _FEWEST_IN_BULK:
                codes, offsets = codepoints.encode(items[part])
                return self._backend.interned.sentences(codes, *self.spans(codes, offsets))
            given = [self._tokenizer.cut(it) if isinstance(it, str) else it for it in items[part]]
            return self._backend.tag_lists(given, part.start, is_shared)

        return list(chain.from_iterable(map_in_order(tag_part, parts, threads)))

    def spans(self, codes: Array, offsets: Ints) -> tuple[codepoints.Spans, Ints]:
        """For arguments like `Segmenter.spans`'s: the words, and their places in `tags`."""
        codes, offsets = codepoints.checked(codes, offsets)
        spans = self._tokenizer.spans(codes, offsets)
        if self.segmenter is not None:
            spans = without_space(codes, spans)
        return spans, self._backend.tag_spans(codes, spans)

    def confidence(self, text_or_words: str | Iterable[str]) -> list[tuple[str, str, float]]:
        """Tag a text, and say how sure each tag is.

        Parameters
        ----------
        text_or_words : str, or a list of words

        Returns
        -------
        list of (word, tag, probability)
            For each pair of `tag`, the probability that the tag is right for that word, by
            forward-backward. Whether the word itself is right is `Segmenter.confidence`'s to say.

        Raises
        ------
        YinmaError
            If a word is empty or not a str, or the model is a perceptron that yinma 0.1 saved.

        Examples
        --------
        >>> [(tag, p > 0.9) for _, tag, p in Tagger.load("en").confidence("We like music")]
        [('PRON', True), ('VERB', True), ('NOUN', True)]
        """
        calibration, tagged = self._known_calibration(), self.tag(text_or_words)
        words = [word for word, _ in tagged]
        posterior = (
            self._backend.lattice([words]).at_temperature(calibration.temperature).posterior()
        )
        # A tag of the user's own is scored as the model's first.
        place_of = {tag: place for place, tag in enumerate(self._backend.tags)}
        places = [place_of.get(tag, 0) for _, tag in tagged]
        is_forced = self._backend.is_forced(words)
        capped = calibration.capped(posterior[range(len(tagged)), places], is_forced)
        return [(*pair, p) for pair, p in zip(tagged, capped, strict=True)]

    def calibrated(self, gold: Sentences) -> Self:
        """The same tagger, with its confidences fitted to one kind of text and its standard.

        Parameters
        ----------
        gold : lists of (word, tag), or the path of a corpus
            A few hundred sentences or more that the model did not learn from.

        Returns
        -------
        Tagger
            It tags exactly as this one does.

        Raises
        ------
        YinmaError
            If `gold` has no words, or is in another tag set.

        Examples
        --------
        >>> en = Tagger.load("en")
        >>> humbler = en.calibrated([[("I", "PRON"), ("am", "VERB"), ("here", "ADV")]] * 50)
        >>> humbler.confidence("I am here")[1][2] < en.confidence("I am here")[1][2]
        True
        """
        from yinma.tagger.training import calibration_for

        calibration = calibration_for(self._backend, checked(gold, "gold"), self._calibration)
        return self._replace(_calibration=calibration)

    def nbest(self, text_or_words: str | Iterable[str], n: int) -> list[Reading[tuple[str, str]]]:
        """The best ways to tag a sentence.

        Parameters
        ----------
        text_or_words : str, or a list of up to 4,096 words
        n : int
            The most to give.

        Returns
        -------
        list of lists of (word, tag)
            Best first, beginning with `tag`'s. Each also has a `score`: a counted model's log
            probability, or a perceptron's sum of weights.

        Raises
        ------
        YinmaError
            If the sentence is too long, or `n` is not a positive whole number.

        Examples
        --------
        >>> best, second = Tagger.load("en").nbest("Time flies", 2)
        >>> best.score > second.score
        True
        """
        tagged, lattice = self._lattice(text_or_words)
        tags, readings = self._backend.tags, []
        for labels, score in lattice.nbest(n):
            pairs = [
                (word, tags[label] if best in tags else best)
                for (word, best), label in zip(tagged, labels, strict=True)
            ]
            readings.append(Reading(pairs, score))
        return readings

    def explain(self, text_or_words: str | Iterable[str]) -> "Trellis":
        """The Viterbi trellis of a sentence, to print or to save as a picture.

        Parameters
        ----------
        text_or_words : str, or a list of up to 4,096 words

        Returns
        -------
        Trellis
            With counts and `context=2`, its states are pairs of tags.

        Raises
        ------
        YinmaError
            If the sentence is too long.

        Examples
        --------
        >>> Tagger.load("en").explain("It works").path.states
        ['PRON', 'VERB']
        """
        tagged, lattice = self._lattice(text_or_words)
        is_counted = self._metadata["method"] == "counts"
        return lattice.trellis([word for word, _ in tagged], probabilities=is_counted)

    def _lattice(self, text_or_words: str | Iterable[str]) -> tuple[Tagged, Lattice]:
        tagged = self.tag(text_or_words)
        if len(tagged) > MAX_WORDS:
            raise YinmaError(
                f"text_or_words has {len(tagged):,} words, over the limit of {MAX_WORDS:,} for "
                "nbest and explain",
                "Give one sentence at a time.",
            )
        return tagged, self._backend.lattice([[word for word, _ in tagged]])

    def evaluate(self, gold: Sentences, *, threads: int | None = None) -> TagScores:
        """Tag the words of tagged sentences, and compare.

        Parameters
        ----------
        gold : lists of (word, tag), or the path of a corpus
        threads : int, optional
            The default is one for each core.

        Returns
        -------
        TagScores
            `accuracy`, from 0 to 1; `unseen_accuracy`, on the words that training did not have;
            `n_words`, `n_unseen`, and `confusions`, the commonest first.

        Raises
        ------
        YinmaError
            If `gold` has no words, or is in another tag set.

        Examples
        --------
        >>> Tagger.load("en").evaluate([[("It", "PRON"), ("works", "NOUN")]]).confusions
        (Confusion(gold='NOUN', predicted='VERB', times=1),)
        """
        sentences = checked(gold, "gold")
        check_tag_set((tag for sentence in sentences for _, tag in sentence), self.tags)
        words = [[word for word, _ in sentence] for sentence in sentences]
        predicted = self.tag_many(words, threads=threads)
        return score_tags(sentences, predicted, set(self._backend.vocabulary).__contains__)

    def __repr__(self) -> str:
        return (
            f"Tagger(method={self._metadata['method']!r}, context={self._metadata['context']}, "
            f"{len(self.tags)} tags, {len(self._backend.vocabulary):,} words)"
        )
