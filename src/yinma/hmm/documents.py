"""Families and sparse transitions in the form that JSON can hold: mappings of their arguments."""

from collections.abc import Callable
from inspect import signature
from typing import Any

import numpy as np

from yinma.checks import short_repr
from yinma.errors import YinmaError, did_you_mean
from yinma.hmm.emissions.base import BuiltIn
from yinma.hmm.emissions.categorical import Categorical
from yinma.hmm.emissions.counts import Multinomial, Poisson
from yinma.hmm.emissions.gaussian import Gaussian
from yinma.hmm.emissions.independent import Independent
from yinma.hmm.emissions.mixture import GaussianMixture
from yinma.hmm.inputs.parameters import as_floats
from yinma.hmm.transitions.homogeneous import SparseTransitions

FAMILIES: dict[str, type[BuiltIn]] = {
    Categorical.kind: Categorical,
    Gaussian.kind: Gaussian,
    GaussianMixture.kind: GaussianMixture,
    Independent.kind: Independent,
    Multinomial.kind: Multinomial,
    Poisson.kind: Poisson,
}
EDGE_KEYS = ("source_ids", "target_ids", "probabilities")
NAME_KEYS = ("states", "symbols", "columns")


def checked_arguments(make: Callable[..., Any], document: dict[str, Any]) -> dict[str, Any]:
    """The document, if its keys are those that `make` takes."""
    accepted = {
        name: parameter.default is parameter.empty
        for name, parameter in signature(make).parameters.items()
        if parameter.kind is not parameter.VAR_POSITIONAL
    }
    for key in (key for key in document if key not in accepted):
        raise YinmaError(
            f"the key {key!r} is unknown.{did_you_mean(key, accepted)} "
            f"Choose from {', '.join(accepted)}."
        )
    for key in (key for key, needed in accepted.items() if needed and key not in document):
        raise YinmaError(f"the key {key!r} is missing. Add it.")
    return {key: _tuples(value) if key in NAME_KEYS else value for key, value in document.items()}


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


def read_edges_document(document: Any) -> Any:
    """`SparseTransitions` for a mapping of their three lists. Anything else comes back as it is."""
    if type(document) is not dict or document.keys() != set(EDGE_KEYS):
        return document
    arrays = [as_floats(document[key]) for key in EDGE_KEYS]
    for key, array in zip(EDGE_KEYS, arrays, strict=True):
        is_ids = key != "probabilities"
        if array is None or (
            is_ids and not ((np.abs(array) < 2**31) & (array == np.rint(array))).all()
        ):
            raise YinmaError(f"{key} is {short_repr(document[key])}. Give a list of numbers.")
    sources, targets, probabilities = (np.asarray(array) for array in arrays)
    return SparseTransitions(sources.astype(np.int64), targets.astype(np.int64), probabilities)


def is_family(value: Any) -> bool:
    """Whether a value is a mapping that names a family, and not a table by states."""
    return type(value) is dict and isinstance(value.get("family"), str)


def read_family_document(value: Any) -> Any:
    """The family that a mapping describes. Anything else comes back as it is."""
    if not is_family(value):
        return value
    document = dict(value)
    name = document.pop("family")
    kinds = {key: kind for kind in FAMILIES.values() for key in (kind.kind, kind.__name__)}
    if name not in kinds:
        raise YinmaError(
            f"the family {name!r} is unknown.{did_you_mean(name, FAMILIES)} "
            f"Choose from {', '.join(FAMILIES)}."
        )
    arguments = checked_arguments(kinds[name], document)
    parts = arguments.get("parts")
    if isinstance(parts, list):
        arguments["parts"] = list(map(read_family_document, parts))
    elif isinstance(parts, dict):
        arguments["parts"] = {column: read_family_document(part) for column, part in parts.items()}
    return kinds[name](**arguments)
