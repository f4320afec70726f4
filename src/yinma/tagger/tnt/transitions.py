"""Transitions between tags, interpolated as in Brants's TnT (2000), as a first-order chain.

With two tags of context a state is a pair of tags. After a pair that training never saw, the
next tag depends on the last one alone, so all such pairs share that tag's own state. This keeps
the chain exact and far smaller than K x K states.
"""

from typing import NamedTuple

import numpy as np

from yinma.arrays import Array, Floats, Ints
from yinma.lattice import Chain
from yinma.limits import check_table


class TagChain(NamedTuple):
    """States 0 to K - 1 are single tags. Tag K is a sentence's edge."""

    chain: Chain
    state_of: Ints  # (K + 1, K): the state for a previous and a current tag
    previous: Ints  # each state's previous tag, or -1 for any other
    current: Ints


def tag_chain(trigrams: Ints, n_tags: int, context: int) -> TagChain:
    """The chain for rows of (first, second, third, count)."""
    first, second, third, count = trigrams.T
    edge, size = n_tags, n_tags + 1
    bigrams = np.bincount(second * size + third, count, size * size).reshape(size, size)
    pairs, pair = np.unique(first * size + second, return_inverse=True)
    check_table("The transitions", 64 * len(pairs) * size, "Use context=1, or fewer tags.")
    unigrams, after_pair = bigrams.sum(axis=0), np.bincount(pair, count)
    estimates = [
        (unigrams[third], unigrams.sum()),
        (bigrams[second, third], bigrams.sum(axis=1)[second]),
        (count, after_pair[pair]),
    ]
    weights = _deleted_interpolation(estimates[: context + 1], count)

    shorter = weights[0] * _shares(unigrams + 1) + weights[1] * _shares(bigrams)
    log_after_tag = np.log(_shares(shorter))
    tags = np.arange(n_tags)
    state_of, previous = np.tile(tags, (size, 1)), np.full(n_tags, -1)
    if context == 1:
        start, moves, end = log_after_tag[edge, :edge], *np.hsplit(log_after_tag[:edge], [edge])
        return TagChain(Chain.dense(start, moves, end.ravel()), state_of, previous, tags)

    longer = np.bincount(pair * size + third, count, len(pairs) * size).reshape(-1, size)
    log_after_pair = np.log(_shares(shorter[pairs % size] + weights[2] * _shares(longer)))
    inside = pairs % size != edge
    before, last = np.divmod(pairs[inside], size)
    state_of[before, last] = n_tags + np.arange(len(last))
    previous, current = np.append(previous, before), np.append(tags, last)
    log_next = np.vstack([log_after_tag[:edge], log_after_pair[inside]])
    log_start = np.full(len(current), -np.inf)
    log_start[state_of[edge]] = log_after_pair[pairs == size * size - 1][0, :edge]
    sources, targets = np.repeat(np.arange(len(current)), n_tags), state_of[current].ravel()
    chain = Chain.sparse(log_start, sources, targets, log_next[:, :edge].ravel(), log_next[:, edge])
    return TagChain(chain, state_of, previous, current)


def _shares(counts: Array) -> Floats:
    totals = counts.sum(axis=-1, keepdims=True)
    shares: Floats = counts / np.where(totals > 0, totals, 1)
    return shares


def _deleted_interpolation(estimates: list[tuple[Array, Array]], count: Ints) -> Floats:
    """Each trigram votes for the order that would predict it best had it been left out."""
    left_out = [(seen - 1) / np.maximum(total - 1, 1) for seen, total in estimates]
    # One vote for each order, so that no sequence of tags is impossible.
    return _shares(1.0 + np.bincount(np.argmax(left_out, axis=0), count, len(estimates)))
