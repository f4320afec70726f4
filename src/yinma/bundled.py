"""The files that ship inside the package."""

from importlib.resources import files
from pathlib import Path

#: The names of the bundled models, by kind.
BUNDLED = {"segmenter": ("zh",), "tagger": ("zh", "zh-pku", "en", "en-penn")}
MODELS = Path(str(files("yinma") / "models"))


def bundled_path(kind: str, name: str) -> Path:
    """The file of one of the `BUNDLED` models."""
    return MODELS / f"{kind}-{name}.yinma"
