"""Models in files. Both formats hold the constructor's arguments, and are checked by it."""

import json
from collections import Counter
from collections.abc import Callable
from inspect import signature
from typing import Any, TypeVar

import numpy as np

from yinma import limits, storage
from yinma.errors import YinmaError, did_you_mean
from yinma.files import PathLike, as_path, atomic_write, line_error, read_blocks
from yinma.hmm.emissions.categorical import Categorical
from yinma.hmm.emissions.counts import Multinomial, Poisson
from yinma.hmm.emissions.gaussian import Gaussian
from yinma.hmm.emissions.independent import Independent
from yinma.hmm.emissions.mixture import GaussianMixture
from yinma.hmm.emissions.protocol import BuiltIn, Emissions
from yinma.hmm.markov import Edges
from yinma.hmm.names import shown
from yinma.hmm.tables import as_floats

Model = TypeVar("Model")

_FAMILIES: dict[str, type[BuiltIn]] = {
    Categorical.kind: Categorical,
    Gaussian.kind: Gaussian,
    GaussianMixture.kind: GaussianMixture,
    Independent.kind: Independent,
    Multinomial.kind: Multinomial,
    Poisson.kind: Poisson,
}
_EDGE_KEYS = ("source_ids", "target_ids", "probabilities")
_NAME_KEYS = ("states", "symbols", "columns")


def is_json(path: PathLike) -> bool:
    """Whether a file's name says that it holds JSON."""
    return as_path(path).name.lower().removesuffix(".gz").endswith(".json")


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
    storage.save(path, "hmm", arrays, {"model": model, "metadata": metadata})


def _document(arguments: dict[str, Any]) -> dict[str, Any]:
    document = arguments | {"emissions": _family_document(arguments["emissions"])}
    if isinstance(document["transitions"], Edges):
        document["transitions"] = dict(zip(_EDGE_KEYS, document["transitions"], strict=True))
    states = document["states"]
    document["states"] = None if states == range(len(states)) else tuple(states)
    document["metadata"] = document["metadata"] or None
    return _checked_names({key: value for key, value in document.items() if value is not None})


def _family_document(family: Emissions) -> dict[str, Any]:
    if not isinstance(family, BuiltIn) or type(family) is not _FAMILIES.get(family.kind):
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

    for key in document.keys() & _NAME_KEYS:
        for name in (name for name in document[key] if not comes_back(name)):
            raise YinmaError(
                f"{key} holds {shown(name)}, which a model file cannot. Use strings, numbers or "
                "tuples of them as names, or pickle the model."
            )
    return document


def _by_name(document: dict[str, Any]) -> dict[str, Any]:
    """Arrays as mappings wherever the names are strings, which is how people would type them."""
    states, emissions = document.get("states", [0]), document["emissions"]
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
    symbols = emissions.get("symbols", [0])
    if set(map(type, symbols)) == {str} and "unseen" not in emissions:
        table = named(emissions["probabilities"], symbols)
        return {"states": states, "symbols": symbols} | result | {"emissions": table}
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
            raise YinmaError(f"the model holds {shown(value)}. Give only what JSON can.") from None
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


