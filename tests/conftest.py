import os
from pathlib import Path

# Compiled kernels stay out of the source tree. They go stale by themselves when a source changes.
os.environ.setdefault("NUMBA_CACHE_DIR", str(Path(__file__).parents[1] / ".pytest_cache" / "numba"))
