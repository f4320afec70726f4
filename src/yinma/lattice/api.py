"""The engine for callers who bring their own scores, such as a neural network's."""

import math
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from yinma import limits
from yinma.arrays import Floats, Ints
from yinma.lattice.decode import decode
from yinma.lattice.inference import expectations
from yinma.lattice.paths import Path, Paths, Ragged
from yinma.lattice.raw_scores import RawScores, has_predecessor, read_many, read_one, within
from yinma.lattice.scores import Computed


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
        Each state's probability at each step, which is the gradient in `log_emissions`. Where
        the states differ by step, it is a list of vectors.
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
    posterior: Any
    transitions: Any


def viterbi(
    log_emissions: ArrayLike | Iterable[ArrayLike],
    log_transitions: ArrayLike | Iterable[ArrayLike] | SparseMatrix,
    log_start: ArrayLike | None = None,
    log_end: ArrayLike | None = None,
) -> Path:
    """The path with the highest total score. Nothing needs to be normalised.

    The states may differ by step, as the candidate roads do in map matching. Then give a list of
    T vectors, and a list of T - 1 matrices, each with a row for every state of one step and a
    column for every state of the next.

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
    >>> viterbi([[0], [-1, -1, 0]], [[[-5, 0, -5]]]).states
    [0, 1]
    """
    raw = read_one(log_emissions, log_transitions, log_start, log_end)
    return decode(raw.chain, Computed.of(raw.table), threads=1)[0]


