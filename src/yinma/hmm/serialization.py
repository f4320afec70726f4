"""Models in files. Both formats, binary and JSON, hold the constructor's arguments.

A file's arguments pass through the constructor again, and so through its checks.
"""

import json
from collections import Counter
from collections.abc import Callable
from inspect import signature
from typing import Any, TypeVar

import numpy as np

from yinma.checks import choice, short_repr
from yinma.errors import FormatError, YinmaError, did_you_mean
from yinma.hmm.emissions import FAMILIES, Emissions
from yinma.hmm.inputs.values import as_floats
from yinma.hmm.transitions.base import SparseTransitions, Transitions
from yinma.hmm.transitions.logistic import Logistic
from yinma.io import model_file
from yinma.io.atomic import atomic_write
from yinma.io.text import PathLike, as_path, is_json, read_blocks

Model = TypeVar("Model")

EDGE_KEYS = ("source_ids", "target_ids", "probabilities")
NAME_KEYS = ("states", "symbols", "columns", "covariates")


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
    document = {key: _as_document(value) for key, value in arguments.items()}
    if isinstance(document["transitions"], SparseTransitions):
        document["transitions"] = dict(zip(EDGE_KEYS, document["transitions"], strict=True))
    states = document["states"]
    document["states"] = None if states == range(len(states)) else tuple(states)
    document["metadata"] = document["metadata"] or None
    return _checked_names({key: value for key, value in document.items() if value is not None})


def _as_document(value: Any) -> Any:
    """An argument, with each family in it as a mapping of its name and its own arguments."""
    if isinstance(value, list):
        return list(map(_as_document, value))
    if type(value) is Logistic:
        return _checked_names({"family": "logistic"} | value.arguments())
    if not isinstance(value, Emissions | Transitions):
        return value
    if not isinstance(value, Emissions) or type(value) is not FAMILIES.get(value.family_name or ""):
        raise YinmaError(
            f"a model with {type(value).__name__} cannot be saved, since model files hold no code",
            "Pickle it instead, or give the family a name to be saved under.",
        )
    arguments = {key: _as_document(each) for key, each in value.arguments().items()}
    return _checked_names({"family": value.family_name} | arguments)


def _checked_names(document: dict[str, Any]) -> dict[str, Any]:
    def comes_back(name: object) -> bool:
        if type(name) is tuple:
            return all(map(comes_back, name))
        return type(name) in (str, int, float, bool, type(None))

    for key in document.keys() & NAME_KEYS:
        lost = [name for name in document[key] if not comes_back(name)]
        if lost:
            raise YinmaError(
                f"{key} holds {short_repr(lost[0])}, which a model file cannot",
                "Use strings, numbers or tuples of them as names, or pickle the model.",
            )
    return document


def _by_name(document: dict[str, Any]) -> dict[str, Any]:
    """Arrays as mappings wherever the names are strings, which is how people would type them."""
    states, emissions = document.get("states", [0]), document["emissions"]
    if emissions["family"] == "categorical" and "unseen" not in emissions:  # a plain table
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


def _put_arrays_back(value: Any, arrays: dict[str, Any]) -> Any:
    if isinstance(value, list):
        return [_put_arrays_back(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    if value.keys() == {"array"}:
        return arrays.get(str(value["array"]), "a missing array")
    return {key: _put_arrays_back(item, arrays) for key, item in value.items()}


def from_saved(make: Callable[..., Model], saved: model_file.Saved) -> Model:
    """The model in a binary file."""
    try:
        document = _put_arrays_back(saved.metadata.get("model"), saved.arrays)
        return _build(make, _object(document) | {"metadata": saved.metadata.get("metadata")})
    except (YinmaError, RecursionError) as error:
        raise saved.damaged(
            getattr(error, "problem", "it is nested too deeply").rstrip(".")
        ) from None


def load(make: Callable[..., Model], path: PathLike, encoding: str) -> Model:
    """The model in a file of either format."""
    if not is_json(path):
        return from_saved(make, model_file.load(path, "hmm"))
    model_file.check_unpacked_size(as_path(path))
    text = "".join(block.text for block in read_blocks(path, encoding=encoding))
    try:
        return _build(make, _object(json.loads(text, object_pairs_hook=_no_repeats)))
    except json.JSONDecodeError as error:
        problem = f"this is not JSON ({error.msg}, column {error.colno})"
        raise FormatError(problem, "Correct it there.").at(str(path), error.lineno) from None
    except YinmaError as error:
        raise error.at(str(path)) from None
    except (ValueError, RecursionError) as error:
        raise FormatError(str(error)).at(str(path)) from None


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result = dict(pairs)
    if len(result) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise YinmaError(f"the key {key!r} stands twice in one object. Keep one of them.")
    return result


def _object(document: Any) -> dict[str, Any]:
    if not isinstance(document, dict):
        raise YinmaError(
            f"the model is {short_repr(document)}",
            "Give an object with start, transitions and emissions.",
        )
    return document


def _build(make: Callable[..., Model], document: dict[str, Any]) -> Model:
    arguments = checked_arguments(make, document)
    for key in ("start", "transitions", "end", "durations", "emissions"):
        columns = arguments.get("symbols" if key == "emissions" else "states")
        if key in arguments and not is_family(arguments[key]):
            arguments[key] = _keyed(arguments[key], arguments.get("states"), columns)
    return make(**arguments)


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


def checked_arguments(make: Callable[..., Any], document: dict[str, Any]) -> dict[str, Any]:
    """The document, if its keys are those that `make` takes."""
    accepted = {
        name: parameter.default is parameter.empty
        for name, parameter in signature(make).parameters.items()
        if parameter.kind is not parameter.VAR_POSITIONAL
    }
    unknown = [key for key in document if key not in accepted]
    if unknown:
        raise YinmaError(
            f"the key {unknown[0]!r} is unknown",
            f"{did_you_mean(unknown[0], accepted)} Choose from {', '.join(accepted)}.".lstrip(),
        )
    absent = [key for key, needed in accepted.items() if needed and key not in document]
    if absent:
        raise YinmaError(f"the key {absent[0]!r} is missing", "Add it.")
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


def read_logistic_document(value: Any) -> Any:
    """The `Logistic` that a mapping describes. Anything else comes back as it is."""
    if not is_family(value):
        return value
    document = dict(value)
    choice("the family of transitions", document.pop("family"), ["logistic"])
    return Logistic(**checked_arguments(Logistic, document))


def is_family(value: Any) -> bool:
    """Whether a value is a mapping that names a family, and not a table by states."""
    return type(value) is dict and isinstance(value.get("family"), str)


def read_family_document(value: Any) -> Any:
    """The family that a mapping describes. Anything else comes back as it is."""
    if not is_family(value):
        return value
    document = dict(value)
    name = document.pop("family")
    kinds = {key: kind for kind in FAMILIES.values() for key in (kind.__name__, kind.family_name)}
    if name not in kinds:
        raise YinmaError(
            f"the family {name!r} is unknown.{did_you_mean(name, FAMILIES)} "
            f"Choose from {', '.join(FAMILIES)}."
        )
    arguments = checked_arguments(kinds[name], document)
    return kinds[name](**{key: _with_families(each) for key, each in arguments.items()})


def _with_families(value: Any) -> Any:
    """An argument of a family, which may be a list or a mapping of further families."""
    if isinstance(value, list) and any(map(is_family, value)):
        return list(map(read_family_document, value))
    if isinstance(value, dict) and any(map(is_family, value.values())):
        return {key: read_family_document(each) for key, each in value.items()}
    return value
