"""Lines of observations in, states out."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from yinma.display.format import printable
from yinma.errors import YinmaError
from yinma.formats.observations import Notation
from yinma.formats.output import json_line, to_utf8
from yinma.hmm import HMM
from yinma.io.text import TextBlock
from yinma.jobs.base import Job, convert_lines
from yinma.lattice import Path


@dataclass(frozen=True)
class Decoding(Job):
    """`yinma decode`. `format` is "text" or "json"."""

    hmm: HMM
    notation: Notation
    format: str = "text"
    delimiter: str = " "
    nbest: int | None = None
    explain: bool = False

    def __post_init__(self) -> None:
        if self.format not in ("text", "json"):
            raise YinmaError(f"format is {self.format!r}. Give text or json.")

    def convert(self, block: TextBlock) -> bytes:
        if self.nbest is None and not self.explain:
            try:
                paths = self.hmm.decode_many(list(map(self.read, block.lines())), threads=1)
            except YinmaError:
                pass  # going line by line finds the one at fault
            else:
                return to_utf8("".join(map(self._write, paths)))
        return convert_lines(self._convert_line, block)

    def read(self, line: str) -> list[Any]:
        """A line's observations. Single letters need no spaces, and phrases need tabs."""
        if self._letters and self._letters.issuperset(line):
            return self.notation.steps(list(line))
        if self._phrases and ("\t" in line or line in self._phrases):
            return self.notation.steps(list(filter(None, line.split("\t"))))
        return self.notation.sequence(line)

    @cached_property
    def _phrases(self) -> frozenset[str]:
        spellings = map(str, self.hmm.symbols or ())
        return frozenset(each for each in spellings if len(each.split()) > 1)

    @cached_property
    def _letters(self) -> frozenset[str]:
        symbols = self.hmm.symbols or ()
        letters = [each for each in symbols if isinstance(each, str) and len(each) == 1]
        # "12" is more likely a wrong symbol than two right ones.
        usable = len(letters) == len(symbols) and not any(map(str.isdigit, letters))
        return frozenset(letters if usable else ())

    @cached_property
    def _names(self) -> list[str]:
        return list(map(printable, self.hmm.states))

    def _convert_line(self, line: str) -> str:
        return self.answer(self.read(line))

    def answer(self, steps: list[Any]) -> str:
        """The output for one sequence."""
        if self.nbest is None:
            answer = self._write(self.hmm.decode(steps))
        else:
            answer = self._write_ranked(
                self.hmm.nbest(steps, self.nbest) or [self.hmm.decode(steps)]
            )
        return f"{self.hmm.explain(steps)}\n{answer}\n" if self.explain and steps else answer

    def _write(self, path: Path) -> str:
        return json_line(_record(path)) if self.format == "json" else self._states(path) + "\n"

    def _write_ranked(self, paths: list[Path]) -> str:
        if self.format == "json":
            return json_line({"paths": list(map(_record, paths))})
        ranked = [f"{self._states(path)}\t{path.log_prob:.6f}\n" for path in paths if len(path.ids)]
        return "".join(ranked) + "\n"

    def _states(self, path: Path) -> str:
        return self.delimiter.join(map(self._names.__getitem__, path.ids.tolist()))


def _record(path: Path) -> dict[str, Any]:
    states = [each if isinstance(each, str | int) else str(each) for each in path.states]
    return {"states": states, "log_prob": float(path.log_prob)}
