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
    """Open a model of any kind. The file is checked before it is used, and nothing in it is run.

    Parameters
    ----------
    path : str or Path
        A file that `.save` or `yinma train` wrote, or an HMM typed by hand as `.json`.
    encoding : str
        That of JSON.

    Returns
    -------
    HMM, Segmenter or Tagger

    Raises
    ------
    YinmaError
        If the file is missing, cut short, changed, or from a newer yinma. The message says which.

    Examples
    --------
    >>> from yinma import HMM
    >>> HMM([1.0], [[1.0]], [[0.5, 0.5]]).save("coin.json")
    >>> load("coin.json").n_states
    1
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
