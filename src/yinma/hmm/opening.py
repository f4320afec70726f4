"""Reading models. A file's arguments pass through the constructor, and so through its checks."""

import json
from collections import Counter
from collections.abc import Callable
from inspect import signature
from typing import Any, TypeVar

import numpy as np

from yinma import limits, storage
from yinma.errors import YinmaError, did_you_mean
from yinma.files import PathLike, is_json, line_error, read_blocks
from yinma.hmm.markov import Edges
from yinma.hmm.names import shown
from yinma.hmm.saving import EDGE_KEYS, FAMILIES, NAME_KEYS
from yinma.hmm.tables import as_floats

Model = TypeVar("Model")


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


def load(make: Callable[..., Model], path: PathLike, encoding: str) -> Model:
    """The model in a file of either format."""
    if not is_json(path):
        return from_saved(make, storage.load(path, "hmm"))
    blocks, size = [], 0
    for block in read_blocks(path, encoding=encoding):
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
    if isinstance(transitions, dict) and transitions.keys() == set(EDGE_KEYS):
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
    return {key: _tuples(value) if key in NAME_KEYS else value for key, value in document.items()}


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
    arrays = [as_floats(document[key]) for key in EDGE_KEYS]
    for key, array in zip(EDGE_KEYS, arrays, strict=True):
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
    kinds = {key: kind for kind in FAMILIES.values() for key in (kind.kind, kind.__name__)}
    if name not in kinds:
        raise YinmaError(
            f"the family {name!r} is unknown.{did_you_mean(name, FAMILIES)} "
            f"Choose from {', '.join(FAMILIES)}."
        )
    arguments = _arguments(kinds[name], document)
    parts = arguments.get("parts")
    if isinstance(parts, list):
        arguments["parts"] = list(map(_family, parts))
    elif isinstance(parts, dict):
        arguments["parts"] = {column: _family(part) for column, part in parts.items()}
    return kinds[name](**arguments)
