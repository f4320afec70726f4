"""Writing models. Both formats, binary and JSON, hold the constructor's arguments."""

import json
from typing import Any

import numpy as np

from yinma.checks import short_repr
from yinma.errors import YinmaError
from yinma.hmm.documents import EDGE_KEYS, FAMILIES, NAME_KEYS
from yinma.hmm.emissions.base import BuiltIn, Emissions
from yinma.hmm.emissions.categorical import Categorical
from yinma.hmm.emissions.independent import Independent
from yinma.hmm.transitions.homogeneous import SparseTransitions
from yinma.io import model_file
from yinma.io.atomic import atomic_write
from yinma.io.text import PathLike, is_json


def save(path: PathLike, arguments: dict[str, Any]) -> None:
    """Write the arguments of an `HMM`."""
    document = _document(arguments)
    if is_json(path):
        text = _as_text(_by_name(document)) + "\n"
        with atomic_write(path) as file:
            file.write(text.encode("utf-8", "backslashreplace"))  # JSON's escape for a surrogate
        return
    arrays: dict[str, Any] = {}
    metadata = document.pop("metadata", {})
    model = _set_arrays_aside(document, "model", arrays)
    model_file.save(path, "hmm", arrays, {"model": model, "metadata": metadata})


def _document(arguments: dict[str, Any]) -> dict[str, Any]:
    document = arguments | {"emissions": _family_document(arguments["emissions"])}
    if isinstance(document["transitions"], SparseTransitions):
        document["transitions"] = dict(zip(EDGE_KEYS, document["transitions"], strict=True))
    states = document["states"]
    document["states"] = None if states == range(len(states)) else tuple(states)
    document["metadata"] = document["metadata"] or None
    return _checked_names({key: value for key, value in document.items() if value is not None})


def _family_document(family: Emissions) -> dict[str, Any]:
    if not isinstance(family, BuiltIn) or type(family) is not FAMILIES.get(family.kind):
        raise YinmaError(
            f"a model with {type(family).__name__} emissions cannot be saved, since model files "
            "hold no code. Pickle it instead."
        )
    document = {"family": family.kind} | family.arguments()
    if isinstance(family, Independent):
        return document | {"parts": list(map(_family_document, family.parts))}
    return _checked_names(document)


def _checked_names(document: dict[str, Any]) -> dict[str, Any]:
    def comes_back(name: object) -> bool:
        if type(name) is tuple:
            return all(map(comes_back, name))
        return type(name) in (str, int, float, bool, type(None))

    for key in document.keys() & NAME_KEYS:
        for name in (name for name in document[key] if not comes_back(name)):
            raise YinmaError(
                f"{key} holds {short_repr(name)}, which a model file cannot. Use strings, numbers or "
                "tuples of them as names, or pickle the model."
            )
    return document


def _by_name(document: dict[str, Any]) -> dict[str, Any]:
    """Arrays as mappings wherever the names are strings, which is how people would type them."""
    states, emissions = document.get("states", [0]), document["emissions"]
    if emissions["family"] == Categorical.kind and "unseen" not in emissions:
        listed = {key: emissions[key] for key in emissions.keys() & {"symbols"}}
        document = listed | document | {"emissions": emissions["probabilities"]}
    if set(map(type, states)) != {str}:
        return document

    def named(values: Any, names: Any) -> dict[str, Any]:
        if values.ndim == 2:
            return {state: named(row, names) for state, row in zip(states, values, strict=True)}
        return {names[at]: values[at] for at in np.flatnonzero(values)}

    result = {"states": states} | document
    for key in ("start", "transitions", "end"):
        if isinstance(document.get(key), np.ndarray):
            result[key] = named(document[key], states)
    if set(map(type, document.get("symbols", [0]))) == {str}:
        result["emissions"] = named(document["emissions"], document["symbols"])
    return result


def _as_text(value: Any, indent: str = "") -> str:
    """JSON with each row of numbers on a line."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    if not any(isinstance(item, dict | list | np.ndarray) for item in items):
        try:
            return json.dumps(value, ensure_ascii=False, default=lambda item: item.tolist())
        except (AttributeError, TypeError):
            raise YinmaError(
                f"the model holds {short_repr(value)}. Give only what JSON can."
            ) from None
    inner = indent + "  "
    lines = [_as_text(item, inner) for item in items]
    if isinstance(value, dict):
        lines = [f"{_as_text(str(key))}: {line}" for key, line in zip(value, lines, strict=True)]
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    return f"{opening}\n{inner}" + f",\n{inner}".join(lines) + f"\n{indent}{closing}"


def _set_arrays_aside(value: Any, name: str, arrays: dict[str, Any]) -> Any:
    if isinstance(value, np.ndarray):
        arrays[name] = value
        return {"array": name}
    if isinstance(value, dict):
        return {
            key: _set_arrays_aside(item, f"{name}.{key}", arrays) for key, item in value.items()
        }
    if isinstance(value, list):
        return [_set_arrays_aside(item, f"{name}.{i}", arrays) for i, item in enumerate(value)]
    return value
