"""The engine for callers who bring their own scores, such as a neural network's."""

from typing import Any, NamedTuple, Protocol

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


class SparseMatrix(Protocol):
    """A SciPy sparse array or matrix, in any format."""

    def tocoo(self, copy: bool = ...) -> Any: ...


class Marginals(NamedTuple):
    """What `forward_backward` gives.

    Attributes
    ----------
    log_likelihood : float
        The logarithm of the sum over all paths.
    posterior : (T, K) array
        Each state's probability at each step, which is the gradient in `log_emissions`.
    transitions : array or SciPy sparse array
        The expected number of each move, which is the gradient in `log_transitions`, and has
        their shape.

    Examples
    --------
    >>> forward_backward([[0, 0], [0, 0]], [[0, 0], [0, 0]]).transitions
    array([[0.25, 0.25],
           [0.25, 0.25]])
    """

    log_likelihood: float
    posterior: Floats
    transitions: Any


def viterbi(
    log_emissions: ArrayLike,
    log_transitions: ArrayLike | SparseMatrix,
    log_start: ArrayLike | None = None,
    log_end: ArrayLike | None = None,
) -> Path:
    """The path with the highest total score. Nothing needs to be normalised.

    Parameters
    ----------
    log_emissions : (T, K) array
        The score of each state at each step. Here and below, -inf is impossible.
    log_transitions : (K, K) or (T - 1, K, K) array, or (K, K) SciPy sparse matrix
        The score of each move, `[from, to]`: the same throughout, or for each pair of steps. In a
        sparse matrix the stored entries, zeros included, are the only possible moves.
    log_start, log_end : (K,) arrays, optional
        The scores of the first and the last state, which are 0 if left out.

    Returns
    -------
    Path
        Its `states` are numbers, and its `log_prob` is the total score.

    Raises
    ------
    YinmaError
        If the shapes do not match, or a score is NaN, masked or above 1e200.
    ImpossibleSequenceError
        If every path scores -inf.

    Examples
    --------
    >>> viterbi([[0, -2], [-3, 0]], [[0, -1], [-1, 0]]).states
    [0, 1]
    """
    table, chain = _checked(log_emissions, log_transitions, log_start, log_end)
    return decode(chain, Computed.of(table), threads=1)[0]


def forward_backward(
    log_emissions: ArrayLike,
    log_transitions: ArrayLike | SparseMatrix,
    log_start: ArrayLike | None = None,
    log_end: ArrayLike | None = None,
) -> Marginals:
    """The sum over all paths, and each state's and move's share in it.

    Parameters
    ----------
    log_emissions : (T, K) array
    log_transitions : (K, K) or (T - 1, K, K) array, or (K, K) SciPy sparse matrix
    log_start, log_end : (K,) arrays, optional
        All as for `viterbi`.

    Returns
    -------
    Marginals
        The `log_likelihood`, the (T, K) `posterior`, and the expected `transitions`.

    Raises
    ------
    YinmaError
        If the shapes do not match, or a score is NaN, masked or above 1e200.
    ImpossibleSequenceError
        If every path scores -inf.

    Examples
    --------
    >>> forward_backward([[0, 0]], [[0, 0], [0, 0]]).posterior
    array([[0.5, 0.5]])
    """
    table, chain = _checked(log_emissions, log_transitions, log_start, log_end)
    limits.check_table("The posterior", 3 * table.nbytes, "Work on a shorter sequence.")
    posterior = np.empty(table.shape)
    by_step = np.empty((len(table) if chain.varies else 0, *chain.shape))

    def keep(begin: int, end: int, block: Floats) -> None:
        posterior[begin:end] = block

    def keep_moves(begin: int, end: int, block: Floats) -> None:
        by_step[begin:end] = block

    counts = expectations(chain, Computed.of(table), None, keep, keep_moves)
    moves: Any = by_step[1:] if chain.varies else counts.transitions
    if chain.graph is not None:
        moves = _stored_entries(log_transitions)
        moves.data = counts.transitions
    return Marginals(counts.log_likelihood, posterior, moves)


def _stored_entries(matrix: Any) -> Any:
    """A sparse matrix in coordinate format, with each stored entry once, and its zeros kept."""
    if matrix.format == "dia":
        # SciPy would drop the zeros of this format, so convert each entry's number in its place.
        numbers = np.arange(1, matrix.data.size + 1).reshape(matrix.data.shape)
        entries = type(matrix)((numbers, matrix.offsets), matrix.shape).tocoo()
        entries.data = matrix.data.ravel()[entries.data - 1]
    else:
        entries = matrix.tocoo(copy=True)
    entries.sum_duplicates()
    return entries


def _is_masked(values: object) -> bool:
    """Whether an array, or one in a list of them, hides entries that NumPy would read as data."""
    parts = values if isinstance(values, list | tuple) else [values]
    may_hide = any(issubclass(kind, np.ma.MaskedArray) for kind in set(map(type, parts)))
    return may_hide and any(map(np.ma.is_masked, parts))


def _scores(name: str, values: Any) -> Floats:
    if _is_masked(values):
        raise YinmaError(f"{name} has masked entries. Fill them: with -inf if they are impossible.")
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
    log_transitions: ArrayLike | SparseMatrix,
    log_start: ArrayLike | None,
    log_end: ArrayLike | None,
) -> tuple[Floats, Chain]:
    table = _scores("log_emissions", log_emissions)
    is_sparse = hasattr(log_transitions, "tocoo")
    moves: Any = (
        _stored_entries(log_transitions)
        if is_sparse
        else _scores("log_transitions", log_transitions)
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
    if moves.ndim == 2:
        return table, Chain.dense(start, moves, end)

    def arriving(first: int, stop: int) -> Floats:
        block: Floats = moves[max(first - 1, 0) : stop - 1]
        return block if first else np.concatenate([np.zeros((1, *square)), block])

    return table, Chain.varying(start, arriving, end)
