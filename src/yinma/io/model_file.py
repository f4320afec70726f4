"""Model files: named arrays and JSON metadata in safetensors, with a version and a checksum.

Nothing in a file is ever run. The checksum is the SHA-256 of the whole file with zeros in the
checksum's own place, so it covers the header too.
"""

import hashlib
import json
import math
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import DTypeLike, NDArray

from yinma import limits
from yinma.errors import YinmaError
from yinma.io.atomic import atomic_write
from yinma.io.text import BLOCK_BYTES, PathLike, as_path, is_gzip, open_bytes

FORMAT_VERSION = 2
KINDS = {"hmm": "an HMM", "segmenter": "a segmenter", "tagger": "a tagger"}

# A file is the header's length in 8 bytes, this opening, the checksum, and the rest.
_OPENING = rb'{"__metadata__":{"yinma":"{\"sha256\":\"'
_BLANK_CHECKSUM = "0" * 64
_CHECKSUM = slice(8 + len(_OPENING), 8 + len(_OPENING) + len(_BLANK_CHECKSUM))
_MALFORMED = (
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    OverflowError,
    RecursionError,
    zlib.error,
    safetensors.SafetensorError,
)


@dataclass(frozen=True)
class Saved:
    """The contents of a model file. They match the checksum, but the model must validate them."""

    kind: str
    arrays: dict[str, NDArray[Any]]
    metadata: dict[str, Any]
    path: Path
    version: int = FORMAT_VERSION

    def array(
        self, name: str, dtype: DTypeLike, shape: int | tuple[int | None, ...]
    ) -> NDArray[Any]:
        """The array `name`, C-contiguous and writable, if it has this type and shape.

        None in `shape` allows any length, and a number in its place that many axes of any length.
        """
        if name not in self.arrays:
            raise self.damaged(f"it has no array {name!r}")
        array = self.arrays[name]
        wanted = (None,) * shape if isinstance(shape, int) else shape
        if array.dtype != np.dtype(dtype) or array.ndim != len(wanted):
            raise self.damaged(
                f"{name!r} is {array.dtype} with {array.ndim} axes, "
                f"not {np.dtype(dtype)} with {len(wanted)}"
            )
        if any(
            length not in (None, found) for length, found in zip(wanted, array.shape, strict=True)
        ):
            raise self.damaged(f"{name!r} has the shape {array.shape}, not {wanted}")
        return array.view(np.uint8).astype(bool) if array.dtype == bool else array

    def strings(self, name: str) -> list[str]:
        """The strings that `pack_strings` made into the array `name`."""
        packed = self.array(name, np.uint8, 1)
        try:
            return unpack_strings(packed)
        except YinmaError:
            raise self.damaged(f"{name!r} is not a list of strings") from None

    def damaged(self, reason: str) -> YinmaError:
        """The error to raise for contents that no model could have saved."""
        return _damaged(self.path, reason)


def pack_strings(strings: Iterable[str]) -> NDArray[np.uint8]:
    """Any strings, lone surrogates and NUL included, as one (n_bytes,) array."""
    text = json.dumps(list(strings), ensure_ascii=False, separators=(",", ":"))
    return np.frombuffer(text.encode("utf-8", "surrogatepass"), np.uint8)


def unpack_strings(packed: NDArray[np.uint8]) -> list[str]:
    """The inverse of `pack_strings`. `Saved.strings` also names the file when this fails."""
    try:
        strings = json.loads(packed.tobytes().decode("utf-8", "surrogatepass"))
    except _MALFORMED:
        strings = None
    if not isinstance(strings, list) or not set(map(type, strings)) <= {str}:
        raise YinmaError("the model's list of strings is damaged", "Copy or train it again.")
    return strings


def save(
    path: PathLike,
    kind: str,
    arrays: Mapping[str, NDArray[Any]],
    metadata: Mapping[str, Any],
    *,
    compress: bool = False,
) -> None:
    """Write a model file atomically. The same contents always give the same bytes."""
    tensors = {name: np.asarray(array, order="C") for name, array in sorted(arrays.items())}
    _check_size(as_path(path), sum(array.nbytes for array in tensors.values()))
    packed = {}
    if compress:
        packed = {name: [array.dtype.str, array.shape] for name, array in tensors.items()}
        tensors = {name: _compressed(array) for name, array in tensors.items()}
    header = {
        "sha256": _BLANK_CHECKSUM,
        "format": FORMAT_VERSION,
        "kind": kind,
        "packed": packed,
        "metadata": metadata,
    }
    # One entry, because safetensors writes several in no fixed order.
    entry = json.dumps(header, separators=(",", ":"), default=_plain_json)
    data = safetensors.numpy.save(tensors, {"yinma": entry})
    with atomic_write(path) as file:
        file.write(data[: _CHECKSUM.start] + _checksum(data))
        file.write(memoryview(data)[_CHECKSUM.stop :])


