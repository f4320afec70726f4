import hashlib
import os
from pathlib import Path

# Numba's cache misses an edit to a callee in another file, so it is keyed on all the sources.
_sources = sorted((Path(__file__).parent.parent / "src").rglob("*.py"))
_key = hashlib.sha256(b"".join(path.read_bytes() for path in _sources)).hexdigest()[:16]
os.environ.setdefault(
    "NUMBA_CACHE_DIR", str(Path(__file__).parent.parent / ".pytest_cache" / f"numba-{_key}")
)
