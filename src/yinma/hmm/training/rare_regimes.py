"""A start for a regime that lasts a short while in long data, such as a sensor that stuck once.

Clustering gives a spare state to a part of a common regime instead, and Baum-Welch stays there. So
the best fit is searched for stretches that it explains oddly: far worse or better than the rest, or
far more or less evenly. One that a state of its own would explain much better gets that state.
"""

import math
from collections.abc import Iterator
from functools import partial, reduce

import numpy as np

from yinma import lattice
from yinma.arrays import Floats, Ints
from yinma.hmm.emissions.base import Emissions, is_declared, state_log_densities, updated_by_state
from yinma.hmm.inputs.data import Data
from yinma.hmm.parts import Parts
from yinma.hmm.training.em import EMRun
from yinma.hmm.training.initialization import Initializer
from yinma.hmm.training.split_merge import merged, merging_losses, pair_to_merge, rough_inputs
from yinma.hmm.training.subsample import subsample_steps

#: In shorter data, a regime is a large enough share for the usual starts to find it.
FEWEST_STEPS = 1000
#: Stretches have this many steps, and so many times as many again, up to the longest.
_SHORTEST, _GROWTH, _LONGEST = 10, 2, 1280
_FEWEST_STRETCHES = 16
#: In interquartile ranges from the median.
_ODD = 3.0
_MOST_WEIGHED = 6
_HOME = 200
_CERTAIN = math.log(0.95)


def starts_with_rare_regime(run: EMRun, initializer: Initializer) -> Iterator[tuple[Parts, float]]:
    """Plain models in which two states are merged to free one, and what its stretch would gain."""
    data, parts = run.data, run.parts
    if not is_declared(parts.emissions):  # its guess may fail on a few equal steps
        return
    at_floor = np.flatnonzero(run.steps_at_floor < np.inf)
    moments = partial(_moments, at_floor, parts.emissions.is_countable)
    odd = sorted(_odd_stretches(data.sums_by_stretch(parts, _SHORTEST, moments)), reverse=True)
    stretches = [np.arange(begin, min(end, data.n_steps)) for _, begin, end in odd[:_MOST_WEIGHED]]
    gains = [_gain(run, initializer, data.sample(parts, steps).data) for steps in stretches]
    # Chance alone would give the best of so many stretches about this.
    least = math.log(data.n_steps) + parts.emissions.count_free() / len(parts.states)
    if not gains or max(gains) < least:
        return
    rare = stretches[int(np.argmax(gains))]
    # The sample also has each state's own best stretch, or a rare one would be forgotten.
    homes = data.sums_by_stretch(parts, _HOME, _wins).argmax(axis=0)
    at_home = np.minimum(homes[:, None] * _HOME + np.arange(_HOME), data.n_steps - 1)
    steps = np.union1d(subsample_steps(data.n_steps), np.append(rare, at_home))
    sample, is_rare = data.sample(parts, steps).data, np.isin(steps, rare)
    posteriors, losses = merging_losses(*_tables(parts, sample))
    # The losses ignore that a merged state is fitted anew, so they overrate two large, alike ones.
    each_step = losses / (posteriors.sum(axis=0)[:, None] + 1)
    for kept, freed in {frozenset(p): p for p in map(pair_to_merge, (each_step, losses))}.values():
        weights = merged(posteriors, kept, freed)
        weights[is_rare] = np.arange(len(parts.states)) == freed
        start = initializer.counted(sample, weights)
        yield start.with_emissions(_sharpened(start.emissions, run, sample, weights)), max(gains)


def _moments(at_floor: Ints, is_countable: bool, table: Floats) -> list[Floats]:
    """The powers 0 to 2 of each step's best log density; or zeros, if that cannot be bettered.

    It cannot at a missing step, which scores 0, or where a state sits on one value. Such steps
    would look the oddest of all, and hide the others.
    """
    best = np.maximum(reduce(np.maximum, table.T), -1e6)
    is_open = best < _CERTAIN if is_countable else best != 0
    for state in at_floor:
        is_open &= table[:, state] < best
    best = best * is_open
    return [is_open.astype(float), best, best * best]


def _wins(table: Floats) -> list[Floats]:
    """For each state, the steps that it explains best."""
    best = reduce(np.maximum, table.T)
    return [((own == best) & (best != 0)).astype(float) for own in table.T]


def _odd_stretches(moments: Floats) -> Iterator[tuple[float, int, int]]:
    """From sums of `_moments`: how odd each extreme stretch is, and its bounds."""
    length = _SHORTEST
    while length <= _LONGEST and len(moments) >= _FEWEST_STRETCHES:
        places = np.flatnonzero(2 * moments[:, 0] > length)
        n_seen, total, squares = moments[places].T
        means = total / n_seen
        spreads = np.log(np.maximum(squares / n_seen - means**2, 0) + 1e-9)
        for values in (means, spreads) if len(places) else ():
            for oddity, at in _extremes(values):
                yield oddity, int(places[at]) * length, (int(places[at]) + 1) * length
        moments = np.add.reduceat(moments, np.arange(0, len(moments), _GROWTH))
        length *= _GROWTH


def _extremes(values: Floats) -> Iterator[tuple[float, int]]:
    low, median, high = np.sort(values)[np.arange(1, 4) * len(values) // 4].tolist()
    for at in int(values.argmin()), int(values.argmax()):
        if (oddity := abs(values[at] - median) / (high - low + 1e-9)) > _ODD:
            yield oddity, at


def _tables(parts: Parts, sample: Data) -> tuple[Floats, Floats]:
    matrix = parts.transitions.corner(len(parts.states))
    return state_log_densities(parts.emissions, sample), matrix


def _gain(run: EMRun, initializer: Initializer, stretch: Data) -> float:
    """How much better one state of its own explains the stretch than the model does."""
    if not all(np.isfinite(own.values).any() for own in run.parts.emissions.split(stretch)):
        return 0.0
    weights = np.ones((len(stretch), 1))
    own = _sharpened(initializer.emissions(stretch, weights), run, stretch, weights)
    present = lattice.log_likelihoods(*rough_inputs(*_tables(run.parts, stretch)), threads=1)
    return float(state_log_densities(own, stretch).sum() - present[0])


def _sharpened(guess: Emissions, run: EMRun, sample: Data, weights: Floats) -> Emissions:
    """A guess is blurred on purpose, and would lose a rare regime among the common ones."""
    if run.resolution is not None:
        guess = guess.prepared(run.resolution, run.options)
    return updated_by_state(guess, sample, weights, run.options)
