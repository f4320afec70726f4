"""The pictures by which a fit is judged, as the plain arrays and names that `display` draws."""

from collections.abc import Callable, Hashable, Iterator
from typing import Any

import numpy as np

from yinma import lattice
from yinma.arrays import Floats
from yinma.checks import short_repr
from yinma.display import heat_map as heat
from yinma.display.axes import Scale
from yinma.display.canvas import Picture
from yinma.display.densities import Histogram, draw_densities
from yinma.display.format import label, share
from yinma.display.residuals import draw_residuals
from yinma.display.timeline import MOST_PANELS
from yinma.display.transition_curves import draw_transition_curves
from yinma.errors import YinmaError
from yinma.hmm import predictive
from yinma.hmm.emissions.base import Emissions
from yinma.hmm.emissions.categorical import Categorical
from yinma.hmm.emissions.marginals import Mixture
from yinma.hmm.emissions.multinomial import Multinomial
from yinma.hmm.emissions.zero_mass import ZeroMassFamily
from yinma.hmm.inputs.covariates import read_covariates
from yinma.hmm.inputs.data import Data
from yinma.hmm.inputs.observations import Batch
from yinma.hmm.parts import Parts
from yinma.hmm.summary import column_titles
from yinma.hmm.transitions.logistic import Logistic

#: Gives the lower and upper (G, K, K) bounds, given (G, n) covariates and the transitions there.
Band = Callable[[Floats, Floats], tuple[Floats, Floats]]

_MOST_BARS, _MOST_SYMBOLS, _CURVE_POINTS = 60, 10, 200
#: Where each step has a distribution of its own, so many of them are averaged.
_MOST_STEPS = 1000


def _left_out(n_shown: int, n_columns: int) -> list[str]:
    return [f"Showing the first {n_shown} of {n_columns:,} columns."] if n_shown < n_columns else []


def _nothing_to_plot() -> YinmaError:
    return YinmaError(
        "obs holds no observed value", "Give at least one. Zeros that have a mass are not drawn."
    )


def densities(parts: Parts, obs: object, batch: Batch) -> Picture:
    """Each column's histogram, under the states' densities weighted by their posteriors."""
    encoded, emissions = parts.encode(batch), parts.emissions
    weights = lattice.posteriors(*parts.engine_inputs(encoded), encoded.offsets)
    weights = weights if parts.expansion is None else parts.expansion.by_context(weights)
    families, pieces = emissions.by_column(), emissions.split(encoded.data)
    columns = list(
        zip(column_titles(parts, obs, batch.columns), predictive.columns_of(emissions), strict=True)
    )
    histograms, notes = list[Histogram](), _left_out(MOST_PANELS, len(columns))
    for title, (number, place) in columns[:MOST_PANELS]:
        family, data = families[number], pieces[number]
        own = predictive.summed_into(family.n_contexts, weights)
        if isinstance(family, Categorical):
            histograms += _of_symbols(title, family, data, own, notes)
        else:
            histograms += _of_numbers(title, family, place, data, own, notes)
    if not histograms:
        raise _nothing_to_plot()
    return draw_densities(histograms, parts.states.names, notes)


