"""Tagged sentences, checked and numbered."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from operator import itemgetter
from os import PathLike
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from yinma.arrays import Ints, offsets_of_items
from yinma.checks import as_list, as_ordered_list
from yinma.errors import YinmaError

Tagged: TypeAlias = list[tuple[str, str]]
Sentences: TypeAlias = str | PathLike[str] | Iterable[Sequence[tuple[str, str]]]

MAX_TAGS = 2_000


class Corpus(NamedTuple):
    """T words in N sentences."""

    vocabulary: list[str]  # the commonest word first
    tags: list[str]  # the tag of the most different words first
    word_ids: Ints  # (T,)
    tag_ids: Ints  # (T,)
    offsets: Ints  # (N + 1,)


def checked(sentences: Sentences, name: str = "sentences") -> list[Tagged]:
    """The sentences that are not empty, as lists, if each word is a (word, tag) of strings."""
    if isinstance(sentences, str | PathLike):
        from yinma.text.corpora import read_tagged

        sentences = read_tagged(sentences)
    given, result = as_list(name, sentences, "lists of (word, tag), or a path"), []
    if _is_plain(given):
        return list(filter(None, given))
    for number, sentence in enumerate(given):
        pairs = as_ordered_list(f"{name}[{number}]", sentence, "a list of (word, tag)")
        if not all(map(_is_pair, pairs)):
            place = list(map(_is_pair, pairs)).index(False)
            raise YinmaError(
                f"{name}[{number}][{place}] is {pairs[place]!r:.60}. "
                "Give a (word, tag) of two strings that are not blank."
            )
        if pairs:
            result.append(pairs)
    return result


def _is_plain(sentences: list[Any]) -> bool:
    """Whether these are lists of right tuples, found with no Python call for each word."""
    try:
        if set(map(type, sentences)) <= {list}:
            return all(map(_is_pair, set(chain.from_iterable(sentences))))
    except TypeError:  # a pair that is a list, say
        pass
    return False


def _is_pair(pair: Any) -> bool:
    match pair:
        case (str(word), str(tag)):
            return bool(word.strip() and tag.strip())
    return False


def ordered_tags(pairs: Iterable[tuple[str, str]]) -> list[str]:
    """The tags of these distinct (word, tag) pairs, from the most open class to the most closed."""
    n_words = Counter(map(itemgetter(1), pairs))
    if not n_words:
        raise YinmaError("sentences has no words. Give at least one list of (word, tag).")
    if len(n_words) > MAX_TAGS:
        raise YinmaError(
            f"sentences has {len(n_words):,} different tags, over the limit of {MAX_TAGS:,}. "
            "Check that each pair is (word, tag), in that order."
        )
    return sorted(n_words, key=lambda tag: (-n_words[tag], tag))


def numbered(sentences: list[Tagged]) -> Corpus:
    """Checked sentences as arrays."""
    pairs = list(chain.from_iterable(sentences))
    words, labels = list(map(itemgetter(0), pairs)), list(map(itemgetter(1), pairs))
    tags = ordered_tags(set(zip(words, labels, strict=True)))
    vocabulary = [word for word, _ in Counter(words).most_common()]
    return Corpus(
        vocabulary,
        tags,
        ids_of(words, vocabulary),
        ids_of(labels, tags),
        offsets_of_items(sentences),
    )


def ids_of(names: Sequence[str], known: Sequence[str]) -> Ints:
    """The place of each name among the `known` ones."""
    place = {name: index for index, name in enumerate(known)}
    return np.fromiter(map(place.__getitem__, names), np.int64, len(names))
