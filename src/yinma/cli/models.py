"""The models and word lists that options name."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from yinma.cli.streams import read_all

if TYPE_CHECKING:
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
