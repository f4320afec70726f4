"""A digest of all the source that a kernel can see, by which its cached code goes stale."""

import hashlib
import re
from functools import cache
from pathlib import Path

_IMPORT = re.compile(r"^from (yinma[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def fingerprint(module: str) -> bytes:
    """A digest of a module, and of all that it imports from this package, directly or not."""
    modules = [module]
    for each in modules:
        modules += [name for name in dict.fromkeys(_source(each)[1]) if name not in modules]
    return hashlib.sha256(b"".join(_source(each)[0] for each in modules)).digest()


@cache
def _source(module: str) -> tuple[bytes, list[str]]:
    """The text of one of our modules, and the names that it imports from the others."""
    stem = Path(__file__).parents[2].joinpath(*module.split("."))
    files = [path for path in (stem.with_suffix(".py"), stem / "__init__.py") if path.is_file()]
    text = b"".join(path.read_bytes() for path in files)
    imports = _IMPORT.findall(text.decode())
    members = [f"{home}.{name}" for home, names in imports for name in re.findall(r"\w+", names)]
    return text, [*(home for home, _ in imports), *(name for name in members if name.islower())]
