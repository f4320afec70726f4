"""One step's product with the transitions, in each form that they take.

- One full matrix comes as `panels`.
- Sparse transitions come as `gathers`.
- Transitions that vary by step come as `weights`: full matrices, or with `gathers` their edges.

The forms that a chain does not take are None, so Numba leaves their code out.
"""

from typing import NamedTuple

import numpy as np

from yinma.arrays import Array, Floats, Ints, offsets_of
from yinma.lattice.vectorized.panels import NARROW, multiply, padded_length, panel_shape
from yinma.native.jit import inline
from yinma.native.simd import (
    WIDEST,
    Vector,
    gather,
    load,
    load_first,
    multiply_add,
    splat,
    store,
    sum_lanes,
)

#: How many entries are read at a time: one register.
EDGE_LANES = WIDEST // 4
#: The pattern of a vector of entries whose neighbours follow no rule.
_SCATTERED = -1


class StepWeights(NamedTuple):
    """The moves into a block's step t weigh `table[t] * exp(log_scales[t])`."""

    table: Floats
    log_scales: Floats
    n_states: int


class Gathers(NamedTuple):
    """A sparse matrix in hybrid ELLPACK form (Bell and Garland 2009).

    Each state's first `depth` edges lie in a (depth, padded K) table, so that a vector of states
    sums them at once. The further edges of the few `hubs` follow, from `hub_bounds[h]` on.
    """

    depth: int
    hubs: Ints
    hub_bounds: Ints
    #: For each entry: the state at its other end, and its edge's number.
    neighbours: Array
    edges: Array
    #: Its weight; or 1, if weights come by step. An entry that is only padding has 0.
    factors: Floats
    #: For each vector of entries: n if its neighbours are n, n + 1 and so on, as in a band;
    #: -2 - n if they are all n; or else `_SCATTERED`. The first two take one load.
    patterns: Ints

    @classmethod
    def of(cls, n_states: int, *, owners: Ints, neighbours: Ints) -> "Gathers":
        """The layout in which state `owners[e]` reads from `neighbours[e]`."""
        n_padded = padded_length(n_states)
        degrees = np.bincount(owners, minlength=n_padded)
        depth = _best_depth(degrees)
        hubs = np.flatnonzero(degrees > depth)
        hub_bounds = depth * n_padded + offsets_of(_whole_vectors(degrees[hubs] - depth))

        # In this order, the edges of one diagonal tend to get one rank.
        edges = np.lexsort(((neighbours - owners) % n_states, owners))
        owners = owners[edges]
        ranks = np.arange(len(edges)) - offsets_of(degrees)[owners]
        in_hubs = hub_bounds[hubs.searchsorted(owners)] + ranks - depth
        entries = np.where(ranks < depth, ranks * n_padded + owners, in_hubs)
        numbers, factors = np.zeros((2, hub_bounds[-1]), np.uint32), np.zeros(hub_bounds[-1])
        numbers[0, entries], numbers[1, entries], factors[entries] = neighbours[edges], edges, 1
        patterns = _patterns(numbers[0], factors > 0, n_padded)
        return cls(depth, hubs, hub_bounds, numbers[0], numbers[1], factors, patterns)

    def weighted(self, weights: Floats) -> "Gathers":
        """The same layout with a fixed weight for each edge."""
        return self._replace(factors=self.factors * weights.take(self.edges))


def _patterns(neighbours: Array, is_edge: Array, n_padded: int) -> Ints:
    """Padding weighs 0, so it suits any pattern."""
    if n_padded <= NARROW:  # such rows stay in registers
        return np.empty(0, np.int64)
    places, is_edge = (each.reshape(-1, EDGE_LANES) for each in (neighbours.astype(int), is_edge))

    def common(values: Ints) -> Ints:
        top = values.max(axis=1, where=is_edge, initial=0)
        return np.where(((values == top[:, None]) | ~is_edge).all(axis=1), top, _SCATTERED)

    first, same = common(places - np.arange(EDGE_LANES)), common(places)
    return np.where(
        (first >= 0) & (first <= n_padded - EDGE_LANES),
        first,
        np.where(same < 0, _SCATTERED, -2 - same),
    )


def _whole_vectors(counts: Ints) -> Ints:
    return counts + -counts % EDGE_LANES


def _best_depth(degrees: Ints) -> int:
    """The depth that takes the fewest entries, where a hub counts as one more vector of them."""
    values, counts = np.unique(degrees, return_counts=True)

    def cost(depth: int) -> int:
        in_hubs = (_whole_vectors(values - depth) + EDGE_LANES) * counts
        return depth * len(degrees) + int(in_hubs[values > depth].sum())

    return min([0, *values.tolist()], key=cost)


