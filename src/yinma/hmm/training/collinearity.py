"""The refusal of covariates whose coefficients the data cannot tell apart."""

from collections.abc import Hashable, Sequence

import numpy as np

from yinma.arrays import Floats
from yinma.checks import short_repr
from yinma.errors import YinmaError
from yinma.hmm.emissions.base import Emissions
from yinma.hmm.parts import Encoded, Parts

#: A column is explained by others if they leave no more than this share of its spread.
_UNEXPLAINED = 1e-7
_ROUNDING = 1e-13


def covariate_factors(parts: Parts, encoded: Encoded) -> list[Floats]:
    """For each of `covariate_groups`, the QR factor of a constant and the covariates.

    Stacked, the factors of shards stand for all their steps.
    """
    blocks = []
    if encoded.inputs is not None:
        unused = encoded.firsts[:0] if parts.start_varies else encoded.firsts
        blocks.append(np.delete(encoded.inputs, unused, axis=0))
    families = zip(parts.emissions.by_column(), parts.emissions.split(encoded.data), strict=True)
    for family, own in families:
        if family.covariate_names and own.inputs is not None:
            blocks.append(own.inputs[own.observed, : len(_terms(family))])
    return [_factor(np.column_stack([np.ones(len(each)), each])) for each in blocks]


def _factor(matrix: Floats) -> Floats:
    return np.asarray(np.linalg.qr(matrix, "r"), np.float64)


def covariate_groups(parts: Parts) -> list[tuple[str, list[str]]]:
    """Each part that has covariates, and the names of its terms."""
    groups = [("transitions", _names(parts.transitions.covariate_names))]
    groups += [("emissions", _terms(family)) for family in parts.emissions.by_column()]
    return [(part, names) for part, names in groups if names]


def _names(labels: Sequence[Hashable]) -> list[str]:
    return list(map(short_repr, labels))


def _terms(family: Emissions) -> list[str]:
    names = _names(family.covariate_names)
    lags = range(1, family.n_lags + 1) if names and family.n_columns == 1 else ()
    return [*names, *(f"lag {lag}" for lag in lags)]


def require_independent(part: str, names: Sequence[str], factors: Floats) -> None:
    """Name the first covariate that is constant, or a linear function of earlier ones."""
    factor = _factor(factors)
    if len(factor) <= len(names):
        raise YinmaError(
            f"the {part} have {len(names) + 1} terms, but only {len(factor)} steps to fit them",
            "Give more steps, or fewer covariates.",
        )
    sizes, spreads = (np.hypot.reduce(np.abs(each), axis=0) for each in (factor, factor[1:]))
    for at, name in enumerate(names, 1):
        if spreads[at] <= _ROUNDING * sizes[at]:
            raise YinmaError(
                f"the covariate {name} of the {part} is constant",
                "Leave it out: the intercepts stand for a constant.",
            )
        if abs(factor[at, at]) <= _UNEXPLAINED * spreads[at]:
            weights = np.linalg.solve(factor[1:at, 1:at], factor[1:at, at]) * spreads[1:at]
            others = [names[int(i)] for i in np.flatnonzero(np.abs(weights) > 1e-4 * spreads[at])]
            raise YinmaError(
                f"the covariate {name} of the {part} is collinear with {', '.join(others)}",
                "Leave one of them out.",
            )
