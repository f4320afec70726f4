"""The likelihood of one long sequence, at the speed of a batch.

A chain in which every move is possible forgets where it began. So a few steps of warm-up give the
alphas at any point, and the parts between such points can advance side by side. Each guess is then
compared with the true end of the part before it. No later step can widen their relative difference
(Birkhoff 1957), so if they agree to rounding, so does the result. If not, the parts are given up.
"""

import numpy as np

from yinma.lattice.chain import Chain
from yinma.lattice.chunks import Chunk
from yinma.lattice.forward import SAFE, Block, forward_kernel
from yinma.lattice.panels import GROUP
from yinma.lattice.probabilities import Probabilities, probabilities
from yinma.lattice.scores import Scores
from yinma.lattice.slots import Slots
from yinma.native.arrays import Floats, Ints

_SHORTEST = 1024
_LONGEST_WARM_UP = 512
_AGREEMENT = 1 + 1e-13
_NO_ALPHAS, _NO_RESCALINGS = np.empty((0, 0)), np.empty(0)


def log_likelihood_in_parts(chain: Chain, scores: Scores, chunk: Chunk) -> float | None:
    """The chunk's one log-likelihood, or None where the ordinary pass must find it."""
    is_long = len(chunk.bounds) == 2 and chunk.bounds[1] - chunk.bounds[0] >= _SHORTEST
    if not (is_long and chain.is_matrix and (model := probabilities(chain)).forgets):
        return None
    # Like the alphas, which sum to 1, it leaves its scale to the total.
    predicted, total, may_split = model.start[None], model.log_scale_of_ends, True
    for begin, end in chunk.blocks:
        likelihoods, rows = scores.likelihoods(begin, end)
        block = Block(
            0, likelihoods.table, likelihoods.log_scales, rows, _NO_ALPHAS, _NO_RESCALINGS
        )
        found = None
        if may_split and len(rows) >= _SHORTEST:
            found = _in_parts(chain.width, model, block, predicted)
            may_split = found is not None
        found = found or _advance(chain.width, model, block, np.array([0, len(rows)]), predicted)
        if found is None:
            return None
        log_totals, alphas, predictions = found
        total += log_totals.sum() + len(log_totals) * model.log_scale_of_move
        predicted = predictions[-1:]
    ending = alphas[-1] @ model.end
    return float(total - model.log_scale_of_move + np.log(ending)) if ending >= SAFE else None


def _in_parts(
    width: int, model: Probabilities, block: Block, predicted: Floats
) -> tuple[Floats, Floats, Floats] | None:
    bounds = np.arange(GROUP + 1) * len(block.rows) // GROUP
    n_warming = min(len(block.rows) // GROUP // 8, _LONGEST_WARM_UP)
    last_steps = block.rows[(bounds[1:, None] + np.arange(-n_warming, 0)).ravel()]
    warm_up = block._replace(rows=last_steps)
    guessed = _advance(
        width, model, warm_up, np.arange(GROUP + 1) * n_warming, model.anywhere[None]
    )
    if guessed is None:
        return None
    guesses = guessed[2][:-1]
    found = _advance(width, model, block, bounds, np.concatenate([predicted, guesses]))
    if found is None:
        return None
    ratios = found[2][:-1] / guesses
    return found if ratios.max() < _AGREEMENT and ratios.min() * _AGREEMENT > 1 else None


def _advance(
    width: int, model: Probabilities, block: Block, bounds: Ints, starts: Floats
) -> tuple[Floats, Floats, Floats] | None:
    """For up to `GROUP` parts: their log-likelihoods, last alphas and next predictions."""
    slots, log_totals = Slots.empty(len(model.start)), np.zeros(len(bounds) - 1)
    if not forward_kernel(width)(
        *(model.panels, starts, model.anywhere, model.log_scale_of_move, 0.0, False),
        *(block, bounds, slots, log_totals),
    ):
        return None
    alphas = slots.carried[: len(log_totals)]
    alphas /= alphas.sum(axis=1, keepdims=True)
    predictions = np.ones(alphas.shape)  # as in the padding of the kernel's own
    n_states = len(model.transitions)
    predictions[:, :n_states] = alphas[:, :n_states] @ model.transitions
    return log_totals, alphas, predictions
