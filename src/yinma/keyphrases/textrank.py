"""TextRank (Mihalcea and Tarau 2004): PageRank on the graph of words that stand near each other."""

import numpy as np

from yinma.arrays import Floats, Ints

#: Two words are linked each time that both are within this many running words.
WINDOW = 5
DAMPING = 0.85
_TOLERANCE = 1e-6


def textrank(places: Ints, keys: Ints, window: int) -> Floats:
    """For the (N,) words at these rising `places`: each one's share of the rank of its key."""
    _, nodes, counts = np.unique(keys, return_inverse=True, return_counts=True)
    lefts, rights = [], []
    for step in range(1, max(window, 2)):
        is_linked = (places[step:] - places[:-step] < window) & (nodes[step:] != nodes[:-step])
        lefts.append(nodes[:-step][is_linked])
        rights.append(nodes[step:][is_linked])
    sources, targets = np.concatenate(lefts + rights), np.concatenate(rights + lefts)
    shares = DAMPING / np.bincount(sources, minlength=len(counts))[sources]
    ranks: Floats = np.ones(len(counts))
    change = np.inf
    while change > _TOLERANCE * len(counts):
        new = (1 - DAMPING + np.bincount(targets, shares * ranks[sources], len(counts))).astype(
            float
        )
        ranks, change = new, np.abs(new - ranks).sum()
    return (ranks / counts)[nodes]
