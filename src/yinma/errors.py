"""The errors that bad input causes. Each carries its cause as data, so no code reads its text."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Self


class YinmaError(ValueError):
    """Bad input. The message names its place, the value and the remedy.

    Parameters
    ----------
    problem : str
        What is wrong, without a full stop if a remedy follows.
    remedy : str, optional
        What to do about it, in whole sentences.

    Attributes
    ----------
    problem, remedy : str
        As given.
    file : str or None
        The file at fault, if there is one.
    line : int or None
        The line at fault, counted from 1.

    Examples
    --------
    >>> error = YinmaError("'x' is not a number", "Write numbers as in 1234.5.").at("flow.csv", 3)
    >>> print(error)
    flow.csv, line 3: 'x' is not a number. Write numbers as in 1234.5.
    >>> error.problem, error.line
    ("'x' is not a number", 3)
    """

    file: str | None = None
    line: int | None = None

    def __init__(self, problem: str, remedy: str = "") -> None:
        self.problem, self.remedy = problem, remedy
        super().__init__(self._message())

    def at(self, file: str, line: int | None = None) -> Self:
        """This error, with the place that its message will begin with."""
        self.file, self.line = file, line
        return self

    def _message(self) -> str:
        return f"{self.problem}. {self.remedy}" if self.remedy else self.problem

    def __str__(self) -> str:
        if self.file is None:
            return self._message()
        line = "" if self.line is None else f", line {self.line}"
        return f"{self.file}{line}: {self._message()}"


class FormatError(YinmaError):
    """A file's text does not have the layout that its reader needs.

    Examples
    --------
    >>> import io
    >>> from yinma.text.corpora import read_tagged
    >>> try:
    ...     read_tagged(io.BytesIO(b"the/D dog/N runs/V\\nthe/D cat\\n"))
    ... except FormatError as error:
    ...     print(error.line, error.problem)
    2 'cat' is not word/TAG
    """


class MissingTagsError(FormatError):
    """A corpus that should be tagged has a word without a tag."""


class EncodingError(YinmaError):
    """A file's bytes are not text in the encoding that it was read with.

    Examples
    --------
    >>> import io
    >>> from yinma.text.corpora import read_segmented
    >>> try:
    ...     read_segmented(io.BytesIO("我们 散步".encode("gbk")))
    ... except EncodingError as error:
    ...     print(error.line, error.problem)
    1 this is not UTF-8 text (byte 0xce)
    """


class ImpossibleSequenceError(YinmaError):
    """No path of states explains the observations.

    Parameters
    ----------
    step : int
        The first step that no path reaches, counted from 0. It is the sequence's length when paths
        reach every step but none may end.
    sequence : int, optional
        The sequence's place in a batch.
    at_end : bool
        Whether paths reach every step, and none may end.

    Examples
    --------
    >>> import yinma
    >>> stuck = yinma.HMM([1, 0], [[1, 0], [0, 1]], [[1, 0], [0, 1]])
    >>> try:
    ...     stuck.decode([0, 0, 1])
    ... except ImpossibleSequenceError as error:
    ...     print(error.step, error.sequence, error.at_end)
    2 None False
    """

    def __init__(self, step: int, sequence: int | None = None, at_end: bool = False) -> None:
        self.step, self.sequence, self.at_end = step, sequence, at_end
        subject = "the sequence" if sequence is None else f"sequence {sequence}"
        if at_end:
            cause, remedy = f"may end after step {step - 1}", "Check the end probabilities."
        else:
            cause = f"reaches step {step} (counting from 0)"
            remedy = "Check that observation, or smooth the model's zero probabilities."
        super().__init__(f"{subject} is impossible: no path {cause}", remedy)
        self.args = (step, sequence, at_end)  # what unpickling calls the class with


def did_you_mean(name: object, known: Iterable[object]) -> str:
    """A sentence that offers the nearest known name, with a leading space; or nothing."""
    names = [each for each in known if isinstance(each, str)]
    nearest = get_close_matches(name, names, n=1, cutoff=0.5) if isinstance(name, str) else []
    return f" Did you mean {nearest[0]!r}?" if nearest else ""
