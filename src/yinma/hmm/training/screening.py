"""A look at the measurements before a fit: how finely they are recorded, and which are wild.

A value is wild if a gap parts it from the rest that the rest's own tail cannot explain. The tail's
weight is Hill's (1975) estimate, from the values just inside the gap, so heavy tails lose nothing.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from yinma.arrays import Array, Floats, Ints
from yinma.checks import short_repr
from yinma.hmm.emissions.base import Emissions, Family
from yinma.hmm.inputs.data import Data
from yinma.hmm.training.dataset import Dataset, Encoder, Sample
from yinma.hmm.training.support import FEWEST, LARGE_SHARE, LASTING, PLENTY, is_real_state

OUTLIER_CHOICES = ("missing", "keep")

_SAMPLE_STEPS = 2000
#: A value this many times further from the median than the next may be wild; and surely is.
_LEAST_GAP, _SURE_GAP = 5, 5000
#: How many values inside a gap tell the tail's weight, and the chance that a sound tail fails.
_TAIL_STEPS, _FALSE_ALARM = 40, 1e-4
_MOST_EXTREMES = PLENTY + _TAIL_STEPS + 1
#: Up to this many far steps are no state, whatever the model.
_MOST_LONE = 2


class Screening(NamedTuple):
    """`sample` holds `steps`: an even spread of the data, and their extremes.

    `lone` marks the wild ones. `doubtful` marks scattered far steps that are too few to be a state
    for certain. `resolution` is (D,): the step in which each column is recorded.
    """

    steps: Ints
    sample: Sample
    lone: Array
    doubtful: Array
    resolution: Floats


def screen(data: Dataset, encoder: Encoder, n_states: int) -> Screening | None:
    """None if no column has a family with light tails, or with a floor to its variance."""
    emissions = encoder if isinstance(encoder, Family) else encoder.emissions
    kinds = [each.kind if isinstance(each, Family) else each for each in emissions.by_column()]
    measured = [kind.has_light_tails or kind.has_variance_floor for kind in kinds]
    if not any(measured):
        return None
    steps = _even_steps(data.n_steps)
    sample = data.sample(encoder, steps)
    widths = [math.prod(own.values.shape[1:]) for own in emissions.split(sample.data[:1])]
    watched = np.repeat([kind.has_light_tails for kind in kinds], widths)

    ordered = np.sort(sample.data.values, axis=0)
    n_seen = len(ordered) - np.isnan(ordered).sum(axis=0)
    most_far = min(PLENTY, max(FEWEST, int(LARGE_SHARE * data.n_steps)))
    inner = np.minimum(most_far, n_seen // 2)
    ranks = np.array([inner, n_seen // 2, n_seen - 1 - inner])
    low, medians, high = ordered[ranks.clip(0, len(ordered) - 1), np.arange(len(n_seen))]
    ranges = np.array([answer for _, answer in data.apply(encoder, _ranges)])
    reach = np.array(
        [medians - np.fmin.reduce(ranges[:, 0]), np.fmax.reduce(ranges[:, 1]) - medians]
    )
    has_gap = reach >= _LEAST_GAP * np.array([medians - low, high - medians])
    suspects = np.flatnonzero(watched & (has_gap & (reach > 0)).any(axis=0))
    if len(suspects) and len(steps) < data.n_steps:
        steps = np.union1d(steps, _extreme_steps(data, encoder, suspects, medians))
        sample = data.sample(encoder, steps)

    values = sample.data.values
    lone, doubtful = np.zeros((2, len(steps)), bool)
    for column in suspects:
        offsets = values[:, column] - medians[column]
        for group in _stray_groups(offsets, steps, most_far, data.n_steps):
            (lone if len(group) <= _MOST_LONE else doubtful)[group] = True
    if len(suspects) and emissions.covariate_names:
        is_explained = _has_far_covariate(emissions, sample.data)
        lone, doubtful = lone & ~is_explained, doubtful & ~is_explained
    resolution = _resolutions(values[~lone], np.repeat(measured, widths), n_states)
    return Screening(steps, sample, lone, doubtful & ~lone, resolution)


def _has_far_covariate(emissions: Emissions | Family, data: Data) -> Array:
    """The steps at which a far value may be the work of a covariate, such as an event's dummy."""
    is_far = np.zeros(len(data), bool)
    families: Sequence[Emissions | Family] = emissions.by_column()
    for family, own in zip(families, emissions.split(data), strict=True):
        if own.inputs is not None:
            covariates = own.inputs[:, : len(family.covariate_names)]
            distances = np.abs(covariates - np.median(covariates, axis=0))
            usual = np.quantile(distances, 1 - LARGE_SHARE, axis=0)
            is_far |= (distances > _LEAST_GAP * usual).any(axis=1)
    return is_far


def outlier_warning(positions: Sequence[tuple[int, int]]) -> str:
    return (
        f"Wild values count as missing at {len(positions):,} of the steps, which as (sequence, "
        f"step) are {short_repr(list(positions))}. They lie far beyond all others, and are too few "
        'to be a state. To fit them too, give outliers="keep".'
    )


def _even_steps(n_steps: int) -> Ints:
    """All steps, or one from each of many equal stretches, at places that follow no cycle."""
    if n_steps <= _SAMPLE_STEPS:
        return np.arange(n_steps)
    numbers = np.arange(_SAMPLE_STEPS)
    return numbers * n_steps // _SAMPLE_STEPS + numbers * 7919 % (n_steps // _SAMPLE_STEPS)


