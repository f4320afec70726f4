"""What the corpus and the lexicon say of each word: its usage, and its listing."""

import zlib
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from yinma.arrays import Array, Ints
from yinma.tagger.corpus import Corpus
from yinma.tagger.perceptron.features import FORM, WORD, describe_all, listing_key
from yinma.text.codepoints import encode
from yinma.text.entries import Words, entries_of
from yinma.text.lookup.hash_table import MAX_VALUE, combine_all, key_table, put

_WORDS_PER_BLOCK = 400
_FEWEST_BLOCKS = 10
_LEAST_SHARE = 0.03  # of a word's occurrences, for a tag to be part of its usage


class Described(NamedTuple):
    """A corpus as training sees it, and the notes that tagging will see."""

    traits: Array  # (n, N_TRAITS); row 0 is the edge of a sentence
    rows: Ints  # (T,) each word's row in `traits`
    note_keys: Array
    note_values: Array


def describe_corpus(corpus: Corpus, lexicon: Words | None) -> Described:
    """Describe each block of words by what the rest of the corpus says.

    Rare words are then as unknown in training as they will be in new text. Otherwise the model
    would learn to trust usages blindly.
    """
    n_tags = len(corpus.tags)
    keys, entries = np.unique(_keys(corpus.vocabulary), return_inverse=True)
    entries = entries.reshape(-1, 2)[corpus.word_ids]
    counts = _count(entries, corpus.tag_ids, len(keys), n_tags)
    usages = _usages(counts)
    listing_keys, listings = _listings(lexicon)
    note_keys, note_values = np.append(keys, listing_keys), np.append(usages, listings)
    notes = key_table(note_keys, note_values)

    n_words = len(corpus.word_ids)
    cuts = np.linspace(0, n_words, 1 + max(n_words // _WORDS_PER_BLOCK, _FEWEST_BLOCKS)).astype(int)
    traits, rows, n_rows = [describe_all(notes, *encode([""]))], [], 1
    for block in map(slice, *zip(*pairwise(cuts), strict=True)):
        present, local = np.unique(entries[block], return_inverse=True)
        own = _count(local.reshape(-1, 2), corpus.tag_ids[block], len(present), n_tags)
        words, row = np.unique(corpus.word_ids[block], return_inverse=True)
        put(notes, keys[present], _usages(counts[present] - own))
        spelt = encode(map(corpus.vocabulary.__getitem__, words.tolist()))
        traits.append(describe_all(notes, *spelt))
        put(notes, keys[present], usages[present])
        rows.append(row + n_rows)
        n_rows += len(words)
    return Described(np.concatenate(traits), np.concatenate(rows), note_keys, note_values)


def _keys(words: list[str]) -> Array:
    """(n, 2): the keys of each word in lower case, and of its form."""
    no_notes = np.zeros(1, np.uint64)
    return describe_all(no_notes, *encode(words))[:, [WORD, FORM]]


def _count(entries: Ints, tag_ids: Ints, n_entries: int, n_tags: int) -> Ints:
    cells = (entries * n_tags + tag_ids[:, None]).ravel()
    return np.bincount(cells, minlength=n_entries * n_tags).reshape(n_entries, n_tags)


def _usages(counts: Ints) -> Array:
    """For each row of tag counts, a number for its commonest tag and its set of usual ones."""
    totals = counts.sum(axis=1)
    usual = counts > _LEAST_SHARE * totals[:, None]
    tag_keys = combine_all(np.arange(counts.shape[1]), 1)
    return np.where(totals, _as_value(combine_all(usual @ tag_keys, counts.argmax(axis=1))), 0)


def _as_value(keys: Array) -> Array:
    return (keys % np.uint64(MAX_VALUE) + np.uint64(1)).astype(np.uint32)


def _listings(lexicon: Words | None) -> tuple[Array, Array]:
    """The keys of the lexicon's words, each with a number for its set of tags."""
    words, tags = [], []
    for word, _, tag in entries_of("lexicon", () if lexicon is None else lexicon):
        words.append(word)
        tags.append(zlib.crc32((tag or "").encode("utf-8", "surrogatepass")))
    keys = listing_key.py_func(_keys(words))  # type: ignore[attr-defined]
    values = np.repeat(combine_all(np.array(tags, np.uint64), 1)[:, None], 2, axis=1)
    distinct, entry = np.unique(keys, return_inverse=True)
    entry = entry.reshape(-1, 2)
    # A quarter of the bits for each tag, so that a union names its set and repeats do no harm.
    sets = np.zeros(len(distinct), np.uint64)
    np.bitwise_or.at(sets, entry, values & combine_all(values, 1))
    # A form needs no entry where it would only repeat its word's.
    needed = np.zeros(len(distinct), np.bool_)
    needed[entry[:, 0]] = True
    needed[entry[sets[entry[:, 0]] != sets[entry[:, 1]], 1]] = True
    return distinct[needed], _as_value(combine_all(sets[needed], 1))
