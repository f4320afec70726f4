"""Lines of observations in; states out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from yinma.checks import choice
from yinma.display.format import printable
from yinma.errors import YinmaError
from yinma.formats.observations import Notation, Steps
from yinma.formats.output import json_line, to_utf8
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
        choice("format", self.format, ("text", "json", "csv", "bed"))

    def convert(self, block: TextBlock) -> bytes:
        if self.nbest is None and not self.explain and not self.confidence:
            try:
                sequences = list(map(self.notation.sequence, block.lines()))
                paths = self.hmm.decode_many(sequences, threads=1)
            except YinmaError:
                pass  # going line by line finds the one at fault
            else:
                return to_utf8("".join(map(self._write, paths)))
        return convert_lines(lambda line: self.answer(self.notation.sequence(line)), block)

    def answer(self, steps: Steps, name: str | None = None) -> str:
        """The text or JSON for one sequence. JSON gives its `name`, if it has one."""
        about = {} if name is None else {"sequence": name}
        if self.nbest is not None:
            paths = self.hmm.nbest(steps, self.nbest) or [self.hmm.decode(steps)]
            answer = self._write_ranked(paths, about)
        elif self.format == "json" or self.confidence:
            path = self.hmm.decode(steps)
            more = {"probabilities": self.probabilities(steps, path)} if self.confidence else {}
            answer = json_line(about | _record(path) | more)
        else:
            answer = self._write(self.hmm.decode(steps))
        return f"{self.hmm.explain(steps)}\n{answer}\n" if self.explain and steps else answer

    def probabilities(self, steps: Steps, path: Path) -> list[float]:
        """That of each state on the path, given the whole sequence."""
        return list(self.hmm.posterior(steps)[np.arange(len(path.ids)), path.ids].tolist())

    def _write(self, path: Path) -> str:
        if self.format == "json":
            return json_line(_record(path))
        return self.delimiter.join(self.states(path)) + "\n"

    def _write_ranked(self, paths: list[Path], about: dict[str, str]) -> str:
        if self.format == "json":
            return json_line(about | {"paths": list(map(_record, paths))})
        ranked = [
            f"{self.delimiter.join(self.states(path))}\t{path.log_prob:.6f}\n"
            for path in paths
            if len(path.ids)
        ]
        return "".join(ranked) + "\n"

    def states(self, path: Path) -> list[str]:
        """A path as text."""
        return list(map(self.names.__getitem__, path.ids.tolist()))

    @cached_property
    def names(self) -> list[str]:
        """The model's states as text."""
        return list(map(printable, self.hmm.states))


def _record(path: Path) -> dict[str, object]:
    states = [each if isinstance(each, str | int) else str(each) for each in path.states]
    return {"states": states, "log_prob": float(path.log_prob)}
