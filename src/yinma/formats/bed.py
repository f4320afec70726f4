"""BED: a line for each run of one state, with its sequence, its start, its end and its name."""

from collections.abc import Iterable, Iterator, Sequence

from yinma.arrays import Ints
from yinma.lattice.paths import run_starts


def bed_lines(
    sequence: str, stretches: Iterable[Ints], names: Sequence[str], bin_size: int = 1
) -> Iterator[str]:
    """The lines for a path that comes in stretches. Each step covers `bin_size` positions."""
    state, start, n_steps = -1, 0, 0
    for ids in stretches:
        changes, lines = run_starts(ids, state), []
        positions = (changes + n_steps) * bin_size
        for end, following in zip(positions.tolist(), ids[changes].tolist(), strict=True):
            if end:
                lines.append(f"{sequence}\t{start}\t{end}\t{names[state]}\n")
            state, start = following, end
        n_steps += len(ids)
        yield "".join(lines)
    if n_steps:
        yield f"{sequence}\t{start}\t{n_steps * bin_size}\t{names[state]}\n"