@inline
def neighbours_of(lanes: int, gathers: Gathers, first: int, values: Floats) -> Vector:
    """The values at the other ends of the entries from `first` on."""
    if lanes == EDGE_LANES and len(gathers.patterns):
        pattern = gathers.patterns[np.uint64(first) // np.uint64(EDGE_LANES)]
        if pattern >= 0:
            return load(values, pattern, lanes)
        if pattern != _SCATTERED:
            return splat(values[np.uint64(-2 - pattern)], lanes)
    return gather(values, gathers.neighbours, first, lanes)


@inline
def _add_entries(
    width: int,
    gathers: Gathers,
    weights: StepWeights | None,
    step: int,
    first: int,
    values: Floats,
    total: Vector,
) -> Vector:
    """`total`, plus what `width` entries from `first` on take from `values`."""
    factors = load(gathers.factors, first, width)
    if weights is not None:
        factors *= gather(weights.table[step], gathers.edges, first, width)
    return multiply_add(factors, neighbours_of(width, gathers, first, values), total)


@inline
def _by_rank(
    lanes: int,
    gathers: Gathers,
    weights: StepWeights | None,
    step: int,
    values: Floats,
    baseline: Floats | None,
    out: Floats,
) -> None:
    """The sums over each state's first `depth` edges."""
    for state in range(0, len(out), lanes):
        total = splat(0.0, lanes) if baseline is None else load(baseline, state, lanes)
        for rank in range(gathers.depth):
            first = rank * len(out) + state
            total = _add_entries(lanes, gathers, weights, step, first, values, total)
        store(out, state, total)


@inline
def _sparse_product(
    width: int,
    gathers: Gathers,
    weights: StepWeights | None,
    step: int,
    values: Floats,
    baseline: Floats | None,
    out: Floats,
) -> None:
    if width <= NARROW:
        _by_rank(width, gathers, weights, step, values, baseline, out)
    else:
        _by_rank(EDGE_LANES, gathers, weights, step, values, baseline, out)
    for hub in range(len(gathers.hubs)):
        rest = splat(0.0, EDGE_LANES)
        for first in range(gathers.hub_bounds[hub], gathers.hub_bounds[hub + 1], EDGE_LANES):
            rest = _add_entries(EDGE_LANES, gathers, weights, step, first, values, rest)
        out[np.uint64(gathers.hubs[hub])] += sum_lanes(rest)


@inline
def row_of(width: int, weights: StepWeights, step: int, source: int, target: int) -> Vector:
    """In one step's full matrix, the moves from `source` to a vector of states from `target` on."""
    first = step * weights.table.shape[1] + source * weights.n_states + target
    return load_first(weights.table, first, weights.n_states - target, width)


@inline
def _vector_by_matrix(
    width: int, weights: StepWeights, step: int, values: Floats, baseline: Floats, out: Floats
) -> None:
    n_states = weights.n_states
    for target in range(0, len(out), width):
        even, odd = load(baseline, target, width), splat(-0.0, width)  # two sums hide the latency
        for source in range(0, width if width <= NARROW else n_states, 2):
            if source < n_states:
                moves = row_of(width, weights, step, source, target)
                even = multiply_add(values[source], moves, even)
            if source + 1 < n_states:
                moves = row_of(width, weights, step, source + 1, target)
                odd = multiply_add(values[source + 1], moves, odd)
        store(out, target, even + odd)


@inline
def _matrix_by_vector(
    width: int, weights: StepWeights, step: int, values: Floats, out: Floats
) -> None:
    for source in range(len(out)):
        out[source] = 0.0
        if source < weights.n_states:
            total = splat(-0.0, width)
            for target in range(0, len(out), width):
                moves = row_of(width, weights, step, source, target)
                total = multiply_add(load(values, target, width), moves, total)
            out[source] = sum_lanes(total)


@inline
def propagate(
    width: int,
    group: int,
    panels: Floats | None,
    gathers: Gathers | None,
    weights: StepWeights | None,
    steps: Ints,
    shift: int,
    values: Floats,
    baseline: Floats,
    out: Floats,
) -> None:
    """`out = baseline + values @ transitions`, for the first `group` rows.

    Row r takes the moves into step `steps[r] + shift` of the block.
    """
    if panels is not None:
        multiply(width, values, group, panels, panel_shape(width, panels), baseline, out, shift)
    for row in range(group):
        step = steps[row] + shift
        if gathers is not None:
            _sparse_product(width, gathers, weights, step, values[row], baseline, out[row])
        elif weights is not None:
            _vector_by_matrix(width, weights, step, values[row], baseline, out[row])


@inline
def propagate_back(
    width: int,
    group: int,
    panels: Floats | None,
    gathers: Gathers | None,
    weights: StepWeights | None,
    steps: Ints,
    shift: int,
    values: Floats,
    out: Floats,
) -> None:
    """`out = values @ transitions.T`, likewise. `panels` or `gathers` are already transposed."""
    if panels is not None:
        multiply(width, values, group, panels, panel_shape(width, panels), None, out, shift)
    for row in range(group):
        step = steps[row] + shift
        if gathers is not None:
            _sparse_product(width, gathers, weights, step, values[row], None, out[row])
        elif weights is not None:
            _matrix_by_vector(width, weights, step, values[row], out[row])