def _put_arrays_back(value: Any, arrays: dict[str, Any]) -> Any:
    if isinstance(value, list):
        return [_put_arrays_back(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    if value.keys() == {"array"}:
        return arrays.get(str(value["array"]), "a missing array")
    return {key: _put_arrays_back(item, arrays) for key, item in value.items()}


def from_saved(make: Callable[..., Model], saved: storage.Saved) -> Model:
    """The model in a binary file."""
    try:
        document = _put_arrays_back(saved.metadata.get("model"), saved.arrays)
        return _build(make, _object(document) | {"metadata": saved.metadata.get("metadata")})
    except (YinmaError, RecursionError) as error:
        raise saved.damaged(str(error).split(". ")[0].rstrip(".")) from None


def load(make: Callable[..., Model], path: PathLike) -> Model:
    """The model in a file of either format."""
    if not is_json(path):
        return from_saved(make, storage.load(path, "hmm"))
    blocks, size = [], 0
    for block in read_blocks(path):
        blocks.append(block.text)
        if (size := size + len(block.text)) > limits.MAX_MODEL_BYTES:
            raise YinmaError(f"{path} is over the limit for a model. Use a smaller one.")
    try:
        return _build(make, _object(json.loads("".join(blocks), object_pairs_hook=_no_repeats)))
    except json.JSONDecodeError as error:
        problem = f"this is not JSON ({error.msg}, column {error.colno}). Correct it there."
        raise line_error(str(path), error.lineno, problem) from None
    except (ValueError, RecursionError) as error:
        raise YinmaError(f"{path}: {error}") from None


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result = dict(pairs)
    if len(result) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise YinmaError(f"the key {key!r} stands twice in one object. Keep one of them.")
    return result


def _object(document: Any) -> dict[str, Any]:
    if not isinstance(document, dict):
        raise YinmaError(
            f"the model is {shown(document)}. Give an object with start, transitions and emissions."
        )
    return document


def _build(make: Callable[..., Model], document: dict[str, Any]) -> Model:
    arguments = _arguments(make, document)
    for key in ("start", "transitions", "end", "emissions"):
        columns = arguments.get("symbols" if key == "emissions" else "states")
        if key in arguments and not _is_family(arguments[key]):
            arguments[key] = _keyed(arguments[key], arguments.get("states"), columns)
    transitions = arguments["transitions"]
    if isinstance(transitions, dict) and transitions.keys() == set(_EDGE_KEYS):
        arguments["transitions"] = _edges(transitions)
    return make(**arguments | {"emissions": _family(arguments["emissions"])})


def _arguments(make: Callable[..., Any], document: dict[str, Any]) -> dict[str, Any]:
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
    return {key: _tuples(value) if key in _NAME_KEYS else value for key, value in document.items()}


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


def _keyed(value: Any, names: Any, inner_names: Any = None) -> Any:
    """JSON's keys are text, so there "1" stands for a state or symbol that is listed as 1."""
    if not isinstance(value, dict):
        return value
    by_text = {str(name): name for name in names} if isinstance(names, tuple) else {}
    if inner_names is not None and any(isinstance(row, dict) for row in value.values()):
        rows = list(value.values())
        has_text = isinstance(inner_names, tuple) and set(map(type, inner_names)) == {str}
        rows = rows if has_text else [_keyed(row, inner_names) for row in rows]
        value = dict(zip(value, rows, strict=True))
    return {_name(by_text.get(key), key): item for key, item in value.items()}


def _name(listed: Any, key: str) -> Any:
    return listed if isinstance(listed, int | float) else key


def _edges(document: dict[str, Any]) -> Edges:
    arrays = [as_floats(document[key]) for key in _EDGE_KEYS]
    for key, array in zip(_EDGE_KEYS, arrays, strict=True):
        is_ids = key != "probabilities"
        if array is None or (
            is_ids and not ((np.abs(array) < 2**31) & (array == np.rint(array))).all()
        ):
            raise YinmaError(f"{key} is {shown(document[key])}. Give a list of numbers.")
    sources, targets, probabilities = (np.asarray(array) for array in arrays)
    return Edges(sources.astype(np.int64), targets.astype(np.int64), probabilities)


def _is_family(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("family"), str)


def _family(value: Any) -> Any:
    if not _is_family(value):
        return value
    document = dict(value)
    name = document.pop("family")
    kinds = {key: kind for kind in _FAMILIES.values() for key in (kind.kind, kind.__name__)}
    if name not in kinds:
        raise YinmaError(
            f"the family {name!r} is unknown.{did_you_mean(name, _FAMILIES)} "
            f"Choose from {', '.join(_FAMILIES)}."
        )
    arguments = _arguments(kinds[name], document)
    parts = arguments.get("parts")
    if isinstance(parts, list):
        arguments["parts"] = list(map(_family, parts))
    elif isinstance(parts, dict):
        arguments["parts"] = {column: _family(part) for column, part in parts.items()}
    return kinds[name](**arguments)