def _ranges(values: Floats) -> Floats:
    """(2, D): each column's least and greatest value."""
    n_columns, n_whole = values.shape[1], len(values) // 64 * 64
    if n_columns > 1 and n_whole and values.flags.c_contiguous:  # NumPy is slow along short rows
        wide = values[:n_whole].reshape(-1, 64 * n_columns)
        ends = [each.reduce(wide).reshape(-1, n_columns) for each in (np.fmin, np.fmax)]
        values = np.vstack([*ends, values[n_whole:]])
    return np.array([np.fmin.reduce(values), np.fmax.reduce(values)])


def _furthest(distances: Floats) -> Ints:
    """The places of the greatest distances above 0, greatest first, and earliest among equals."""
    places = np.flatnonzero(distances > 0)
    if len(places) > _MOST_EXTREMES:
        own = distances[places]
        places = places[own >= np.partition(own, -_MOST_EXTREMES)[-_MOST_EXTREMES]]
    return places[np.argsort(-distances[places], kind="stable")[:_MOST_EXTREMES]]


def _tails(columns: Ints, medians: Floats, values: Floats) -> list[tuple[Ints, Floats]]:
    """For each side of each column, its furthest steps and their distances."""
    sides = (side * (values[:, at] - medians[at]) for at in columns for side in (-1, 1))
    return [(steps := _furthest(distances), distances[steps]) for distances in sides]


def _extreme_steps(data: Dataset, encoder: Encoder, columns: Ints, medians: Floats) -> Ints:
    firsts, answers = zip(*data.apply(encoder, partial(_tails, columns, medians)), strict=True)
    chosen = []
    for tail in zip(*answers, strict=True):
        steps = np.concatenate([first + own for first, (own, _) in zip(firsts, tail, strict=True)])
        chosen.append(steps[_furthest(np.concatenate([distances for _, distances in tail]))])
    return np.concatenate(chosen)


def _stray_groups(offsets: Floats, steps: Ints, most_far: int, n_all: int) -> Iterator[Ints]:
    """The groups of far values in one column that are no real state."""
    groups = [group for side in (-1, 1) for group in _far_groups(side * offsets, most_far)]
    far, distances = np.concatenate([np.empty(0, np.int64), *groups]), np.abs(offsets)
    for group in groups:
        # A stormy spell throws steps to both sides and to many distances, and is still one spell.
        company = steps[far[distances[far] > distances[group].min() / 100]]
        stay = np.median((np.abs(steps[group, None] - company) <= LASTING).sum(axis=1))
        on_one_value = len(group) > 1 and not np.ptp(offsets[group])
        if not is_real_state(len(group), float(stay), n_all, on_one_value=on_one_value):
            yield group


def _far_groups(offsets: Floats, most_far: int) -> Iterator[Ints]:
    """The groups above the median that lie beyond a gap."""
    places = _furthest(offsets)
    if len(places) <= _TAIL_STEPS:  # as above a ceiling: the other side must show the tail
        places = _furthest(np.abs(offsets))
    distances = np.abs(offsets[places])
    # A broad regime on the other side can reach across the median, past a narrow one.
    other_tail = -offsets[_furthest(-offsets)[:_TAIL_STEPS]]
    least = 10 * len(other_tail) * np.median(-np.diff(other_tail)) if len(other_tail) > 8 else 0

    spacings = -np.diff(np.log(distances))
    cuts = []
    for gap in np.flatnonzero(spacings[:most_far] >= math.log(_LEAST_GAP))[::-1]:
        inside = spacings[gap + 1 :]
        n = min(_TAIL_STEPS, len(inside) // 3)
        if n < 2 or distances[gap] < least:
            continue
        tail_weight = inside[:n] @ np.arange(1, n + 1) / n
        if spacings[gap] > min(
            tail_weight * n * (_FALSE_ALARM ** (-1 / n) - 1), math.log(_SURE_GAP)
        ):
            cuts.append(gap + 1)
            spacings[gap] = 0  # so that it does not pass for a heavy tail at the next gap
    for group in np.split(places, cuts[::-1])[:-1]:
        if (offsets[group] > 0).any():
            yield group[offsets[group] > 0]


def _resolutions(values: Floats, watched: Array, n_states: int) -> Floats:
    """(D,): the spacing of each column's values where they lie closest together."""
    resolutions, most_distinct = np.full(len(watched), np.nan), 0
    for column in np.flatnonzero(watched):
        ordered = np.sort(values[:, column])
        # Sums such as 0.1 + 0.2 miss their grid by a rounding error. NaN fails the test too.
        is_new = np.diff(ordered) > 1e-14 * np.abs(ordered[1:])
        distinct = np.append(ordered[:1], ordered[1:][is_new])
        most_distinct = max(most_distinct, len(distinct))
        if len(distinct) > 1:
            # Among many values, a few may lie close by chance.
            span = min(max(len(distinct) // 16, 1), 8)
            resolutions[column] = (distinct[span:] - distinct[:-span]).min() / span
    is_known = ~np.isnan(resolutions)
    if not is_known.all():  # a constant column is taken to be like the others
        resolutions[~is_known] = np.median(resolutions[is_known]) if is_known.any() else 1.0
    if most_distinct <= n_states:
        rows = values[~np.isnan(values).any(axis=1)]
        if len(np.unique(rows, axis=0)) <= n_states:  # exact levels, and not rounded values
            resolutions /= 1000
    return resolutions
