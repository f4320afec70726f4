"""The table of scores that `cut` decodes, for other readings, the trellis and confidences."""

from itertools import pairwise

import numpy as np

from yinma import lattice
from yinma.arrays import Array, Floats, Ints, offsets_of
from yinma.labeling.lattice import Lattice
from yinma.limits import check_table
from yinma.segmenter.predict import CompiledSegmenter, find_words
from yinma.segmenter.weights import N_STATES, STATES, B, E, M, S


def lattice_of(model: CompiledSegmenter, codes: Array) -> tuple[Lattice, Ints]:
    """A text's lattice, and the bounds of its words.

    The scores are whole numbers, whose sums are exact, so that ties fall as they do in `cut`.
    """
    check_table(f"The scores of {len(codes):,} characters", 32 * len(codes), "Give a shorter text.")
    scores = np.empty((len(codes), N_STATES))
    bounds, _ = find_words(model, codes, np.array([0, len(codes)]), scores.ravel())
    unit = float(model.tables.weights.unit[0])
    return Lattice(model.tables.chain, scores, STATES, np.arange(N_STATES), unit=unit), bounds


def words_on_path(text: str, states: Ints) -> list[str]:
    """The words that a path of states spells."""
    ends = (np.flatnonzero(states >= E) + 1).tolist()
    return [text[start:end] for start, end in pairwise([0, *ends])]


def states_of(begins_word: Array) -> Array:
    """The (T,) states, from whether a word begins at each of T + 1 places."""
    begins = begins_word.astype(np.intp)
    states: Array = np.array([[M, E], [B, S]], np.uint8)[begins[:-1], begins[1:]]
    return states


def word_probabilities(tempered: Lattice, bounds: Ints) -> Floats:
    """The probability that each word is one, with both its ends, summed over all paths.

    Given the text, the states are a Markov chain backwards too. So it is the posterior of the
    word's last state, times that of each earlier state given the next.
    """
    steps = np.arange(bounds[-1])
    states = states_of(np.isin(np.arange(bounds[-1] + 1), bounds))
    filtered = lattice.filtered(tempered.chain, lattice.Computed.of(tempered.scores))
    factors = tempered.posterior()[steps, states]
    inner = np.flatnonzero(states < E)
    # Only B and M lead on within a word. The floor spares a state that underflowed a 0 / 0.
    onward = np.log(filtered[inner, :E] + np.finfo(float).tiny)
    onward += tempered.chain.log_weights.T[states[inner + 1], :E]
    factors[inner] = np.exp(onward[np.arange(len(inner)), states[inner]] - np.logaddexp(*onward.T))
    probabilities: Floats = np.multiply.reduceat(factors, bounds[:-1])
    return probabilities


def forced_words(problem: Lattice, bounds: Ints) -> Array:
    """Whether rules, or a user's words, decide each word's ends and all that lies between."""
    is_open = np.isfinite(problem.scores[:, [B, M]]).all(axis=1)
    n_open = offsets_of(np.append(is_open, False))
    forced: Array = n_open[bounds[1:] + 1] == n_open[bounds[:-1]]
    return forced
