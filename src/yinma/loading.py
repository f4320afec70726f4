"""Opening a model file of any kind."""

from __future__ import annotations

from typing import TYPE_CHECKING

from yinma.io import model_file
from yinma.io.text import PathLike, is_json

if TYPE_CHECKING:
    from yinma.hmm import HMM
    from yinma.segmenter import Segmenter
    from yinma.tagger import Tagger


def load(path: PathLike, *, encoding: str = "utf-8") -> HMM | Segmenter | Tagger:
    """Open a file that `.save` or `yinma train` wrote, or an HMM typed by hand as `.json`.

    The file is checked before it is used, and nothing in it is run. A file that is cut short,
    changed, of another kind or from a newer yinma raises a `YinmaError` that says which.
    `encoding` is that of JSON.
    """
    # Each kind is imported only when it is needed, to keep the start of a process short.
    if is_json(path):
        from yinma.hmm import HMM

        return HMM.load(path, encoding=encoding)
    saved = model_file.load(path)
    if saved.kind == "segmenter":
        from yinma.segmenter import Segmenter

        return Segmenter.from_saved(saved)
    if saved.kind == "tagger":
        from yinma.tagger import Tagger

        return Tagger.from_saved(saved)
    from yinma.hmm import HMM

    return HMM.from_saved(saved)
