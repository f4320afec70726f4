"""Small jobs that between them call every kernel in every variant, so that all are compiled."""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence

from yinma.errors import YinmaError
from yinma.native.levels import features_of

#: Each part's jobs, as arguments for `python -m yinma.warm_up`. A job has a process of its own.
JOBS = {
    "hmm": ["models", "narrow", "wide"],
    "text": ["segmenters", "taggers"],
}


def compile_kernels(parts: Sequence[str], level: str, threads: int | None) -> Iterator[str]:
    """Run the jobs of these parts for one level, and give each one's name when it is done."""
    from yinma.threads import map_in_order  # which `yinma --help` need not wait for

    environment = os.environ | {"NUMBA_CPU_FEATURES": features_of(level)}

    def run(job: str) -> str:
        command = [sys.executable, "-P", "-m", __name__, job]
        done = subprocess.run(command, env=environment, capture_output=True, errors="replace")
        if done.returncode:
            cause = done.stderr.strip().rpartition("\n")[2] or f"status {done.returncode}"
            raise YinmaError(
                f"compiling '{job}' failed: {cause}", "If memory ran out, lower --threads."
            )
        return job

    return map_in_order(run, [job for part in parts for job in JOBS[part]], threads)
