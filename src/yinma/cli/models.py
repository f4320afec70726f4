"""The models and word lists that options name."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from yinma.cli.io import read_all
from yinma.errors import EncodingError
from yinma.io.text import encoding_remedy

if TYPE_CHECKING:
    from yinma.hmm import HMM
    from yinma.segmenter import Segmenter
    from yinma.text.wordlists import Entry


def word_lists(paths: Sequence[str], encoding: str) -> list[Entry] | None:
    """The entries of all these files, or None if there are none."""
    from yinma.text.wordlists import read_words

    return read_all(paths, read_words, encoding) or None


def load_segmenter(
    name: str | None, user_words: Sequence[str], encoding: str, force: bool = True
) -> Segmenter:
    """The named segmenter, or the bundled one, with the user's words."""
    from yinma.segmenter import Segmenter

    segmenter = Segmenter.load("zh" if name is None else name)
    entries = word_lists(user_words, encoding)
    return segmenter.with_words(entries, force=force) if entries else segmenter


def load_hmm(name: str, encoding: str | None) -> HMM:
    """An HMM's file. Saved JSON is UTF-8 whatever the data is, so it has an option of its own."""
    from yinma.hmm import HMM

    try:
        return HMM.load(name, encoding=encoding or "utf-8")
    except EncodingError as error:
        error.remedy = encoding_remedy("--model-encoding")
        raise
