"""Chromatin states as ChromHMM fits them, and FASTA to BED."""

from pathlib import Path

import numpy as np

import yinma
from benchmarks.measure import figure, race, run_python, scratch_folder, table
from benchmarks.published import chromatin_marks

CPG = Path(__file__).parent.parent / "examples" / "cpg.json"
UPDATES = 5


def _update_times(data: Path) -> dict[str, float]:
    """The seconds for one Baum-Welch update of ten states, with each way to write the model."""
    marks, random = chromatin_marks(data), np.random.default_rng(0)
    start, moves = np.full(10, 0.1), 0.9 * np.eye(10) + 0.01
    present = random.uniform(0.01, 0.5, (10, marks[0].shape[1]))
    by_column = yinma.Independent([np.column_stack([1 - each, each]) for each in present.T])
    families = {"`Bernoulli`": yinma.Bernoulli(present), "`Independent` symbols": by_column}

    def updates(emissions: yinma.Emissions, count: int) -> yinma.HMM:
        initial = yinma.HMM(start, moves, emissions)
        return yinma.fit_unsupervised(marks, initial=initial, max_iter=count, tol=-np.inf).model

    if not np.allclose(*(updates(each, 2).transitions for each in families.values())):
        raise AssertionError("the two families disagree")
    calls = {
        (name, count): lambda emissions=emissions, count=count: updates(emissions, count)
        for name, emissions in families.items()
        for count in (1, 1 + UPDATES)
    }
    times = race(calls, seconds=2, rounds=4)
    return {name: (times[name, 1 + UPDATES] - times[name, 1]) / UPDATES for name in families}


def genomes(data: Path) -> str:
    rows = [
        [f"One update of ChromHMM's sample, as {name}", f"{figure(seconds * 1e3)} ms"]
        for name, seconds in _update_times(data).items()
    ]
    bases = "".join(yinma.load(CPG).sample(600_000, seed=0)[0])
    wrapped = "".join(bases[at : at + 60] + "\n" for at in range(0, len(bases), 60))
    with scratch_folder() as folder:
        for copies in (1, 50, 500):  # the first may compile
            with (folder / "in.fa").open("w") as file:
                file.writelines([">chr1\n", *[wrapped] * (copies * 9 // 10)])
                file.writelines([*["N" * len(bases)] * (copies // 10), wrapped[:60]])
            done = run_python("-m", "yinma", "decode", CPG, folder / "in.fa", "-o", folder / "out")
            label = f"FASTA to BED, a record of {copies * len(bases) // 10**6} million bases"
            cost = f"{figure(done.seconds)} s, {figure(done.megabytes)} MB"
            rows += [[f"{label}, a tenth of them N", cost]] * (copies > 1)
    return table(["", "Result"], rows)
