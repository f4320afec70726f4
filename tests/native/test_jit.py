import os
import subprocess
import sys


def test_disabling_the_compiler_gets_a_message():
    run = subprocess.run(
        [sys.executable, "-c", "from yinma import HMM"],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        capture_output=True,
        text=True,
    )
    assert "YinmaError: NUMBA_DISABLE_JIT is set" in run.stderr.splitlines()[-1]