def _of_symbols(
    title: str, family: Categorical, data: Data, weights: Floats, notes: list[str]
) -> Iterator[Histogram]:
    n_symbols = len(family.symbols)
    if not (seen := data.values != n_symbols).any():
        return
    shares = np.bincount(data.values[seen], minlength=n_symbols)[:n_symbols] / seen.sum()
    shown = np.sort(np.argsort(-shares, kind="stable")[:_MOST_SYMBOLS])
    if len(shown) < n_symbols:
        notes.append(f"{title}: showing the {len(shown)} commonest of {n_symbols:,} symbols.")
    ticks = [(at, label(family.symbols[each], 56 // len(shown))) for at, each in enumerate(shown)]
    bounds = np.linspace(-0.5, len(shown) - 0.5, len(shown) + 1)
    expected = family.probabilities.T[shown] * weights[seen].mean(axis=0)
    axis = Scale(bounds[0], bounds[-1], ticks)
    yield Histogram(title, axis, bounds, shares[shown], bounds[1:] - 0.5, expected, True)


def _of_numbers(
    title: str, family: Emissions, place: int, data: Data, weights: Floats, notes: list[str]
) -> Iterator[Histogram]:
    steps = np.flatnonzero(~np.isnan(data.values[:, place]))
    if not len(steps):
        return
    values, shares = data.values[steps, place], weights[steps].mean(axis=0)
    if family.n_inputs or isinstance(family, Multinomial):
        steps = steps[:: 1 + len(steps) // _MOST_STEPS]
        weights = weights[steps] * shares / np.maximum(weights[steps].sum(axis=0), 1e-300)
    else:
        weights = shares[None]
    marginal = family.marginals_at(data[steps[: len(weights)]])[place]
    owners = np.arange(family.n_contexts) * family.n_states // family.n_contexts
    states = [Mixture(weights * (owners == state), marginal) for state in range(family.n_states)]
    whole, n_values = Mixture(weights, marginal), len(values)

    if whole.zero_mass is not None:
        found, expected = share(float(np.mean(values == 0))), share(float(whole.zero_mass.sum()))
        notes.append(
            f"{title}: zeros are not drawn. Their share is {found}; the model's {expected}."
        )
        if not len(values := values[values > 0]):
            return
    values = (values + np.pi) % (2 * np.pi) - np.pi if whole.is_circular else values
    in_logs = isinstance(family, ZeroMassFamily) and _is_very_skewed(values)
    values = np.log10(values) if in_logs else values
    bounds = _bar_bounds(values, whole)
    if isinstance(family, ZeroMassFamily) and not in_logs:
        bounds[0] = max(bounds[0], 0)
    counts = np.histogram(values, bounds)[0]
    if n_beyond := len(values) - counts.sum():
        notes.append(f"{title}: the axis leaves out the {n_beyond:,} furthest of the values.")
    # Differences of the cdf treat masses, counts and unbounded densities alike.
    cuts = bounds if whole.is_discrete else np.linspace(bounds[0], bounds[-1], _CURVE_POINTS + 1)
    below = np.column_stack([each.total_below(10**cuts if in_logs else cuts) for each in states])
    axis = Scale.between(bounds[0], bounds[-1], 5, whole=whole.is_discrete or in_logs)
    if in_logs:
        axis = axis._replace(ticks=[(power, f"{10**power:g}") for power, _ in axis.ticks])
    yield Histogram(
        f"{title}, on a logarithmic axis" if in_logs else title,
        axis,
        bounds,
        counts / n_values / np.diff(bounds),
        (cuts[1:] + cuts[:-1]) / 2,
        np.diff(below, axis=0) / np.diff(cuts)[:, None],
        whole.is_discrete,
    )


def _is_very_skewed(amounts: Floats) -> bool:
    """Whether most would crowd into the first bars, though they are recorded finely enough."""
    least, median, high = np.quantile(amounts, [0, 0.5, 0.98])
    return bool(high > 10 * median > 200 * least)


def _bar_bounds(values: Floats, mixture: Mixture) -> Floats:
    """Over the values, but for a long thin tail. A bar holds a whole number of recorded values."""
    n_bars = int(np.clip(1.5 * np.sqrt(len(values)), 8, _MOST_BARS))
    if mixture.is_circular:
        return np.linspace(-np.pi, np.pi, n_bars // 2 + 1)
    least, low, high, most = np.quantile(values, [0, 0.02, 0.98, 1])
    reach = (high - low) / 3 or np.inf
    low, high = max(least, low - reach), min(most, high + reach)
    shown = np.unique(values[(values >= low) & (values <= high)])
    low, high = shown[[0, -1]] if len(shown) else (low, high)
    unit = 1 if mixture.is_discrete else np.diff(shown).min(initial=high - low) or abs(high) or 1
    if high - low > 1000 * unit and not mixture.is_discrete:
        return np.linspace(low, high, n_bars + 1)
    n_units = round((high - low) / unit) + 1
    each = -(-n_units // (40 if mixture.is_discrete else n_bars))
    return np.asarray(low + unit * (each * np.arange(-(-n_units // each) + 1) - 0.5))


def residuals(parts: Parts, obs: object, batch: Batch) -> Picture:
    """The pseudo-residuals of the first columns that have any."""
    table = predictive.residuals(parts, batch._replace(rows=None), np.random.default_rng(0))
    titles = column_titles(parts, obs, batch.columns)
    pairs = zip(titles, table.reshape(len(table), len(titles)).T, strict=True)
    columns = [(title, own) for title, own in pairs if not np.isnan(own).all()]
    if not columns:
        raise _nothing_to_plot()
    notes = _left_out(MOST_PANELS, len(columns))
    if any(family.is_countable for family in parts.emissions.by_column()):
        notes.append("The residual of a count is drawn at random from the range that it covers.")
    return draw_residuals(columns[:MOST_PANELS], batch.bounds, notes)


def transitions(
    parts: Parts, table: Any, covariate: Hashable, band: Band | None = None, level: float = 0
) -> Picture:
    """The moves over the range of one covariate in `table`, with the others at their means."""
    moves, labels = parts.transitions, parts.transitions.covariate_names
    if not isinstance(moves, Logistic):
        raise YinmaError("the transitions depend on no covariate", "See them with diagram().")
    if covariate is None and len(labels) == 1:
        covariate = labels[0]
    if covariate not in labels:
        remedy = f"Give one of {short_repr(list(labels))}."
        raise YinmaError(f"covariate is {short_repr(covariate)}", remedy)
    inputs, column = read_covariates(table, labels).inputs(labels), labels.index(covariate)
    if not len(inputs) or not np.ptp(observed := inputs[:, column]):
        raise YinmaError(f"{short_repr(covariate)} does not vary", "Give a range of its values.")
    places = np.tile(inputs.mean(axis=0), (_CURVE_POINTS // 2, 1))
    places[:, column] = np.linspace(observed.min(), observed.max(), len(places))
    notes = [f"The probability of each move against {label(covariate)}. Ticks mark its values."]
    if band is not None:
        notes.append(f"The bands are pointwise {100 * level:g}% confidence intervals.")
    if len(labels) > 1:
        notes.append("The other covariates are at their means.")
    if parts.durations is not None:
        notes.append("The moves are those at the end of a stay.")
    names, curves = parts.states.names, moves.matrices_at(places)
    bounds = None if band is None else band(places, curves)
    return draw_transition_curves(names, places[:, column], curves, bounds, observed, notes)


def heat_map(parts: Parts) -> Picture:
    """Each state's mean in each column, and its probability of each symbol."""
    emissions = parts.emissions
    if emissions.n_inputs:
        raise YinmaError(
            "the states' means depend on lags or covariates", "Use describe() or plot_densities()."
        )
    titles, rows = iter(column_titles(parts, None)), list[tuple[str, Floats, bool]]()
    for family in emissions.by_column():
        if isinstance(family, Categorical):
            title = f"{next(titles)}: " if emissions.n_columns > 1 else ""
            pairs = zip(family.symbols[: heat.MOST_ROWS + 1], family.probabilities.T, strict=False)
            rows += [(title + label(symbol), own, True) for symbol, own in pairs]
        elif (shares := getattr(family, "probabilities", None)) is not None:
            rows += [(next(titles), own, True) for own in shares.reshape(family.n_states, -1).T]
        else:
            mixtures = (Mixture(np.eye(family.n_states), each) for each in family.marginals())
            rows += [(next(titles), each.mean(), False) for each in mixtures]
    names, values, are_shares = zip(*rows[: heat.MOST_ROWS], strict=True)
    notes = ["Each state's probabilities, shaded from 0 to 1."] * any(are_shares)
    notes += ["Each state's means, shaded from a row's least to its greatest."] * (
        not all(are_shares)
    )
    notes += [f"Showing the first {len(names)} rows."] * (len(rows) > len(names))
    return heat.draw_heat_map(names, parts.states.names, np.array(values), are_shares, notes)
