"""The segmenter's public face."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeVar, overload

from yinma import frames
from yinma.arrays import Array, Ints
from yinma.checks import as_list, flag, short_repr
from yinma.errors import YinmaError
from yinma.io import model_file
from yinma.io.text import PathLike
from yinma.labeling.calibration import Calibration
from yinma.labeling.labeler import Labeler, check_metadata
from yinma.labeling.lattice import Reading
from yinma.labeling.options import Method, checked_options
from yinma.segmenter import batches, serialization
from yinma.segmenter.fast_path import PACKED, SEARCH, TOKENS, pack_arguments, short_cutter
from yinma.segmenter.inputs import Sentences, check_text, sentences_of, split_list
from yinma.segmenter.lattice import forced_words, lattice_of, word_probabilities, words_on_path
from yinma.segmenter.predict import CompiledSegmenter
from yinma.segmenter.user_dictionary import FORCED, SOFT, SPLIT, UserDictionary, UserTags
from yinma.segmenter.weights import SegmenterTables, counted_temperature
from yinma.text.codepoints import Spans, checked, encode
from yinma.text.entries import Words, word_list

if TYPE_CHECKING:
    from yinma.display.trellis import Trellis
    from yinma.segmenter.training import Trained
    from yinma.segmenter.training.hmm import BigramCounts
    from yinma.text.metrics import WordScores

Column = TypeVar("Column")


class Segmenter(Labeler):
    """Cuts Chinese text into words. Get one from `load` or `train`.

    It never changes, so threads may share it. `with_words` and `with_splits` give new ones.

    Examples
    --------
    >>> Segmenter.load("zh").with_words(["情绪价值"]).cut("提供情绪价值")
    ['提供', '情绪价值']
    """

    _kind = "segmenter"

    def __init__(
        self,
        compiled: CompiledSegmenter,
        vocabulary: Array,
        metadata: dict[str, Any],
        calibration: Calibration | None = None,
    ) -> None:
        if not isinstance(compiled, CompiledSegmenter):
            raise YinmaError(
                f"{short_repr(compiled)} is no model", "Use Segmenter.load or Segmenter.train."
            )
        self.compiled, self._vocabulary = compiled, vocabulary
        self._metadata, self._calibration = metadata, calibration
        self._arguments = pack_arguments(compiled)

    @classmethod
    def load(cls, name_or_path: PathLike = "zh") -> Self:
        """Open the bundled Chinese model, or a user's own.

        Parameters
        ----------
        name_or_path : str or Path
            "zh", or a file that `save` or `yinma train segmenter` wrote.

        Returns
        -------
        Segmenter

        Raises
        ------
        YinmaError
            If the file is missing, damaged, or holds another kind of model.

        Examples
        --------
        >>> Segmenter.load("zh").metadata["method"]
        'perceptron'
        """
        return cls._load(name_or_path)

    @classmethod
    def from_saved(cls, saved: model_file.Saved) -> Self:
        check_metadata(saved)
        calibration = Calibration.from_saved(saved)
        if calibration is None and saved.metadata["method"] == "counts":
            calibration = Calibration(counted_temperature(saved.metadata["context"]))
        vocabulary = saved.array("vocabulary", "uint8", 1)
        return cls(serialization.from_saved(saved), vocabulary, saved.metadata, calibration)

    def contents(self) -> tuple[dict[str, Array], dict[str, Any]]:
        arrays = serialization.to_arrays(self.compiled) | self._calibration_array()
        return arrays | {"vocabulary": self._vocabulary}, self._metadata

    @classmethod
    def train(
        cls,
        sentences: Sentences,
        *,
        initial: "Segmenter | None" = None,
        method: Method | None = None,
        context: int | None = None,
        lexicon: Words | None = None,
        seed: int = 0,
        epochs: int | None = None,
        max_pairs: int = 100_000,
    ) -> Self:
        """Learn from segmented sentences.

        Parameters
        ----------
        sentences : lists of words, or the path of a corpus
        initial : Segmenter, optional
            A model to go on from, by the perceptron. The result keeps what it knew, and its
            user's words. A few hundred corrected sentences are enough.
        method : {"perceptron", "counts"}
            The default is the perceptron. Counts with `context=1` are the textbook HMM.
        context : {1, 2}
            With 1 a character is scored alone, and with 2, the default, beside its neighbours.
        lexicon : optional
            More known words, in any form that `with_words` takes.
        seed : int
            Fixes the order in which the perceptron visits the sentences.
        epochs : int, optional
            The perceptron's passes: 15, or more over a small corpus.
        max_pairs : int
            How many pairs of characters the perceptron keeps, beyond those of `initial`.

        Returns
        -------
        Segmenter

        Raises
        ------
        YinmaError
            If there are no words, or an option does not suit the method or `initial`.

        Examples
        --------
        >>> corrected = [["他", "在", "北京", "大学", "读书"]]
        >>> Segmenter.train(corrected, initial=Segmenter.load("zh")).cut("我在北京大学工作")
        ['我', '在', '北京', '大学', '工作']
        """
        from yinma.segmenter import training

        if initial is None:
            options = checked_options(method, context, seed, epochs)
            return cls._of(training.train(sentences, options, lexicon, max_pairs))
        start = cls._checked_initial(initial)
        settings = {"method": "perceptron", "context": start._metadata["context"]}
        options = checked_options(method, context, seed, epochs, settings)
        known = training.Trained(
            start.compiled.tables.weights,
            start._vocabulary,
            start._inherited_metadata(),
            start._known_calibration(),
        )
        return cls._of(
            training.train(sentences, options, lexicon, max_pairs, known), start.compiled.user
        )

    @staticmethod
    def count(sentences: Sentences) -> "BigramCounts":
        """Count a part of a corpus. Add the parts with `+`, then call `from_counts`.

        Parameters
        ----------
        sentences : lists of words, or the path of a corpus

        Returns
        -------
        BigramCounts

        Raises
        ------
        YinmaError
            If a sentence is not a list of str.

        Examples
        --------
        >>> (Segmenter.count([["我们", "读书"]]) + Segmenter.count([["他", "读书"]])).n_sentences
        2
        """
        from yinma.segmenter.training.hmm import BigramCounts

        return BigramCounts.of(sentences)

    @classmethod
    def from_counts(
        cls, counts: "BigramCounts", *, context: int = 2, lexicon: Words | None = None
    ) -> Self:
        """What `train(method="counts")` gives for the sentences that were counted.

        Parameters
        ----------
        counts : BigramCounts
            From `count`.
        context, lexicon
            As in `train`.

        Returns
        -------
        Segmenter

        Raises
        ------
        YinmaError
            If no word was counted.

        Examples
        --------
        >>> Segmenter.from_counts(Segmenter.count([["我们", "读书"]])).cut("我们读书")
        ['我们', '读书']
        """
        from yinma.segmenter import training

        return cls._of(training.from_counts(counts, checked_options("counts", context), lexicon))

    @classmethod
    def _of(cls, trained: "Trained", user: UserDictionary | None = None) -> Self:
        tables = SegmenterTables(trained.weights)
        compiled = CompiledSegmenter(tables=tables, user=user or UserDictionary.none())
        return cls(compiled, trained.vocabulary, trained.metadata, trained.calibration)

    def cut(self, text: str) -> list[str]:
        """Cut a text into words.

        Parameters
        ----------
        text : str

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
        >>> Segmenter.load("zh").cut("他在读书")
        ['他', '在', '读书']
        """
        words = short_cutter(0)(text, self._arguments)
        return batches.cut_long(self.compiled, text, 0) if words is None else words

    def tokenize(self, text: str, *, search: bool = False) -> list[tuple[str, int, int]]:
        """Cut a text into words with their places.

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
        >>> Segmenter.load("zh").tokenize("他在读书")
        [('他', 0, 1), ('在', 1, 2), ('读书', 2, 4)]
        """
        return self._cut_with(text, TOKENS | SEARCH if search else TOKENS)

    def cut_for_search(self, text: str) -> list[str]:
        """Cut a text into the terms of a search index.

        Parameters
        ----------
        text : str

        Returns
        -------
        list of str
            The words of `cut`, each preceded by the other terms that start in it: known words,
            the words of nearly as good readings, and the parts of identifiers.

        Raises
        ------
        YinmaError
            If `text` is not a str.

        Examples
        --------
        >>> Segmenter.load("zh").cut_for_search("北京大学")
        ['北京', '京大', '大学', '北京大学']
        """
        return self._cut_with(text, SEARCH)

    def known_words(self, text: str) -> list[tuple[str, int, int]]:
        """Find every word of the model's lexicon, or of the user's, wherever it stands in a text.

        Parameters
        ----------
        text : str

        Returns
        -------
        list of (word, start, end)
            Words of 2 to 62 characters, by start and then by length. They may overlap, but none
            cuts into a number, a word of another alphabet or a grapheme.

        Raises
        ------
        YinmaError
            If `text` is not a str.

        Examples
        --------
        >>> Segmenter.load("zh").known_words("他研究生命")
        [('研究', 1, 3), ('研究生', 1, 4), ('生命', 3, 5)]
        """
        from yinma.segmenter.known_words import known_words

        check_text("text", text)
        return known_words(self.compiled, text)

    def _packed_spans(self, text: str) -> bytes | None:
        return short_cutter(PACKED)(text, self._arguments)  # type: ignore[no-any-return]

    def _cut_with(self, text: str, flags: int) -> list[Any]:
        words = short_cutter(flags)(text, self._arguments)
        return batches.cut_long(self.compiled, text, flags) if words is None else words

    @overload
    def cut_many(self, texts: Sequence[str], *, threads: int | None = None) -> list[list[str]]: ...
    @overload
    def cut_many(self, texts: Column, *, threads: int | None = None) -> Column: ...
    def cut_many(self, texts: object, *, threads: int | None = None) -> object:
        """`cut` for each of many texts.

        Parameters
        ----------
        texts : iterable of str, or a pandas, Polars or Arrow column
        threads : int, optional
            The default is one for each core.

        Returns
        -------
        list of lists of str
            For a column, a column of the same kind, with its nulls.

        Raises
        ------
        YinmaError
            If a text is not a str.

        Examples
        --------
        >>> Segmenter.load("zh").cut_many(["他在读书", "你好"])
        [['他', '在', '读书'], ['你好']]
        """
        if frames.is_column(texts):
            return frames.cut_column(texts, self, threads)
        listed = as_list("texts", texts, "a list of strings, or one string to cut")
        return batches.cut_many(self.compiled, listed, threads)

    def spans(self, codes: Array, offsets: Ints, *, search: bool = False) -> Spans:
        """The words of N texts as places, found without the GIL or any Python strings.

        Parameters
        ----------
        codes : (T,) array of int
            The texts' code points, end to end.
        offsets : (N + 1,) array of int
            Text `n` is `codes[offsets[n]:offsets[n + 1]]`.
        search : bool
            Give the words of `cut_for_search`, not those of `cut`.

        Returns
        -------
        Spans
            The words' `starts` and `ends`, and the (N + 1,) `offsets` of each text's words.

        Raises
        ------
        YinmaError
            If a code point or an offset is out of range.

        Examples
        --------
        >>> import numpy as np
        >>> codes = np.array([ord(each) for each in "他在读书"])
        >>> Segmenter.load("zh").spans(codes, np.array([0, 4])).ends
        array([1, 2, 4])
        """
        return batches.spans(self.compiled, *checked(codes, offsets), search)

    def confidence(self, text: str) -> list[tuple[str, float]]:
        """Cut a text, and say how sure each word is.

        Parameters
        ----------
        text : str

        Returns
        -------
        list of (word, probability)
            For each word of `cut`, the probability that both its ends are right and that
            nothing is cut between them, by forward-backward.

        Raises
        ------
        YinmaError
            If `text` is not a str, or the model is a perceptron that yinma 0.1 saved.

        Examples
        --------
        >>> [(word, p > 0.8) for word, p in Segmenter.load("zh").confidence("我们喜欢音乐")]
        [('我们', True), ('喜欢', True), ('音乐', True)]
        """
        check_text("text", text)
        calibration = self._known_calibration()
        if not text:
            return []
        lattice, bounds = lattice_of(self.compiled, encode([text])[0])
        probabilities = word_probabilities(lattice.at_temperature(calibration.temperature), bounds)
        words = map(text.__getitem__, map(slice, bounds.tolist(), bounds[1:].tolist()))
        capped = calibration.capped(probabilities, forced_words(lattice, bounds))
        return list(zip(words, capped, strict=True))

    def calibrated(self, gold: Sentences) -> Self:
        """The same segmenter, with its confidences fitted to one kind of text and its standard.

        Parameters
        ----------
        gold : lists of words, or the path of a corpus
            A few hundred sentences or more that the model did not learn from.

        Returns
        -------
        Segmenter
            It cuts exactly as this one does.

        Raises
        ------
        YinmaError
            If `gold` has no words.

        Examples
        --------
        >>> zh = Segmenter.load("zh")
        >>> finer = zh.calibrated([["我们", "参观", "博物", "馆"]] * 50)
        >>> finer.confidence("博物馆")[0][1] < zh.confidence("博物馆")[0][1]
        True
        """
        from yinma.segmenter.training import calibration_for

        sentences = sentences_of("gold", gold)
        calibration = calibration_for(self.compiled, sentences, self._calibration)
        return self._replace(_calibration=calibration)

    def nbest(self, text: str, n: int) -> list[Reading[str]]:
        """The best ways to cut a text.

        Parameters
        ----------
        text : str
        n : int
            The most to give.

        Returns
        -------
        list of lists of str
            Best first. Each list of words also has a `score`.

        Raises
        ------
        YinmaError
            If `text` is not a str, or `n` is not a positive whole number.

        Examples
        --------
        >>> best, second = Segmenter.load("zh").nbest("研究生命的起源", 2)
        >>> best, best.score > second.score
        (['研究', '生命', '的', '起源'], True)
        """
        check_text("text", text)
        paths = lattice_of(self.compiled, encode([text])[0])[0].nbest(n)
        return [Reading(words_on_path(text, states), score) for states, score in paths]

    def explain(self, text: str) -> "Trellis":
        """The Viterbi trellis of a text, to print or to save as a picture.

        Parameters
        ----------
        text : str

        Returns
        -------
        Trellis
            Its states are B, M, E and S: a character begins a word, is in its middle, ends it,
            or is a word alone.

        Raises
        ------
        YinmaError
            If `text` is not a str.

        Examples
        --------
        >>> Segmenter.load("zh").explain("他读书").path.states
        ['S', 'B', 'E']
        """
        check_text("text", text)
        is_textbook = (self._metadata["method"], self._metadata["context"]) == ("counts", 1)
        lattice, _ = lattice_of(self.compiled, encode([text])[0])
        return lattice.trellis(list(text), probabilities=is_textbook)

    def evaluate(self, gold: Sentences, *, threads: int | None = None) -> "WordScores":
        """Cut the text of segmented sentences, and compare.

        Parameters
        ----------
        gold : lists of words, or the path of a corpus
        threads : int, optional
            The default is one for each core.

        Returns
        -------
        WordScores
            `precision`, `recall` and `f1`, from 0 to 1; `unseen_recall`, of the words that
            training did not have; `n_words` and `n_unseen`.

        Raises
        ------
        YinmaError
            If `gold` has no words.

        Examples
        --------
        >>> Segmenter.load("zh").evaluate([["他", "在", "读", "书"]]).recall
        0.5
        """
        from yinma.text.metrics import score_words

        sentences = sentences_of("gold", gold)
        predicted = self.cut_many(["".join(sentence) for sentence in sentences], threads=threads)
        known = set(model_file.unpack_strings(self._vocabulary))
        return score_words(sentences, predicted, known.__contains__)

    def with_words(self, words_or_path: Words, *, force: bool = True) -> Self:
        """A new segmenter that also has a user's words.

        Parameters
        ----------
        words_or_path : words, a mapping from words to tags, or the path of a word list
            They match across width, case and script.
        force : bool
            A forced word is one token wherever it stands, unless that would cut into a number,
            a word of another alphabet or a grapheme. Of overlapping ones the leftmost wins, then
            the longest. With False the words count as known, and the context decides.

        Returns
        -------
        Segmenter

        Raises
        ------
        YinmaError
            If a word is empty or over 255 characters, or the file cannot be read.

        Examples
        --------
        >>> Segmenter.load("zh").with_words(["Visual Studio"]).cut("打开visual studio")
        ['打开', 'visual studio']
        """
        role = FORCED if flag("force", force) else SOFT
        words, _, tags = word_list("words_or_path", words_or_path)
        return self._with_user(self.compiled.user.plus(words, role, [], tags))

    def with_splits(self, splits: Iterable[Sequence[str]]) -> Self:
        """A new segmenter that always cuts some strings into given parts.

        Parameters
        ----------
        splits : iterable of tuples of str
            Each has two or more parts, and up to 63 characters in all.

        Returns
        -------
        Segmenter

        Raises
        ------
        YinmaError
            If a split is too long, has an empty part, or cuts a grapheme.

        Examples
        --------
        >>> Segmenter.load("zh").with_splits([("北京", "大学")]).cut("北京大学")
        ['北京', '大学']
        """
        strings, cuts = split_list(splits)
        return self._with_user(self.compiled.user.plus(strings, SPLIT, cuts, {}))

    def _with_user(self, user: UserDictionary) -> Self:
        compiled = CompiledSegmenter(tables=self.compiled.tables, user=user)
        return type(self)(compiled, self._vocabulary, self._metadata, self._calibration)

    @cached_property
    def user_tags(self) -> Mapping[str, str]:
        """The tags that came with the user's words.

        Examples
        --------
        >>> Segmenter.load("zh").with_words({"云原生": "nz"}).user_tags["雲原生"]
        'nz'
        """
        return UserTags(self.compiled.user.tags)

    def __repr__(self) -> str:
        method, context = self._metadata["method"], self._metadata["context"]
        return f"<Segmenter {method=} {context=} user_entries={len(self.compiled.user.words)}>"
