import subprocess
import sys


def test_printable_loads_no_heavy_library():
    code = "import sys, yinma.display.format; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "yinma.display.format" in loaded
    assert not loaded & {"numpy", "numba", "rich"}