def load(path: PathLike, kind: str | None = None) -> Saved:
    """Read a model file, of the given kind if there is one, and verify it."""
    path = as_path(path)
    data = _read(path)
    try:
        header = _verified_header(path, data)
        arrays = safetensors.numpy.load(data)
        _unpack(path, arrays, header["packed"], header["format"])
        saved = Saved(header["kind"], arrays, {**header["metadata"]}, path, header["format"])
        found = KINDS[saved.kind]
    except YinmaError:
        raise
    except _MALFORMED:
        raise _damaged(path, "its header does not describe its contents") from None
    if kind not in (None, saved.kind):
        raise YinmaError(
            f"{path} holds {found}, not {KINDS[kind]}", f"Give the file of {KINDS[kind]}."
        )
    return saved


def check_unpacked_size(path: Path) -> None:
    """Measure a file before any of it is kept, since a .gz may hold far more than its size."""
    if not path.is_file():  # a pipe can be read only once
        return
    _check_size(path, path.stat().st_size)
    if is_gzip(path.name):
        with open_bytes(path) as stream:
            for size in accumulate(map(len, iter(partial(stream.read, BLOCK_BYTES), b""))):
                _check_size(path, size)


def _read(path: Path) -> bytes:
    with open_bytes(path) as stream:
        opening = stream.read(_CHECKSUM.stop)
        _check_opening(path, opening[8 : _CHECKSUM.start])
        check_unpacked_size(path)
        return opening + stream.read()


def _check_opening(path: Path, opening: bytes) -> None:
    if len(opening) < 2:
        raise YinmaError(f"{path} is cut short, or is not a yinma model file", "Copy it again.")
    # One wrong byte is damage to our own file, which the checksum will report.
    if sum(ours != theirs for ours, theirs in zip(_OPENING, opening, strict=False)) > 1:
        raise YinmaError(
            f"{path} is not a yinma model file",
            "Give a file that `yinma train` or `.save` wrote, "
            "or an HMM in a file whose name ends in .json.",
        )


def _verified_header(path: Path, data: bytes) -> dict[str, Any]:
    header_end = 8 + int.from_bytes(data[:8], "little")
    intact = data[_CHECKSUM] == _checksum(data)
    try:
        tensors = json.JSONDecoder().raw_decode(data[8:header_end].decode("latin-1"))[0]
        header: dict[str, Any] = json.loads(tensors.pop("__metadata__")["yinma"])
        ends = [tensor["data_offsets"][1] for tensor in tensors.values()]
        cut_short = len(data) < header_end + max(ends, default=0)
        newer = header["format"] > FORMAT_VERSION
    except _MALFORMED:
        header, cut_short, newer = {}, len(data) < header_end, False
    if newer:
        raise YinmaError(
            f"{path} {'is' if intact else 'is damaged, or is'} in a newer format, version "
            f"{header['format']}, and this yinma reads up to {FORMAT_VERSION}",
            "Upgrade yinma.",
        )
    if cut_short:
        raise _damaged(path, f"it is cut short at {len(data):,} bytes")
    if not intact:
        raise _damaged(path, "its checksum does not match, so it has changed since it was saved")
    return header


def _n_planes(dtype: np.dtype[Any], version: int) -> int:
    """Keys are stored as all their first bytes, then all their second: those are more alike."""
    return dtype.itemsize if version > 1 and dtype.itemsize == 8 else 1


def _compressed(array: NDArray[Any]) -> NDArray[np.uint8]:
    planes = array.ravel().view(np.uint8).reshape(-1, _n_planes(array.dtype, FORMAT_VERSION)).T
    return np.frombuffer(zlib.compress(planes.tobytes()), np.uint8)


def _unpack(
    path: Path, arrays: dict[str, NDArray[Any]], packed: dict[str, Any], version: int
) -> None:
    total = 0
    for name, (type_code, shape) in packed.items():
        dtype = np.dtype(type_code)
        if dtype.kind not in "biuf" or not all(type(n) is int and n >= 0 for n in shape):
            raise _damaged(path, f"{name!r} is not an array of numbers")
        n_bytes = dtype.itemsize * math.prod(shape)
        total += n_bytes
        _check_size(path, total)
        raw = zlib.decompressobj().decompress(arrays[name].data, n_bytes + 1)
        planes = np.frombuffer(raw, np.uint8).reshape(_n_planes(dtype, version), -1)
        arrays[name] = planes.T.copy().ravel().view(dtype).reshape(shape)


def _checksum(data: bytes) -> bytes:
    digest = hashlib.sha256(data[: _CHECKSUM.start] + _BLANK_CHECKSUM.encode())
    digest.update(memoryview(data)[_CHECKSUM.stop :])
    return digest.hexdigest().encode()


def _check_size(path: Path, n_bytes: int) -> None:
    if n_bytes > limits.MAX_MODEL_BYTES:
        raise YinmaError(
            f"{path}: the model is over the limit of {limits.MAX_MODEL_BYTES:,} bytes",
            "Use one with fewer states, symbols or words.",
        )


def _damaged(path: Path, reason: str) -> YinmaError:
    return YinmaError(f"{path} is damaged: {reason}", "Copy the model again, or train it again.")


def _plain_json(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise YinmaError(f"metadata holds {value!r:.80}", "Give only what JSON can hold.")
