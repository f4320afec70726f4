"""Reading models. A file's arguments pass through the constructor, and so through its checks."""

import json
from collections import Counter
from collections.abc import Callable
from typing import Any, TypeVar

from yinma import limits
from yinma.checks import short_repr
from yinma.errors import YinmaError
from yinma.hmm.documents import checked_arguments, is_family
from yinma.io import model_file
from yinma.io.text import PathLike, is_json, line_error, read_blocks

Model = TypeVar("Model")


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
        raise saved.damaged(str(error).split(". ")[0].rstrip(".")) from None


def load(make: Callable[..., Model], path: PathLike, encoding: str) -> Model:
    """The model in a file of either format."""
    if not is_json(path):
        return from_saved(make, model_file.load(path, "hmm"))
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
            f"the model is {short_repr(document)}. Give an object with start, transitions and emissions."
        )
    return document


def _build(make: Callable[..., Model], document: dict[str, Any]) -> Model:
    arguments = checked_arguments(make, document)
    for key in ("start", "transitions", "end", "emissions"):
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
