"""One chunk's forward and backward passes, by the quickest method that is accurate for it."""

from typing import NamedTuple, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

from yinma.lattice import logarithmic, scaled
from yinma.lattice.chain import Chain
from yinma.lattice.chunks import Chunk
from yinma.lattice.panels import padded, to_panels
from yinma.lattice.scores import Scores, exponentiate
from yinma.native.arrays import Floats, Ints, aligned, plain

#: Stands for a table that is not wanted.
NOT_KEPT = np.empty((0, 0))


class _Probabilities(NamedTuple):
    """A chain out of logarithms. Start, transitions and end are each scaled to a maximum of 1."""

    start: Floats
    transitions: Floats
    end: Floats
    panels: Floats
    transposed: Floats
    log_scale_of_move: float
    log_scale_of_ends: float
    has_faint: bool


_prepared: WeakKeyDictionary[Chain, _Probabilities] = WeakKeyDictionary()


def _probabilities(chain: Chain) -> _Probabilities:
    if (known := _prepared.get(chain)) is not None:
        return known
    n_states, width = chain.n_states, chain.width
    start, moves, end = parts = [
        exponentiate(plain(logs, np.float64).reshape(1, -1))
        for logs in (chain.log_start[:n_states], chain.log_weights, chain.log_end[:n_states])
    ]
    transitions = moves.table.reshape(n_states, n_states)
    known = _prepared[chain] = _Probabilities(
        padded(start.table[0], width, 0.0),
        transitions,
        padded(end.table[0], width, 0.0),
        # Padding with 1 keeps the unused lanes from looking like underflow. They emit nothing.
        to_panels(transitions, width, 1.0),
        to_panels(transitions.T, width, 0.0),
        float(moves.log_scales[0]),
        float(start.log_scales[0] + end.log_scales[0]),
        any(part.has_faint for part in parts),
    )
    return known


class _Pass:
    """Steps count from the chunk's first. `alphas` is (steps, K), or `NOT_KEPT`."""

    def __init__(self, chain: Chain, scores: Scores, chunk: Chunk, alphas: Floats) -> None:
        self.chain, self.scores, self.alphas = chain, scores, alphas
        self.origin = chunk.steps.start
        self.bounds: Ints = chunk.bounds - self.origin
        self.blocks = [(begin - self.origin, end - self.origin) for begin, end in chunk.blocks]
        self.log_likelihoods = np.zeros(len(self.bounds) - 1)


class ScaledPass(_Pass):
    def forward(self) -> bool:
        """Fill `alphas` and `log_likelihoods`, and say whether they can be trusted."""
        self._model = model = _probabilities(self.chain)
        rows = aligned((2, scaled.N_SLOTS, len(model.start)), float)
        places = np.empty((2, scaled.N_SLOTS), np.int64)
        self._slots = scaled.Slots(rows[0], rows[1], places[0], places[1])
        self._rescalings = np.empty(len(self.alphas))
        self._tables: dict[int, tuple[Floats, Ints]] = {}
        has_faint = model.has_faint
        for begin, end in self.blocks:
            likelihoods, steps = self.scores.likelihoods(self.origin + begin, self.origin + end)
            has_faint |= likelihoods.has_faint
            if len(self.alphas):
                self._tables[begin] = likelihoods.table, steps
            if not scaled.forward_kernel(self.chain.width)(
                *(model.panels, model.start, model.end, not has_faint),
                *(likelihoods.table, likelihoods.log_scales, steps, begin, self.bounds),
                *(self._slots, self.alphas[begin:end], self._rescalings[begin:end]),
                self.log_likelihoods,
            ):
                return False
        n_moves = self.bounds[1:] - self.bounds[:-1] - 1
        log_scales = n_moves * model.log_scale_of_move + model.log_scale_of_ends
        self.log_likelihoods += np.where(n_moves < 0, 0.0, log_scales)
        return True

    def normalise(self) -> None:
        """Turn `alphas` into filtered probabilities."""
        self.alphas /= np.einsum("tk->t", self.alphas)[:, None]

    def start_counting(self) -> Floats:
        return np.zeros(self.chain.log_weights.shape)

    def backward(self, begin: int, end: int, posteriors: Floats, counts: Floats) -> None:
        """One block, last first: its `posteriors`, and unless `NOT_KEPT` its moves' `counts`."""
        model, width, alphas = self._model, self.chain.width, self.alphas[begin:end]
        onward = np.empty((len(model.panels) if len(counts) else 0, end - begin, width))
        scaled.backward_kernel(width)(
            *(model.transposed, model.end, *self._tables.pop(begin), begin, self.bounds),
            *(self._slots, alphas, self._rescalings[begin:end], posteriors, onward),
        )
        if len(counts):
            sums = np.empty((len(counts), len(model.start)))
            scaled.pair_kernel(width)(alphas, onward, sums)
            counts += sums[:, : len(counts)]

    def expected_moves(self, counts: Floats) -> Floats:
        return counts * self._model.transitions


class LogarithmicPass(_Pass):
    def forward(self) -> bool:
        chain = self.chain
        self._recent = np.empty((2, chain.n_states))
        for begin, end in self.blocks:
            table, rows = self.scores.block(self.origin + begin, self.origin + end)
            logarithmic.forward(
                *(chain.edges, chain.log_start, chain.log_end, table, rows, begin, self.bounds),
                *(self._recent, self.alphas[begin:end], self.log_likelihoods),
            )
        return True

    def normalise(self) -> None:
        with np.errstate(under="ignore"):
            np.exp(self.alphas, out=self.alphas)
            self.alphas /= self.alphas.sum(axis=1, keepdims=True)

    def start_counting(self) -> Floats:
        return np.zeros(self.chain.edges.log_weights.shape)

    def backward(self, begin: int, end: int, posteriors: Floats, counts: Floats) -> None:
        chain = self.chain
        logarithmic.backward(
            *(chain.edges, chain.log_end, begin, self.bounds, self._recent),
            *(np.empty(chain.n_states), self.alphas[begin:end], posteriors, counts),
        )

    def expected_moves(self, counts: Floats) -> Floats:
        return self.chain.like_weights(counts)


Pass: TypeAlias = ScaledPass | LogarithmicPass


def forward(chain: Chain, scores: Scores, chunk: Chunk, alphas: Floats) -> Pass:
    """A finished forward pass, ready to go backward."""
    if chain.is_matrix and (quick := ScaledPass(chain, scores, chunk, alphas)).forward():
        return quick
    sure = LogarithmicPass(chain, scores, chunk, alphas)
    sure.forward()
    return sure
