"""The forward-backward algorithm (Rabiner 1989, section III.A), in logarithms.

    alpha[0, j] = start[j] * b[0, j]
    alpha[t, j] = sum over i of (alpha[t - 1, i] * a[i, j]) * b[t, j]
    xi[t, i, j] = gamma[t, j] * (i's share of that sum)
    gamma[t - 1, i] = sum over j of xi[t, i, j]

The way back finds each state's posterior, gamma, directly, so it needs no betas. This is slower
than the scaled passes of `vectorized`, but cannot underflow. It takes over wherever they might.
"""

import numpy as np

from yinma.arrays import Floats, Ints
from yinma.lattice.edges import IncomingEdges, layer_at
from yinma.native.jit import inline, kernel


@inline
def _best_arrival(
    edges: IncomingEdges, log_weights: Floats, log_alpha: Floats, target: int
) -> float:
    best = -np.inf
    for edge in range(edges.bounds[target], edges.bounds[target + 1]):
        best = max(best, log_alpha[edges.sources[edge]] + log_weights[edge])
    return best


@inline
def _share(gap: float, negligible: float) -> float:
    """`exp(gap)` for a gap of at most 0, without the call where the answer is plain."""
    if gap == 0.0:
        return 1.0
    return np.exp(gap) if gap > negligible else 0.0


@kernel
def forward(
    edges: IncomingEdges,
    log_start: Floats,
    log_end: Floats,
    table: Floats,
    rows: Ints,
    begin: int,
    bounds: Ints,
    recent: Floats,
    log_alphas: Floats,
    log_totals: Floats,
) -> None:
    """Advance through one block, with the last two steps in `recent`.

    Each step's log alpha is shifted to a maximum of 0, and kept unless `log_alphas` is empty.
    """
    n_states = table.shape[1]
    for sequence in range(len(log_totals)):
        origin, stop = bounds[sequence], bounds[sequence + 1]
        for step in range(max(origin, begin), min(stop, begin + len(rows))):
            previous, current = recent[(step - 1) & 1], recent[step & 1]
            emitted, best, shift, top = table[rows[step - begin]], -np.inf, 0.0, -np.inf
            log_weights = edges.log_weights[layer_at(edges, step - begin)]
            for target in range(n_states):
                predicted = log_start[target]
                if step > origin and emitted[target] > -np.inf:
                    predicted, total = _best_arrival(edges, log_weights, previous, target), 0.0
                    for edge in range(edges.bounds[target], edges.bounds[target + 1]):
                        gap = previous[edges.sources[edge]] + log_weights[edge] - predicted
                        total += _share(gap, -40.0)  # below the rounding of a sum that holds 1
                    if total > 1.0:
                        predicted += np.log(total)
                current[target] = predicted
                if predicted + emitted[target] > best:
                    best, shift = predicted + emitted[target], emitted[target]
            # Measured from the leading state's, so that an outlier's scores drown nothing.
            for state in range(n_states):
                current[state] += emitted[state] - shift
                top = max(top, current[state])
            log_totals[sequence] += shift + top
            for state in range(n_states):
                current[state] -= top if top > -np.inf else 0.0
                if len(log_alphas):
                    log_alphas[step - begin, state] = current[state]
            if step == stop - 1:
                log_totals[sequence] += _end(current, log_end, previous)


@inline
def _end(log_alpha: Floats, log_end: Floats, posterior: Floats) -> float:
    """The logarithm of the probability of ending here, and each state's share of it."""
    top, total = -np.inf, 0.0
    for state in range(len(log_alpha)):
        top = max(top, log_alpha[state] + log_end[state])
    for state in range(len(log_alpha)):
        posterior[state] = _share(log_alpha[state] + log_end[state] - top, -np.inf)
        total += posterior[state]
    for state in range(len(log_alpha)):
        posterior[state] /= total
    return top + np.log(total)  # type: ignore[no-any-return]


@kernel
def backward(
    edges: IncomingEdges,
    log_end: Floats,
    begin: int,
    bounds: Ints,
    recent: Floats,
    shares: Floats,
    log_alphas: Floats,
    posteriors: Floats,
    counts: Floats,
) -> None:
    """Go back through one block.

    Each state hands its posterior back along its edges, in the shares in which they fed it on the
    way forward. Unless `counts` is empty, it adds up what passes along each edge.
    """
    n_states = log_alphas.shape[1]
    for sequence in range(len(bounds) - 1):
        origin, stop = bounds[sequence], bounds[sequence + 1]
        for step in range(min(stop, begin + len(log_alphas)) - 1, max(origin, begin) - 1, -1):
            later, current = recent[(step + 1) & 1], recent[step & 1]
            log_alpha = log_alphas[step - begin]
            if step == stop - 1:
                _end(log_alpha, log_end, current)
            else:
                layer = layer_at(edges, step + 1 - begin)
                log_weights = edges.log_weights[layer]
                for state in range(n_states):
                    current[state] = 0.0
                for target in range(n_states):
                    if later[target] == 0.0:
                        continue
                    first, last = edges.bounds[target], edges.bounds[target + 1]
                    best, total = _best_arrival(edges, log_weights, log_alpha, target), 0.0
                    for edge in range(first, last):
                        gap = log_alpha[edges.sources[edge]] + log_weights[edge] - best
                        shares[edge - first] = _share(gap, -746.0)  # where exp gives 0
                        total += shares[edge - first]
                    for edge in range(first, last):
                        flow = shares[edge - first] * (later[target] / total)
                        current[edges.sources[edge]] += flow
                        if len(counts):
                            counts[layer, edges.places[edge]] += flow
            for state in range(n_states):
                posteriors[step - begin, state] = min(current[state], 1.0)
