"""Lines of observations, or tables of them, in; states out."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from yinma.checks import choice
from yinma.display.format import printable
from yinma.errors import ImpossibleSequenceError, YinmaError
from yinma.formats.observations import Notation, Steps
from yinma.formats.output import json_line, to_utf8
from yinma.formats.tables import Table
from yinma.hmm import HMM
from yinma.io.text import TextBlock
from yinma.jobs.base import Job, convert_lines
from yinma.lattice import Path


@dataclass(frozen=True)
class DecodeJob(Job):
    """`yinma decode`. With `confidence`, each state comes with its posterior probability."""

    hmm: HMM
    notation: Notation
    format: str = "text"
    delimiter: str = " "
    nbest: int | None = None
    explain: bool = False
    confidence: bool = False

    def __post_init__(self) -> None:
        choice("format", self.format, ("text", "json", "csv"))

    def convert(self, block: TextBlock) -> bytes:
        if self.nbest is None and not self.explain and not self.confidence:
            try:
                sequences = list(map(self.notation.sequence, block.lines()))
                paths = self.hmm.decode_many(sequences, threads=1)
            except YinmaError:
                pass  # going line by line finds the one at fault
            else:
                return to_utf8("".join(map(self._write, paths)))
        return convert_lines(lambda line: self._answer(self.notation.sequence(line)), block)

    def convert_table(self, table: Table, headings: bool) -> bytes:
        """The output for a table, which is one sequence."""
        try:
            if self.format == "csv":
                return to_utf8(table.with_columns(self._columns(table), headings))
            if self.format == "text" and self.delimiter == " " and not (self.nbest or self.explain):
                column = ["state"] * bool(table.layout.headings)
                column += self._states(self.hmm.decode(table.steps))
                return to_utf8("\n".join(column) + "\n")
            return to_utf8(self._answer(table.steps))
        except ImpossibleSequenceError as error:
            raise error.at(table.name, table.lines[error.step - error.at_end]) from None
        except YinmaError as error:
            steps = range(len(table.steps))
            first = bisect_left(
                steps, True, key=lambda last: self._refuses(table.steps[: last + 1])
            )
            raise error.at(table.name, table.lines[first] if first in steps else None) from None

    def _refuses(self, steps: Steps) -> bool:
        try:
            self.hmm.decode(steps)
        except YinmaError as error:
            return not isinstance(error, ImpossibleSequenceError)
        return False

    def _answer(self, steps: Steps) -> str:
        if self.nbest is not None:
            paths = self.hmm.nbest(steps, self.nbest) or [self.hmm.decode(steps)]
            answer = self._write_ranked(paths)
        elif self.confidence:
            path = self.hmm.decode(steps)
            answer = json_line(_record(path) | {"probabilities": self._probabilities(steps, path)})
        else:
            answer = self._write(self.hmm.decode(steps))
        return f"{self.hmm.explain(steps)}\n{answer}\n" if self.explain and steps else answer

    def _columns(self, table: Table) -> dict[str, list[str]]:
        path = self.hmm.decode(table.steps)
        columns = {"state": self._states(path)}
        if self.confidence:
            probabilities = self._probabilities(table.steps, path)
            columns["probability"] = [f"{p:.6g}".replace(".", table.decimal) for p in probabilities]
        return columns

    def _probabilities(self, steps: Steps, path: Path) -> list[float]:
        return list(self.hmm.posterior(steps)[np.arange(len(path.ids)), path.ids].tolist())

    def _write(self, path: Path) -> str:
        if self.format == "json":
            return json_line(_record(path))
        return self.delimiter.join(self._states(path)) + "\n"

    def _write_ranked(self, paths: list[Path]) -> str:
        if self.format == "json":
            return json_line({"paths": list(map(_record, paths))})
        ranked = [
            f"{self.delimiter.join(self._states(path))}\t{path.log_prob:.6f}\n"
            for path in paths
            if len(path.ids)
        ]
        return "".join(ranked) + "\n"

    def _states(self, path: Path) -> list[str]:
        return list(map(self._names.__getitem__, path.ids.tolist()))

    @cached_property
    def _names(self) -> list[str]:
        return list(map(printable, self.hmm.states))


def _record(path: Path) -> dict[str, object]:
    states = [each if isinstance(each, str | int) else str(each) for each in path.states]
    return {"states": states, "log_prob": float(path.log_prob)}
