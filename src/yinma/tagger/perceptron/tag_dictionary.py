"""The tag dictionary: each word's ambiguity class in the corpus, and its tags in the lexicon."""

import zlib
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from yinma.arrays import Array, Ints
from yinma.tagger.corpus import Corpus
from yinma.tagger.perceptron.features import FORM, USUAL_TAG_BITS, WORD, features_of, lexicon_key
from yinma.text.entries import Words, entries_of
from yinma.text.lookup.hash_table import MAX_VALUE, combine_all, hash_table, put
from yinma.text.tagsets import is_verb_tag

_WORDS_PER_BLOCK = 400
_FEWEST_BLOCKS = 10
_LEAST_SHARE = 0.03  # of a word's occurrences, for a tag to be in its ambiguity class
_LEAST_VERB_SHARE = 0.7


class TagDictionary(NamedTuple):
    keys: Array  # (n,) uint64
    values: Array  # (n,) uint32


class CorpusFeatures(NamedTuple):
    """A corpus as training sees it, and the dictionary that tagging will see."""

    features: Array  # (n, N_TEMPLATES + 1); row 0 is the edge of a sentence
    rows: Ints  # (T,) each word's row in `features`
    dictionary: TagDictionary


def corpus_features(
    corpus: Corpus, lexicon: Words | None, initial: TagDictionary | None
) -> CorpusFeatures:
    """Give each block of words the ambiguity classes that the rest of the corpus gives them.

    Rare words are then as unknown in training as they will be in new text. Otherwise the model
    would learn to trust the dictionary blindly. The entries of `initial` stay as they are, since
    a model's weights were learned for them.
    """
    n_tags, is_verb = len(corpus.tags), np.array(list(map(is_verb_tag, corpus.tags)))
    keys, entries = np.unique(_keys(corpus.vocabulary), return_inverse=True)
    entries = entries.reshape(-1, 2)[corpus.word_ids]
    counts = _count(entries, corpus.tag_ids, len(keys), n_tags)
    classes = _ambiguity_classes(counts, is_verb)
    listed = _lexicon_entries(lexicon)
    dictionary = TagDictionary(np.append(keys, listed.keys), np.append(classes, listed.values))
    is_new = np.ones(len(dictionary.keys), np.bool_)
    if initial:
        is_new = ~np.isin(dictionary.keys, initial.keys)
        parts = zip(initial, dictionary, strict=True)
        dictionary = TagDictionary(*(np.append(old, new[is_new]) for old, new in parts))
    table = hash_table(*dictionary)

    n_words = len(corpus.word_ids)
    cuts = np.linspace(0, n_words, 1 + max(n_words // _WORDS_PER_BLOCK, _FEWEST_BLOCKS)).astype(int)
    features, rows, n_rows = [features_of([""], table)], [], 1
    for begin, end in pairwise(cuts):
        present, local = np.unique(entries[begin:end], return_inverse=True)
        own = _count(local.reshape(-1, 2), corpus.tag_ids[begin:end], len(present), n_tags)
        present, own = present[is_new[present]], own[is_new[present]]
        words, row = np.unique(corpus.word_ids[begin:end], return_inverse=True)
        put(table, keys[present], _ambiguity_classes(counts[present] - own, is_verb))
        features.append(
            features_of(list(map(corpus.vocabulary.__getitem__, words.tolist())), table)
        )
        put(table, keys[present], classes[present])
        rows.append(row + n_rows)
        n_rows += len(words)
    return CorpusFeatures(np.concatenate(features), np.concatenate(rows), dictionary)


def _keys(words: list[str]) -> Array:
    """(n, 2): the keys of each word in lower case, and of its form."""
    return features_of(words, dictionary=hash_table(np.zeros(0, np.uint64)))[:, [WORD, FORM]]


def _count(entries: Ints, tag_ids: Ints, n_entries: int, n_tags: int) -> Ints:
    cells = (entries * n_tags + tag_ids[:, None]).ravel()
    return np.bincount(cells, minlength=n_entries * n_tags).reshape(n_entries, n_tags)


def _ambiguity_classes(counts: Ints, is_verb: Array) -> Array:
    """For each row of tag counts: a hash of its set of tags, its usual tag, and a bit for verbs."""
    totals = counts.sum(axis=1)
    tag_keys = combine_all(np.arange(counts.shape[1]), 1)
    sets = combine_all((counts > _LEAST_SHARE * totals[:, None]) @ tag_keys, 1).astype(np.uint32)
    usual = 2 * (counts.argmax(axis=1) + 1) + (counts @ is_verb > _LEAST_VERB_SHARE * totals)
    return np.where(totals, sets << USUAL_TAG_BITS & MAX_VALUE | usual, 0).astype(np.uint32)


def _lexicon_entries(lexicon: Words | None) -> TagDictionary:
    """The keys of the lexicon's words, each with a hash of its set of tags."""
    words, tags = [], []
    for word, _, tag in entries_of("lexicon", () if lexicon is None else lexicon):
        words.append(word)
        tags.append(zlib.crc32((tag or "").encode("utf-8", "surrogatepass")))
    keys = lexicon_key.py_func(_keys(words))  # type: ignore[attr-defined]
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
    hashes = combine_all(sets[needed], 1) % np.uint64(MAX_VALUE) + np.uint64(1)
    return TagDictionary(distinct[needed], hashes.astype(np.uint32))
