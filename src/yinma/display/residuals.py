"""Pseudo-residuals in order, against normal quantiles, and by their autocorrelation."""

import math
from collections.abc import Sequence

import numpy as np

from yinma.arrays import Floats, Ints
from yinma.display.axes import Panel, Scale, grid
from yinma.display.canvas import Picture
from yinma.display.shapes import ACCENT, BLUE, FAINT, RULE, tint

_HEIGHT = 170j
_BAND = tint(RULE, 0.6)
_MOST_LAGS = 20
#: Residuals beyond this are drawn on the frame, so that one of them cannot flatten the others.
_REACH = 6


def draw_residuals(
    columns: Sequence[tuple[str, Floats]], offsets: Ints, notes: list[str]
) -> Picture:
    """A row for each title and its (T,) residuals, of sequences with these bounds."""
    rows = []
    for title, residuals in columns:
        clipped = np.clip(residuals, -_REACH, _REACH)
        reach = min(max(3.2, 1.08 * np.nanmax(np.abs(clipped))), _REACH)
        scale = Scale.between(-reach, reach)
        rows.append(
            [
                _in_order(title, clipped, offsets, scale),
                _against_normal(clipped, scale),
                _autocorrelations(clipped, offsets),
            ]
        )
    if n_far := sum(int((np.abs(residuals) > _REACH).sum()) for _, residuals in columns):
        notes = [
            *notes,
            f"Residuals beyond ±{_REACH}, of which there are {n_far:,}, lie on the frame.",
        ]
    first = "Under the right model, residuals are independent and standard normal. Grey holds 95%."
    return grid("Pseudo-residuals", rows, [], [first, *notes])


def _dots(panel: Panel, xs: Floats, residuals: Floats) -> None:
    is_far = np.abs(residuals) == _REACH
    is_near = ~is_far & ~np.isnan(residuals)
    panel.dots(xs[is_near], residuals[is_near], BLUE, 1.8 if len(xs) < 2000 else 1.2)
    panel.dots(xs[is_far], residuals[is_far], ACCENT, 3)


def _in_order(title: str, residuals: Floats, offsets: Ints, scale: Scale) -> Panel:
    n_steps = len(residuals)
    axis = Scale.between(-0.5, n_steps - 0.5, whole=True)
    panel = Panel(f"{title}: residuals by step", 400 + _HEIGHT, axis, scale)
    panel.band([-1, n_steps], -1.96, 1.96, _BAND)
    for bound in offsets[1:-1] if len(offsets) <= 40 else ():
        panel.line([bound - 0.5] * 2, [scale.low, scale.high], FAINT, 0.8)
    _dots(panel, np.arange(float(n_steps)), residuals)
    return panel


def _against_normal(residuals: Floats, scale: Scale) -> Panel:
    from scipy.special import betaincinv, ndtri

    ordered = np.sort(residuals[~np.isnan(residuals)])
    n = len(ordered)
    expected = ndtri((np.arange(n) + 0.5) / n)
    reach = max(3.2, 1.08 * expected[-1])
    panel = Panel("against normal quantiles", 190 + _HEIGHT, Scale.between(-reach, reach), scale)
    # The i-th least of n uniform numbers has a beta distribution.
    ranks = np.unique(np.searchsorted(expected, np.linspace(expected[0], expected[-1], 60)))
    lows, highs = (ndtri(betaincinv(ranks + 1, n - ranks, q)) for q in (0.025, 0.975))
    panel.band(expected[ranks], lows, highs, _BAND)
    diagonal = np.array([-1, 1]) * min(reach, scale.high)
    panel.line(diagonal, diagonal, FAINT, 1)
    _dots(panel, expected, ordered)
    return panel


def _autocorrelations(residuals: Floats, offsets: Ints) -> Panel:
    """Over pairs of steps that are observed, and in one sequence."""
    n_seen = int((~np.isnan(residuals)).sum())
    centred = np.nan_to_num(residuals - np.nanmean(residuals))
    owners = np.arange(len(offsets) - 1).repeat(np.diff(offsets))
    lags = np.arange(1, max(1, min(_MOST_LAGS, n_seen // 4)) + 1)
    sums = [(centred[lag:] * centred[:-lag]) @ (owners[lag:] == owners[:-lag]) for lag in lags]
    correlations, limit = np.array(sums) / (centred @ centred or 1), 1.96 / math.sqrt(n_seen)
    reach = max(2 * limit, 1.1 * np.abs(correlations).max())
    axis = Scale.between(0.2, len(lags) + 0.8, whole=True)
    panel = Panel("autocorrelation by lag", 190 + _HEIGHT, axis, Scale.between(-reach, reach))
    panel.band([axis.low, axis.high], -limit, limit, _BAND)
    panel.line([axis.low, axis.high], 0, FAINT, 1)
    panel.bars(lags - 0.25, lags + 0.25, correlations, BLUE, "none")
    return panel
