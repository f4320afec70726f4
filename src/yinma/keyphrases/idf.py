"""Inverse document frequencies: how rare each word is."""

import math
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property
from numbers import Real
from typing import Self, TypeAlias

import numpy as np

from yinma.arrays import Array, Floats
from yinma.bundled import MODELS
from yinma.checks import short_repr, whole_number
from yinma.errors import YinmaError
from yinma.io.atomic import atomic_write
from yinma.io.layout import content_lines
from yinma.io.text import PathLike, line_error, name_of
from yinma.keyphrases.taggers import Taggers, language_of_text
from yinma.segmenter import Segmenter
from yinma.text.characters import fold, matching_table
from yinma.text.lookup.hash_table import hash_table, string_keys

#: In a file, the line of this word holds the weight of all that are not listed.
UNSEEN = "<unseen>"
_BUNDLED = ("zh", "en")


class IDF(Mapping[str, float]):
    """A weight for each word, which is higher for a rarer one. Get one from `count` or `load`.

    Keywords match its words across width, case and script.

    Parameters
    ----------
    weights : mapping from words to numbers of at least 0
    unseen : float, optional
        The weight of any other word. The default is the median.

    Raises
    ------
    YinmaError
        If there are no words, or a weight is negative or not a finite number.

    Examples
    --------
    >>> IDF({"手机": 2.0, "屏幕": 4.0, "续航": 9.0}).unseen
    4.0
    """

    def __init__(self, weights: Mapping[str, float], *, unseen: float | None = None) -> None:
        if not isinstance(weights, Mapping) or not weights:
            raise YinmaError(
                f"the IDF table is {short_repr(weights)}", "Give a mapping from words to weights."
            )
        for word, weight in [*weights.items(), (UNSEEN, unseen or 0.0)]:
            is_number = type(weight) is float or isinstance(weight, Real)
            if not (isinstance(word, str) and is_number and 0 <= weight < math.inf):
                raise YinmaError(
                    f"the IDF of {short_repr(word)} is {short_repr(weight)}",
                    "Give each word as a str, with a finite number of at least 0.",
                )
        self._weights = dict(zip(weights, map(float, weights.values()), strict=True))
        self.unseen = float(np.median([*self._weights.values()]) if unseen is None else unseen)

    @classmethod
    def count(
        cls, texts: Iterable[str], *, segmenter: Segmenter | None = None, min_texts: int = 1
    ) -> Self:
        """Count a collection. A word that is in `n` of N texts weighs `1 + ln((1 + N) / (1 + n))`.

        Parameters
        ----------
        texts : iterable of str
            Chinese or English documents. They are read once, and not kept.
        segmenter : Segmenter, optional
            The one that keywords will be cut with.
        min_texts : int
            Words in fewer texts are left out. They then weigh as if `n` were `min_texts - 1`.

        Returns
        -------
        IDF
            Its words are in small letters, ordinary width and simplified script.

        Raises
        ------
        YinmaError
            If a text is not a str, or no word is left.

        Examples
        --------
        >>> idf = IDF.count(["手机很好", "手机屏幕", "手机电池"])
        >>> idf["手机"], round(idf["屏幕"], 2), round(idf.unseen, 2)
        (1.0, 1.69, 2.39)
        """
        if isinstance(texts, str | bytes | os.PathLike) or not isinstance(texts, Iterable):
            raise YinmaError(f"texts is {short_repr(texts)}", "Give a list of documents.")
        min_texts, taggers = whole_number("min_texts", min_texts, least=1), Taggers(segmenter)
        counts: Counter[str] = Counter()
        n_texts = 0
        for number, text in enumerate(texts):
            words = taggers[language_of_text(text, f"texts[{number}]")].words(text)
            counts.update(set(fold("\n".join(words), matching_table()).split("\n")))
            n_texts += bool(words)
        weights = {
            word: 1 + math.log((1 + n_texts) / (1 + count))
            for word, count in sorted(counts.items(), key=lambda item: (-item[1], item[0]))
            if count >= min_texts and any(map(str.isalnum, word))
        }
        if not weights:
            raise YinmaError(f"no word is in {min_texts} or more of the texts", "Give more text.")
        return cls(weights, unseen=1 + math.log((1 + n_texts) / min_texts))

    @classmethod
    def load(cls, name_or_path: PathLike, *, encoding: str = "utf-8") -> Self:
        """Open a bundled table, or a file with a word and its weight on each line, as jieba's has.

        Parameters
        ----------
        name_or_path : str or Path
            "zh", "en" or a file. A name that ends in `.gz` is unpacked.
        encoding : str

        Returns
        -------
        IDF

        Raises
        ------
        YinmaError
            If the file is missing or empty, or a line is not a word and a number.

        Examples
        --------
        >>> zh = IDF.load("zh")
        >>> zh["我们"] < zh["熊猫"]
        True
        """
        if isinstance(name_or_path, str) and name_or_path in _BUNDLED:
            name_or_path, encoding = MODELS / f"idf-{name_or_path}.txt.gz", "utf-8"
        weights = {}
        for number, line in enumerate(content_lines(name_or_path, encoding), 1):
            try:
                word, weight = line.rsplit(None, 1)
                weights[word.strip()] = float(weight)
            except ValueError:
                if line.strip():
                    problem = f"{line[:60]!r} is not a word and its weight"
                    remedy = "Write lines such as `屏幕 7.5`."
                    raise line_error(name_of(name_or_path), number, problem, remedy) from None
        try:
            unseen = weights.pop(UNSEEN, None)
            return cls(weights, unseen=unseen)
        except YinmaError as error:
            raise error.at(name_of(name_or_path)) from None

    def save(self, path: PathLike) -> None:
        """Write the table as text that `load` reads back exactly.

        Parameters
        ----------
        path : str or Path
            A name that ends in `.gz` is compressed.

        Raises
        ------
        YinmaError
            If the file cannot be written.

        Examples
        --------
        >>> IDF({"屏幕": 7.5}, unseen=9).save("idf.txt")
        >>> IDF.load("idf.txt")
        <IDF of 1 words, unseen=9>
        """
        lines = (f"{word} {weight}\n" for word, weight in [(UNSEEN, self.unseen), *self.items()])
        with atomic_write(path) as file:
            file.write("".join(lines).encode("utf-8", "backslashreplace"))

    @cached_property
    def _tables(self) -> tuple[Array, Floats]:
        """A hash table from folded words to places among the weights, where 0 is for the unseen."""
        weights, places = np.unique([*self._weights.values()], return_inverse=True)
        keys = string_keys(self._weights, matching_table())
        return hash_table(keys, places + 1), np.append(self.unseen, weights)

    def __getitem__(self, word: str) -> float:
        return self._weights[word]

    def __iter__(self) -> Iterator[str]:
        return iter(self._weights)

    def __len__(self) -> int:
        return len(self._weights)

    def __repr__(self) -> str:
        return f"<IDF of {len(self):,} words, unseen={self.unseen:.3g}>"


#: A table, or what `IDF` or `IDF.load` makes one of.
Weights: TypeAlias = Mapping[str, float] | PathLike

bundled_idf = cache(IDF.load)


def idf_of(given: Weights) -> IDF:
    """A caller's table, checked."""
    if isinstance(given, str | os.PathLike):
        return bundled_idf(given) if given in _BUNDLED else IDF.load(given)
    return given if isinstance(given, IDF) else IDF(given)
