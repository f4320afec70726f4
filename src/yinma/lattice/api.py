"""The engine for callers who bring their own scores, such as a neural network's."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from yinma import limits
from yinma.arrays import Floats
from yinma.errors import YinmaError
from yinma.lattice.chain import Chain
from yinma.lattice.decode import decode
from yinma.lattice.inference import expectations
from yinma.lattice.paths import Path
from yinma.lattice.scores import Computed

# Sums of anything larger could overflow.
_LARGEST = 1e200


class Marginals(NamedTuple):
    """What `forward_backward` gives. The last two are the first one's gradients."""

    #: The logarithm of the sum over all paths.
    log_likelihood: float
    #: (T, K): each state's probability at each step.
    posterior: Floats
    #: The expected number of each move, shaped like `log_transitions`; for a sparse matrix, sparse.
    transitions: Any


def viterbi(
    log_emissions: ArrayLike,
    log_transitions: Any,
    log_start: ArrayLike | None = None,
    log_end: ArrayLike | None = None,
) -> Path:
    """The path with the highest total score. Nothing needs to be normalised.

    `log_emissions` is (T, K). `log_transitions[from, to]` is (K, K), or (T - 1, K, K) to vary by
    step, or a SciPy sparse matrix whose stored entries are the only possible moves. `log_start`
    and `log_end` are (K,), and 0 if left out. Impossible is -inf.

    >>> viterbi([[0, -2], [-3, 0]], [[0, -1], [-1, 0]]).states
    [0, 1]
    """
    table, chain = _checked(log_emissions, log_transitions, log_start, log_end)
    return decode(chain, Computed.of(table), threads=1)[0]


def forward_backward(
    log_emissions: ArrayLike,
    log_transitions: Any,
    log_start: ArrayLike | None = None,
    log_end: ArrayLike | None = None,
) -> Marginals:
    """The sum over all paths, and each state's and move's share in it. Arguments as in `viterbi`.

    >>> forward_backward([[0, 0]], [[0, 0], [0, 0]]).posterior
    array([[0.5, 0.5]])
    """
    table, chain = _checked(log_emissions, log_transitions, log_start, log_end)
    limits.check_table("The posterior", 3 * table.nbytes, "Work on a shorter sequence.")
    posterior = np.empty(table.shape)

    def keep(begin: int, end: int, block: Floats) -> None:
        posterior[begin:end] = block

    counts = expectations(chain, Computed.of(table), None, keep, threads=1)
    moves: Any = counts.transitions
    if hasattr(log_transitions, "tocoo"):
        moves = _summed(log_transitions)
        moves.data = counts.transitions
    return Marginals(counts.log_likelihood, posterior, moves)


def _summed(matrix: Any) -> Any:
    entries = matrix.tocoo(copy=True)
    entries.sum_duplicates()
    return entries


def _scores(name: str, values: ArrayLike) -> Floats:
    try:
        if np.iscomplexobj(values):
            raise TypeError("its numbers are complex")
        array = np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise YinmaError(f"{name} is not an array of real numbers: {error}") from None
    if array.size and not array.max() <= _LARGEST:
        place = [int(index) for index in np.argwhere(~(array <= _LARGEST))[0]]
        raise YinmaError(
            f"{name}{place} is {array[tuple(place)]}. "
            f"Give a number up to {_LARGEST:g}, or -inf for impossible."
        )
    return array


def _require_shape(name: str, shape: tuple[int, ...], *allowed: tuple[int, ...]) -> None:
    if shape not in allowed:
        wanted = " or ".join(map(str, allowed))
        raise YinmaError(f"{name} has shape {shape}. To match log_emissions, give {wanted}.")


def _checked(
    log_emissions: ArrayLike,
    log_transitions: Any,
    log_start: ArrayLike | None,
    log_end: ArrayLike | None,
) -> tuple[Floats, Chain]:
    table = _scores("log_emissions", log_emissions)
    is_sparse = hasattr(log_transitions, "tocoo")
    moves: Any = (
        _summed(log_transitions) if is_sparse else _scores("log_transitions", log_transitions)
    )
    if table.shape == (0,) and moves.ndim:
        table = table.reshape(0, moves.shape[-1])
    if table.ndim != 2 or table.shape[1] == 0:
        raise YinmaError(
            f"log_emissions has shape {table.shape}. Give (steps, states), with at least one state."
        )
    n_steps, n_states = table.shape
    square = (n_states, n_states)
    varying = [] if is_sparse else [(max(n_steps - 1, 0), *square)]
    _require_shape("log_transitions", moves.shape, square, *varying)

    def per_state(name: str, values: ArrayLike | None) -> Floats:
        array = np.zeros(n_states) if values is None else _scores(name, values)
        _require_shape(name, array.shape, (n_states,))
        return array

    start, end = per_state("log_start", log_start), per_state("log_end", log_end)
    if is_sparse:
        weights = _scores("log_transitions.data", moves.data)
        return table, Chain.sparse(start, moves.row, moves.col, weights, end)
    return table, Chain.dense(start, moves, end)
