"""One long sequence, summed in parts that advance side by side and on every core.

Most chains forget where they began. So some steps of warm-up, as many as a few trials show to be
needed, give the alphas or the betas at any
point, and the parts between such points are independent. Each guess is then compared with what the
neighbouring part found. No later step can widen their relative difference (Birkhoff 1957), so if
they agree to rounding, so does the result. Where they differ, the exact value replaces the guess.

A thread takes one *piece* at a time, of `GROUP` parts. The cuts follow the data alone.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from yinma.arrays import Floats, Ints, aligned_array
from yinma.lattice.batching import Chunk, block_steps
from yinma.lattice.chain import Chain
from yinma.lattice.scores import Lookup, Scores
from yinma.lattice.vectorized.backward import NOT_WANTED, backward_kernel
from yinma.lattice.vectorized.forward import (
    ACCURATE,
    FAILED,
    SAFE,
    ForwardBlock,
    ForwardState,
    ones,
)
from yinma.lattice.vectorized.joins import add_crossings, agree, approaches, product
from yinma.lattice.vectorized.panels import GROUP
from yinma.threads import map_in_order

_SHORTEST = 1024
_USUAL_WARM_UP, _LONGEST_WARM_UP = 512, 8192
_SCALE_WITHOUT_TABLES, _FEWEST_PIECES = 16, 16
_MOST_PROBES = 8
#: With less work than this, in moves, the joins would cost more than the parts save.
_LEAST_WORK = 2**20
#: With more moves than this, a piece would keep Ctrl-C waiting.
_MOST_MOVES = 2**20
_NO_ALPHAS, _NO_RESCALINGS = np.empty((0, 0)), np.empty(0)


class Smoothing(NamedTuple):
    """What a caller wants of the backward pass, for each stretch of steps from `begin` to `end`."""

    #: (begin, end): the table to fill with those steps' posteriors.
    room: Callable[[int, int], Floats]
    with_moves: bool
    #: (begin, end, posteriors, expected moves): a value that adds with `+`, or None.
    summarise: Callable[[int, int, Floats, Floats | None], Any]


def add(left: Any, right: Any) -> Any:
    """The sum of two summaries, where None stands for nothing."""
    return right if left is None else left if right is None else left + right


def can_split(chain: Chain, chunk: Chunk) -> bool:
    """Whether the chunk is one long sequence, of a chain that may forget where it began."""
    if len(chunk.bounds) != 2 or chain.varies or chain.n_moves > _MOST_MOVES:
        return False
    n_steps = chunk.steps.stop - chunk.steps.start
    is_long = n_steps >= _SHORTEST and n_steps * (chain.n_moves + 64) >= _LEAST_WORK
    return is_long and chain.probabilities.may_forget


class _Piece(NamedTuple):
    """The sums over one piece. Its messages are (1, padded K) rows, each in its own scale."""

    begin: int
    end: int
    log_likelihood: float
    #: The predicted probabilities that it assumed for step `begin`, and found for step `end`.
    assumed_prediction: Floats
    found_prediction: Floats
    #: The weighted betas that it assumed for step `end`, and found for step `begin`.
    assumed_beta: Floats = _NO_ALPHAS
    found_beta: Floats = _NO_ALPHAS
    summary: Any = None


class SplitPass:
    """The forward pass over a chunk that `can_split`, and with `smoothing` the backward one too.

    It stores the alphas of only those pieces that are under way.
    """

    def __init__(
        self, chain: Chain, scores: Scores, chunk: Chunk, smoothing: Smoothing | None
    ) -> None:
        assert chain.probabilities.matrix is not None
        self._model, self._matrix = chain.probabilities, chain.probabilities.matrix
        self._transposed = self._matrix.T.copy()
        self._scores, self._steps, self._smoothing = scores, chunk.steps, smoothing
        self._has_given_up = False
        n_steps, block = (
            self._steps.stop - self._steps.start,
            block_steps(chain, 1 + (chain.width == 2)),
        )
        # Threads wait for each other's Python, of which longer pieces need less. But they miss
        # the cache, unless they keep no table.
        has_tables = smoothing is not None or not isinstance(scores, Lookup)
        scale = 1 if has_tables else _SCALE_WITHOUT_TABLES
        length = max(min(scale * block, n_steps // _FEWEST_PIECES), block, 2 * _SHORTEST)
        self._margin = min(length // 32, n_steps // 32, _USUAL_WARM_UP)
        n_probes = min(n_steps // length // 2, _MOST_PROBES)
        most = min(n_steps // 32, _LONGEST_WARM_UP)
        for probe in range(n_probes):
            step = self._steps.start + n_steps * probe // n_probes
            while 2 * self._margin <= most and not self._forgets(step, self._margin // 2):
                self._margin *= 2
        n_pieces = max(1, round(n_steps / max(length, 24 * self._margin)))
        cuts = (self._steps.start + n_steps * i // n_pieces for i in range(n_pieces + 1))
        self._spans = list(pairwise(cuts))

    def _forgets(self, begin: int, n_steps: int) -> bool:
        """Whether two unlike starts have come to agree after these steps."""
        model, (found, rows) = self._model, self._scores.likelihoods(begin, begin + n_steps)
        starts = np.ones((2, model.start.shape[1]))
        starts[0, : model.n_states : 2] = starts[1, 1 : model.n_states : 2] = 1e-3
        twice = ForwardBlock(
            0, found.table, found.log_scales, np.tile(rows, 2), _NO_ALPHAS, _NO_RESCALINGS
        )
        state = ForwardState(model, np.arange(3) * n_steps, starts=starts)
        if state.advance(twice, None, True) == FAILED:
            return True  # no warm-up would help
        predicted = product(state.normalised(), self._matrix)
        return agree(predicted[:1], predicted[1:])

    def run(self, threads: int | None) -> tuple[float, Any] | None:
        """The log-likelihood and the summaries' sum; or None, if the parts would not join."""
        pieces = map_in_order(lambda span: self._solve(*span, n_parts=GROUP), self._spans, threads)
        log_likelihood, summary, n_repairs, previous = 0.0, None, 0, None
        for number, piece in enumerate(pieces):
            joined = None if self._has_given_up else self._joined(previous, piece)
            if joined is None and not self._has_given_up:
                n_repairs += 1
                if n_repairs <= len(self._spans) // 8 + number // 4:
                    joined = self._repaired(previous, piece, *self._spans[number])
            if joined is None:
                # The loop goes on, so that no thread still writes once the caller starts afresh.
                self._has_given_up = True
                continue
            done, previous = joined
            if done is not None:
                log_likelihood += done.log_likelihood
                summary = add(summary, done.summary)
        if self._has_given_up or previous is None:
            return None
        return log_likelihood + previous.log_likelihood, add(summary, previous.summary)

    def _joined(
        self, earlier: _Piece | None, later: _Piece | None
    ) -> tuple[_Piece | None, _Piece] | None:
        """The two neighbours, if each found what the other assumed."""
        if later is None:
            return None
        if earlier is None or (
            agree(earlier.found_prediction, later.assumed_prediction)
            and self._betas_agree(later.found_beta, earlier.assumed_beta)
        ):
            return earlier, later
        return None

    def _repaired(
        self, earlier: _Piece | None, later: _Piece | None, begin: int, end: int
    ) -> tuple[_Piece | None, _Piece] | None:
        """Solve either neighbour again, undivided, from what the other found."""
        prediction = None if earlier is None else earlier.found_prediction
        if later is None or not (prediction is None or agree(prediction, later.assumed_prediction)):
            later = self._solve(begin, end, n_parts=1, prediction=prediction)
        if later is None or earlier is None or self._joined(earlier, later):
            return self._joined(earlier, later)
        again = self._solve(
            earlier.begin,
            earlier.end,
            n_parts=1,
            prediction=earlier.assumed_prediction,
            weighted_beta=later.found_beta,
        )
        # The piece before that one has already relied on what it found the first time.
        if again is None or not self._betas_agree(again.found_beta, earlier.found_beta):
            return None
        return again, later

    def _solve(
        self,
        begin: int,
        end: int,
        *,
        n_parts: int,
        prediction: Floats | None = None,
        weighted_beta: Floats | None = None,
    ) -> _Piece | None:
        """One piece, if its own parts join. What is not given of its neighbours is guessed."""
        if self._has_given_up:
            return None
        model, smoothing, n_steps = self._model, self._smoothing, end - begin
        is_first, is_last = begin == self._steps.start, end == self._steps.stop
        margin = self._margin
        before = 0 if is_first else margin
        found, rows = self._scores.likelihoods(begin - before, end + (0 if is_last else margin))
        around = ForwardBlock(0, found.table, found.log_scales, rows, _NO_ALPHAS, _NO_RESCALINGS)
        block = around._replace(rows=rows[before : before + n_steps])
        if smoothing is not None:
            alphas = aligned_array((n_steps, model.start.shape[1]), float, None)
            block = block._replace(alphas=alphas, rescalings=aligned_array((n_steps,), float, None))
        bounds = np.arange(n_parts + 1) * n_steps // n_parts

        warm = self._warm_up(around, before + bounds[:-1], margin, backward=False)
        if warm is None:
            return None
        assumed = product(warm, self._matrix)
        if is_first or prediction is not None:
            assumed[:1] = model.start if is_first else prediction
        state = ForwardState(model, bounds, starts=assumed)
        if state.advance(block, None, not (model.may_underflow or found.may_underflow)) != ACCURATE:
            return None
        last_alphas = state.normalised()
        predicted = product(last_alphas, self._matrix)
        if not agree(predicted[:-1], assumed[1:]) or predicted.min() < SAFE:
            return None
        total = float(state.log_totals.sum()) + (n_parts - is_last) * model.log_scale_of_move
        if is_last:
            ending = last_alphas[-1] @ model.end[0]
            if ending < SAFE:
                return None
            total += float(np.log(ending)) + model.log_scale_of_ends
        piece = _Piece(begin, end, total, assumed[:1], predicted[-1:])
        if smoothing is None:
            return piece

        guessed = self._warm_up(around, before + bounds[1:], margin, backward=True)
        if guessed is None:
            return None
        if weighted_beta is not None:
            guessed[-1:] = weighted_beta
        return self._smooth(piece, smoothing, block, state, last_alphas, guessed)

    def _smooth(
        self,
        piece: _Piece,
        smoothing: Smoothing,
        block: ForwardBlock,
        state: ForwardState,
        last_alphas: Floats,
        guessed: Floats,
    ) -> _Piece | None:
        """Go back through each part, from the weighted betas `guessed` for the step after it."""
        model, begin, end = self._model, piece.begin, piece.end
        betas, n_joins = product(guessed, self._transposed), len(guessed)
        if end == self._steps.stop:
            betas[-1:], n_joins = model.end, n_joins - 1
        if (last_alphas * betas).sum(axis=1).min() < SAFE:
            return None
        posteriors, moves, weighted_betas = smoothing.room(begin, end), None, NOT_WANTED
        if smoothing.with_moves:
            weighted_betas = model.room_for_weighted_betas(end - begin)
        backward_kernel(model.width)(
            *model.backward,
            None,
            betas,
            block,
            state.bounds,
            state.slots,
            posteriors,
            weighted_betas,
        )
        found = state.normalised()
        if not agree(product(found[1:], self._transposed), betas[:-1]):
            return None
        if smoothing.with_moves:
            # The kernel took each part for a whole sequence, and left out the move after it.
            add_crossings(guessed[:n_joins], betas, block.alphas, state.bounds, weighted_betas)
            moves = model.expected_moves(block.alphas, weighted_betas, None)
        summary = smoothing.summarise(begin, end, posteriors, moves)
        return piece._replace(assumed_beta=guessed[-1:], found_beta=found[:1], summary=summary)

    def _warm_up(
        self, around: ForwardBlock, cuts: Ints, n_steps: int, *, backward: bool
    ) -> Floats | None:
        """The alphas just before each cut, after `n_steps` from every state alike.

        Going `backward`, which is the same with the matrix transposed, gives the weighted betas
        just after it. At an end of the sequence the result has no meaning, and is not used.
        """
        rows = approaches(around.rows, cuts, n_steps, backward)
        bounds = np.arange(0, (len(cuts) + 1) * n_steps, n_steps)
        starts = ones(self._model.start.shape[1])
        state = ForwardState(self._model, bounds, starts=starts, transposed=backward)
        verdict = state.advance(around._replace(rows=rows), None, True)
        return None if verdict == FAILED else state.normalised()

    def _betas_agree(self, found: Floats, assumed: Floats) -> bool:
        """Whether two sets of weighted betas give the same betas a step earlier."""
        if self._smoothing is None:
            return True
        return agree(product(found, self._transposed), product(assumed, self._transposed))
