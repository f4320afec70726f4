"""Sums over all paths: likelihoods, state probabilities and expected counts."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np

from yinma.arrays import Floats, Ints, scratch_array
from yinma.lattice.batching import Chunk, batch_bounds, chunks
from yinma.lattice.chain import Chain
from yinma.lattice.decode import require_possible
from yinma.lattice.passes import check_room, forward
from yinma.lattice.scores import Scores
from yinma.lattice.small import NO_TABLE, is_small, sum_small
from yinma.lattice.splitting import Smoothing, SplitPass, add, can_split
from yinma.lattice.vectorized.shared_columns import SharedColumns
from yinma.threads import map_in_order, thread_count


@dataclass(frozen=True)
class Expectations:
    """Expected counts, which add up across batches with `+`.

    Attributes
    ----------
    log_likelihood : float
    start, end : (K,) arrays
        How many sequences begin and end in each state.
    transitions
        For a fixed chain, an array shaped like its `log_weights`. For a varying one, the sum of
        what `collect_moves` gave, or None.
    emissions
        The sum of what `collect` gave, or None if there were no steps.
    """

    log_likelihood: float
    start: Floats
    transitions: Any
    end: Floats
    emissions: Any

    def __add__(self, other: "Expectations") -> "Expectations":
        return Expectations(
            self.log_likelihood + other.log_likelihood,
            self.start + other.start,
            add(self.transitions, other.transitions),
            self.end + other.end,
            add(self.emissions, other.emissions),
        )


def log_likelihoods(
    chain: Chain, scores: Scores, offsets: Ints | None = None, *, threads: int | None = None
) -> Floats:
    """The logarithm of the sum over each sequence's paths: the forward algorithm.

    Parameters
    ----------
    chain, scores, offsets, threads
        As for `decode`.

    Returns
    -------
    (N,) array
        -inf for an impossible sequence, and 0 for an empty one.

    Examples
    --------
    >>> from yinma.lattice import Computed
    >>> chain = Chain.dense(np.zeros(2), np.zeros((2, 2)))
    >>> np.exp(log_likelihoods(chain, Computed.of(np.zeros((3, 2))))).round()
    array([8.])
    """
    if (totals := _at_once(chain, scores, offsets, threads, NO_TABLE, NO_TABLE)) is not None:
        return totals

    def score(chunk: Chunk) -> Floats:
        if (split := _in_parts(chain, scores, chunk, None, threads)) is not None:
            return np.array(split[:1])
        return forward(chain, scores, chunk, keep=False).log_likelihoods

    return np.concatenate([np.empty(0), *_each_chunk(score, chain, scores, offsets, threads)])


def filtered(chain: Chain, scores: Scores) -> Floats:
    """Each state's probability given the steps so far, for one sequence that goes on.

    Parameters
    ----------
    chain, scores
        As for `decode`. The chain's end scores are not used.

    Returns
    -------
    (T, K) array

    Raises
    ------
    ImpossibleSequenceError
        If no path reaches some step.

    Examples
    --------
    >>> from yinma.lattice import Computed
    >>> chain = Chain.dense(np.zeros(2), np.log([[0.9, 0.1], [0.1, 0.9]]))
    >>> filtered(chain, Computed.of(np.log([[1, 1], [1, 4]]))).round(2)
    array([[0.5, 0.5],
           [0.2, 0.8]])
    """
    chain, result = chain.without_end_scores, _state_table(chain, 0, scores.n_steps)
    (chunk,) = chunks(chain, batch_bounds(scores, None))
    done = forward(chain, scores, chunk, keep=True, filtering=True)
    require_possible(chain, scores, None, done.log_likelihoods)
    for begin, end in chunk.blocks:
        alphas = done.alphas(begin, end)
        np.divide(alphas, np.einsum("tk->t", alphas)[:, None], out=result[begin:end])
    return result


def posteriors(
    chain: Chain,
    scores: Scores,
    offsets: Ints | None = None,
    *,
    threads: int | None = None,
    summed_by: SharedColumns | None = None,
) -> Floats:
    """Each state's probability given the whole of its sequence: forward-backward.

    Parameters
    ----------
    chain, scores, offsets, threads
        As for `decode`.
    summed_by : SharedColumns, optional
        To get a column for each group of states, without ever holding the whole table.

    Returns
    -------
    (T, K) array
        The sequences end to end.

    Raises
    ------
    ImpossibleSequenceError
        For the first sequence that has no path.

    Examples
    --------
    >>> from yinma.lattice import Computed
    >>> chain = Chain.dense(np.zeros(2), np.log([[0.9, 0.1], [0.1, 0.9]]))
    >>> posteriors(chain, Computed.of(np.log([[1, 1], [1, 4]]))).round(2)
    array([[0.26, 0.74],
           [0.2 , 0.8 ]])
    """
    if summed_by is None:
        result = _state_table(chain, 0, scores.n_steps)
        if _at_once(chain, scores, offsets, threads, result, NO_TABLE) is not None:
            return result
        smoothing = Smoothing(lambda begin, end: result[begin:end], False, lambda *_: None)
    else:
        result = np.empty((scores.n_steps, summed_by.n_columns))

        def add_up(begin: int, end: int, block: Floats, _: object) -> None:
            result[begin:end] = summed_by.summed(block)

        smoothing = Smoothing(partial(_state_table, chain), False, add_up)
    smooth = partial(_smooth, chain, scores, offsets, smoothing, threads)
    list(_each_chunk(smooth, chain, scores, offsets, threads))
    return result


def expectations(
    chain: Chain,
    scores: Scores,
    offsets: Ints | None,
    collect: Callable[[int, int, Floats], object],
    collect_moves: Callable[[int, int, Floats], object] | None = None,
    *,
    threads: int | None = None,
    by_sequence: Floats | None = None,
) -> Expectations:
    """The E-step of Baum-Welch. Posteriors are handed out by the block, and never held whole.

    Parameters
    ----------
    chain, scores, offsets, threads
        As for `decode`.
    collect : callable
        `collect(begin, end, posteriors)` gets those steps' (end - begin, K) state probabilities,
        and gives statistics that add with `+`, or None. It may run on any thread and in any
        order. A stretch may be done again, and then only its last result counts.
    collect_moves : callable, optional
        For a varying chain, the same for the probabilities of the moves that arrive at those
        steps. They are shaped like the chain's `block(begin, end)`, and are 0 at a sequence's
        first step. Each step comes once, in blocks that need not be those of `collect`.
    by_sequence : (N,) array, optional
        To be filled with each sequence's log-likelihood.

    Returns
    -------
    Expectations

    Raises
    ------
    ImpossibleSequenceError
        For the first sequence that has no path.

    Examples
    --------
    >>> from yinma.lattice import Computed
    >>> chain = Chain.varying(np.zeros(2), lambda begin, end: np.zeros((end - begin, 2, 2)))
    >>> total = lambda begin, end, probabilities: probabilities.sum(axis=0)
    >>> counts = expectations(chain, Computed.of(np.zeros((5, 2))), None, total, total)
    >>> counts.emissions.round(2), counts.transitions.round(2).tolist()
    (array([2.5, 2.5]), [[1.0, 1.0], [1.0, 1.0]])
    """
    if is_small(chain, scores):
        n_states, weights = chain.n_states, _state_table(chain, 0, scores.n_steps)
        sums = np.empty((n_states + 2, n_states))
        if (totals := _at_once(chain, scores, offsets, threads, weights, sums)) is not None:
            if by_sequence is not None:
                by_sequence[:] = totals
            total = float(totals[0] if len(totals) == 1 else totals.sum())
            emitted = collect(0, scores.n_steps, weights)
            return Expectations(total, sums[-2], sums[:-2], sums[-1], emitted)
    zeros = np.zeros(chain.n_states)

    def count(chunk: Chunk) -> Expectations | None:
        origin, stop = chunk.steps.start, chunk.steps.stop
        firsts, lasts = chunk.first_and_last_steps()

        def summarise(begin: int, end: int, block: Floats, moves: Any) -> Expectations:
            # A chunk of several sequences is one block, so these steps are all in it or none are.
            starts = _sum_of_rows(block, firsts - begin) if begin == origin else zeros
            ends = _sum_of_rows(block, lasts - begin) if end == stop else zeros
            if chain.varies and collect_moves is not None:
                if begin == origin:
                    moves[firsts - begin] = 0
                else:  # the moves into this block's first step go with the block before
                    moves = moves[1:]
                first = begin + (begin > origin)
                moves = collect_moves(first, first + len(moves), moves) if len(moves) else None
            return Expectations(0.0, starts, moves, ends, collect(begin, end, block))

        with_moves = not chain.varies or collect_moves is not None
        smoothing = Smoothing(partial(_state_table, chain), with_moves, summarise)
        totals, found = _smooth(chain, scores, offsets, smoothing, threads, chunk)
        if by_sequence is not None:
            by_sequence[chunk.sequences] = totals
        if found is None:
            return None
        total = float(totals.sum())
        return Expectations(total, found.start, found.transitions, found.end, found.emissions)

    counts: Expectations | None = reduce(
        add, _each_chunk(count, chain, scores, offsets, threads), None
    )
    if counts is None:
        return Expectations(
            0.0, zeros, None if chain.varies else np.zeros(chain.shape), zeros, None
        )
    return counts


def _at_once(
    chain: Chain,
    scores: Scores,
    offsets: Ints | None,
    threads: int | None,
    posteriors: Floats,
    counts: Floats,
) -> Floats | None:
    """`sum_small` where it applies."""
    if not is_small(chain, scores):
        return None
    if threads is not None:
        thread_count(threads)  # which checks it
    return sum_small(chain, scores, batch_bounds(scores, offsets), posteriors, counts)


def _each_chunk(
    work: Callable[[Chunk], Any],
    chain: Chain,
    scores: Scores,
    offsets: Ints | None,
    threads: int | None,
) -> Iterator[Any]:
    return map_in_order(work, chunks(chain, batch_bounds(scores, offsets)), threads)


def _smooth(
    chain: Chain,
    scores: Scores,
    offsets: Ints | None,
    smoothing: Smoothing,
    threads: int | None,
    chunk: Chunk,
) -> tuple[Floats, Any]:
    """Both passes over one chunk: its log-likelihoods, and the sum of its blocks' summaries."""
    if (split := _in_parts(chain, scores, chunk, smoothing, threads)) is not None:
        return np.array(split[:1]), split[1]
    done, summary = forward(chain, scores, chunk, keep=True, only_for_backward=True), None
    require_possible(chain, scores, offsets, done.log_likelihoods, chunk.sequences.start)
    for begin, end in reversed(chunk.blocks):
        block = smoothing.room(begin, end)
        moves = done.backward(begin, end, block, smoothing.with_moves)
        summary = add(summary, smoothing.summarise(begin, end, block, moves))
    return done.log_likelihoods, summary


def _in_parts(
    chain: Chain, scores: Scores, chunk: Chunk, smoothing: Smoothing | None, threads: int | None
) -> tuple[float, Any] | None:
    """`SplitPass.run` where it applies, on as many threads as the chunk's share of the batch."""
    if not can_split(chain, chunk):
        return None
    share = (chunk.steps.stop - chunk.steps.start) / scores.n_steps
    return SplitPass(chain, scores, chunk, smoothing).run(math.ceil(share * thread_count(threads)))


def _state_table(chain: Chain, begin: int, end: int) -> Floats:
    check_room(chain, end - begin, n_tables=1)
    return scratch_array((end - begin, chain.n_states))


def _sum_of_rows(table: Floats, rows: Ints) -> Floats:
    taken = table.take(rows, axis=0)
    return taken[0] if len(rows) == 1 else np.einsum("tk->k", taken)  # type: ignore[no-any-return]
