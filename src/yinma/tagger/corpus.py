"""Users' words and tagged sentences, checked and numbered."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from operator import itemgetter
from os import PathLike
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from yinma.arrays import Ints, offsets_of_items
from yinma.checks import as_list, as_ordered_list, short_repr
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


def word_sequence(given: object, name: str) -> list[Any]:
    """The words that were given in place of a text, as a list."""
    return as_ordered_list(name, given, "a str, or a list of words")


def checked_words(given: object, name: str) -> list[str]:
    """The words, without those that are white space."""
    words = word_sequence(given, name)
    if set(map(type, words)) - {str} or not all(words):
        for place, word in enumerate(words):
            if not isinstance(word, str) or not word:
                raise YinmaError(
                    f"{name}[{place}] is {short_repr(word)}, not a word",
                    "Give each word as a str that is not empty. `tag_many` takes sentences.",
                )
    return list(filter(str.strip, words))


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
                f"{name}[{number}][{place}] is {short_repr(pairs[place])}. "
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
        case (word, tag) if isinstance(word, str) and isinstance(tag, str):  # quicker than str()
            return bool(word.strip() and tag.strip())
    return False


def ordered_tags(pairs: Iterable[tuple[str, str]], known: Sequence[str] = ()) -> list[str]:
    """`known`, then the other tags of these distinct (word, tag), the most open class first."""
    n_words = Counter(map(itemgetter(1), pairs))
    if not n_words:
        raise YinmaError("sentences has no words. Give at least one list of (word, tag).")
    tags = [*known, *sorted(n_words.keys() - known, key=lambda tag: (-n_words[tag], tag))]
    if len(tags) > MAX_TAGS:
        raise YinmaError(
            f"sentences has {len(tags):,} different tags, over the limit of {MAX_TAGS:,}. "
            "Check that each pair is (word, tag), in that order."
        )
    return tags


def numbered(sentences: list[Tagged], known_tags: Sequence[str] = ()) -> Corpus:
    """Checked sentences as arrays. `known_tags` keep their numbers."""
    pairs = list(chain.from_iterable(sentences))
    words, labels = list(map(itemgetter(0), pairs)), list(map(itemgetter(1), pairs))
    tags = ordered_tags(set(zip(words, labels, strict=True)), known_tags)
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