def forward_backward(
    log_emissions: ArrayLike | Iterable[ArrayLike],
    log_transitions: ArrayLike | Iterable[ArrayLike] | SparseMatrix,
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
    raw = read_one(log_emissions, log_transitions, log_start, log_end)
    totals, posterior, moves = _sums(raw, None, None)
    if raw.widths is None:
        return Marginals(float(totals[0]), posterior, moves)
    widths = raw.widths.tolist()
    return Marginals(
        float(totals[0]),
        [row[:width] for row, width in zip(posterior, widths, strict=True)],
        [matrix[: widths[step], : widths[step + 1]] for step, matrix in enumerate(moves)],
    )


class BatchMarginals(Ragged[Marginals]):
    """What `forward_backward_many` gives. It indexes like a list of each sequence's `Marginals`.

    The attributes are for the whole batch, and quicker than its items. T is the padded length.

    Attributes
    ----------
    log_likelihoods : (N,) array
    posteriors : (N, T, K) array
        The gradient of their sum in `log_emissions`. It is 0 in the padding.
    transitions : array or SciPy sparse array
        The gradient of their sum in `log_transitions`: (K, K), or (N, T - 1, K, K) if those vary.

    Examples
    --------
    >>> batch = forward_backward_many([np.zeros((2, 2)), np.zeros((1, 2))], np.zeros((2, 2)))
    >>> batch.posteriors.shape, batch[1].posterior
    ((2, 2, 2), array([[0.5, 0.5]]))
    """

    def __init__(self, raw: RawScores, offsets: Ints, longest: int, threads: int | None) -> None:
        self._raw, self.offsets, self._longest = raw, offsets, longest
        self.log_likelihoods, self._posterior, self._moves = _sums(raw, offsets, threads)

    @cached_property
    def posteriors(self) -> Floats:
        return _padded(self._posterior, np.diff(self.offsets), self._longest)

    @cached_property
    def transitions(self) -> Any:
        if not self._raw.chain.varies:
            return self._moves
        return _padded(self._moves, np.diff(self._move_offsets), max(self._longest - 1, 0))

    @cached_property
    def _move_offsets(self) -> Ints:
        return self.offsets - np.cumsum(np.diff(self.offsets, prepend=0) > 0)

    def _item(self, number: int, steps: slice) -> Marginals:
        if self._raw.chain.varies:
            moves = self._moves[self._move_offsets[number] : self._move_offsets[number + 1]]
        else:  # the batch's pass keeps only the sum over its sequences
            _, _, moves = _sums(self._raw._replace(table=self._raw.table[steps]), None, None)
        return Marginals(float(self.log_likelihoods[number]), self._posterior[steps], moves)

    def __repr__(self) -> str:
        return f"BatchMarginals({len(self):,} sequences, {len(self._posterior):,} steps)"


def viterbi_many(
    log_emissions: ArrayLike | Iterable[ArrayLike],
    log_transitions: ArrayLike | Iterable[ArrayLike] | SparseMatrix,
    log_start: ArrayLike | None = None,
    log_end: ArrayLike | None = None,
    *,
    lengths: ArrayLike | None = None,
    threads: int | None = None,
) -> Paths:
    """`viterbi` for a batch of sequences.

    Parameters
    ----------
    log_emissions : list of N (T, K) arrays, or padded (N, T, K) array
        With `lengths`, also one (steps, K) array that holds the sequences end to end.
    log_transitions : (K, K) array or SciPy sparse matrix
        Or to vary by step, a list of N (T - 1, K, K) arrays or a padded (N, T - 1, K, K) one.
    log_start, log_end : (K,) arrays, optional
        As for `viterbi`. The end follows each sequence's own last step.
    lengths : (N,) array of int, optional
        How many steps of each sequence are not padding. The padding is never read.
    threads : int, optional
        By default every core. It changes no result.

    Returns
    -------
    Paths
        A `Path` for each sequence, with flat `.ids`, `.offsets` and `.log_probs`.

    Raises
    ------
    YinmaError
        If the shapes do not match, or a score is NaN, masked or above 1e200.
    ImpossibleSequenceError
        For the first sequence whose paths all score -inf.

    Examples
    --------
    >>> padded = [[[0, -2], [-3, 0]], [[-1, 0], [np.nan, np.nan]]]
    >>> [path.states for path in viterbi_many(padded, np.zeros((2, 2)), lengths=[2, 1])]
    [[0, 1], [1]]
    """
    raw, offsets, _ = read_many(log_emissions, log_transitions, log_start, log_end, lengths)
    return decode(raw.chain, Computed.of(raw.table), offsets, threads=threads)


def forward_backward_many(
    log_emissions: ArrayLike | Iterable[ArrayLike],
    log_transitions: ArrayLike | Iterable[ArrayLike] | SparseMatrix,
    log_start: ArrayLike | None = None,
    log_end: ArrayLike | None = None,
    *,
    lengths: ArrayLike | None = None,
    threads: int | None = None,
) -> BatchMarginals:
    """`forward_backward` for a batch of sequences.

    Parameters
    ----------
    log_emissions : list of N (T, K) arrays, or padded (N, T, K) array
    log_transitions, log_start, log_end, lengths, threads
        As for `viterbi_many`.

    Returns
    -------
    BatchMarginals
        The `Marginals` of each sequence, with the batch's (N,) `.log_likelihoods` and their
        gradients, `.posteriors` and `.transitions`.

    Raises
    ------
    YinmaError
        If the shapes do not match, or a score is NaN, masked or above 1e200.
    ImpossibleSequenceError
        For the first sequence whose paths all score -inf.

    Examples
    --------
    >>> batch = forward_backward_many(np.zeros((2, 3, 2)), np.zeros((2, 2)), lengths=[3, 1])
    >>> np.exp(batch.log_likelihoods).round()
    array([8., 2.])
    """
    return BatchMarginals(
        *read_many(log_emissions, log_transitions, log_start, log_end, lengths), threads
    )


def _sums(raw: RawScores, offsets: Ints | None, threads: int | None) -> tuple[Floats, Floats, Any]:
    """Each sequence's log-likelihood, and the posteriors and any varying moves end to end."""
    table, chain = raw.table, raw.chain
    n_bytes = 3 * table.nbytes + 16 * chain.varies * len(table) * chain.n_moves
    limits.check_table("The posterior", n_bytes, "Work on fewer or shorter sequences.")
    posterior, totals = np.empty(table.shape), np.zeros(1 if offsets is None else len(offsets) - 1)
    by_step = np.empty((len(table) if chain.varies else 0, *chain.shape))

    def keep(begin: int, end: int, block: Floats) -> None:
        posterior[begin:end] = block

    def keep_moves(begin: int, end: int, block: Floats) -> None:
        by_step[begin:end] = block

    moves = expectations(
        chain, Computed.of(table), offsets, keep, keep_moves, threads=threads, by_sequence=totals
    ).transitions
    if chain.varies:
        moves = by_step[1:] if offsets is None else by_step[has_predecessor(offsets)]
    elif raw.entries is not None:
        counts, moves = moves, raw.entries.copy()
        moves.data = counts
    return totals, posterior, moves


def _padded(steps: Floats, lengths: Ints, longest: int) -> Floats:
    shape = len(lengths), longest, *steps.shape[1:]
    limits.check_table("The padded result", 8 * math.prod(shape), "Read each sequence's own.")
    padded = np.zeros(shape)
    padded[within(lengths, longest)] = steps
    return padded
