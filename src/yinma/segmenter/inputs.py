"""Checks on what users hand a segmenter: texts, sentences and splits."""

import os
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain
from typing import TypeAlias

from yinma.checks import as_list, short_repr
from yinma.errors import YinmaError
from yinma.io.text import PathLike
from yinma.segmenter.user_dictionary import LONGEST_SPLIT
from yinma.text.characters import KINDS, Kind

#: Lists of words, or the path of a corpus.
Sentences: TypeAlias = Iterable[Sequence[str]] | PathLike


def check_text(name: str, text: object) -> None:
    if not isinstance(text, str):
        remedy = "Decode it first" if isinstance(text, bytes) else "Give a str"
        if isinstance(text, list | tuple):
            remedy += ", or give many to cut_many"
        raise YinmaError(f"{name} is {short_repr(text)}, not a str", f"{remedy}.")


def sentences_of(name: str, sentences: object) -> list[list[str]]:
    """Lists of words, from such lists or from a corpus file."""
    if isinstance(sentences, str | os.PathLike):
        from yinma.text.corpora import read_segmented

        return read_segmented(sentences)
    checked = [
        each if isinstance(each, list) else as_list(f"{name}[{place}]", each, "a list of words")
        for place, each in enumerate(as_list(name, sentences, "lists of words"))
    ]
    if not all(issubclass(kind, str) for kind in set(map(type, chain.from_iterable(checked)))):
        for place, sentence in enumerate(checked):
            for word in sentence:
                if not isinstance(word, str):
                    raise YinmaError(
                        f"{name}[{place}] holds {short_repr(word)}",
                        "Give each word as a str, with no tag.",
                    )
    return checked


def split_list(splits: object) -> tuple[list[str], list[int]]:
    """Each split's string, and a bit for each place in it that is cut."""
    example = 'such as ("中", "将")'
    strings, cuts = [], []
    for place, split in enumerate(as_list("splits", splits, f"a list of tuples {example}")):
        name = f"splits[{place}]"
        parts = as_list(name, split, f"a tuple of parts, {example}")
        if len(parts) < 2 or not all(isinstance(part, str) and part for part in parts):
            raise YinmaError(
                f"{name} is {short_repr(split)}", f"Give two or more strings, {example}."
            )
        if sum(map(len, parts)) > LONGEST_SPLIT:
            raise YinmaError(
                f"{name} is {short_repr(split)}", f"Give at most {LONGEST_SPLIT} characters."
            )
        if any(KINDS[ord(part[0])] == Kind.MARK for part in parts[1:]):
            raise YinmaError(
                f"{name} is {short_repr(split)}, which cuts a grapheme", "Move the cut."
            )
        strings.append("".join(parts))
        cuts.append(sum(1 << end for end in accumulate(map(len, parts[:-1]))))
    return strings, cuts
