"""Reading text as people save it."""

import codecs
import gzip
import io
import os
import select
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TypeAlias

from yinma import limits
from yinma.errors import EncodingError, FormatError, YinmaError

PathLike: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = PathLike | io.BufferedIOBase

# Small enough to stay in a core's cache, large enough to hide the Python around each block.
BLOCK_BYTES = 2**18
_PATIENCE_SECONDS = 0.01


class TextBlock(NamedTuple):
    """Whole lines, each ended by a line feed, and where they come from."""

    text: str
    name: str
    first_line: int
    bytes_read: int = 0

    def lines(self) -> list[str]:
        """The lines without their line feeds."""
        return self.text.split("\n")[:-1]


def as_path(path: object, argument: str = "path") -> Path:
    """`path` as a `Path`, or an error that names the argument."""
    name = os.fspath(path) if isinstance(path, str | os.PathLike) else None
    if not isinstance(name, str) or not name or "\0" in name:
        raise YinmaError(f"{argument} is {path!r:.80}", "Give a file name, as a str or a Path.")
    return Path(name)


def name_of(source: Source) -> str:
    """What messages call a file or an open stream."""
    if isinstance(source, io.BufferedIOBase):
        return str(getattr(source, "name", "<stdin>"))
    return str(as_path(source))


def is_gzip(name: str) -> bool:
    """Whether a file of this name is compressed."""
    return name.lower().endswith(".gz")


def is_json(path: PathLike) -> bool:
    """Whether a model's file is JSON, by its name."""
    return as_path(path).name.lower().endswith((".json", ".json.gz"))


def line_error(name: str, line: int, problem: str, remedy: str = "") -> FormatError:
    """The error for a fault on one line of a file."""
    return FormatError(problem, remedy).at(name, line)


def encoding_remedy(option: str) -> str:
    """How to read a file in another encoding, given the command's option for it."""
    return (
        f"Name the file's encoding, such as gbk, big5 or utf-16, with {option} "
        "(in Python, encoding=)."
    )


@contextmanager
def open_bytes(source: Source) -> Iterator[io.BufferedIOBase]:
    """Open a file, unpacking `.gz`. A failure to read it becomes a `YinmaError`."""
    name = name_of(source)
    try:
        if isinstance(source, io.BufferedIOBase):
            yield source
        else:
            with gzip.open(name) if is_gzip(name) else Path(name).open("rb") as stream:
                yield stream
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise YinmaError(
            f"{name} is not a whole gzip file: {error}", "Copy it again, or take .gz off its name."
        ) from None
    except IsADirectoryError:
        raise YinmaError(
            f"cannot read {name}: it is a folder", f"Name the files in it, as in {Path(name, '*')}."
        ) from None
    except OSError as error:
        raise YinmaError(f"cannot read {name}: {error.strerror}", "Check the path.") from None


def read_blocks(
    source: Source, *, encoding: str = "utf-8", first_line: int = 1, whole_lines: bool = True
) -> Iterator[TextBlock]:
    """Decode a file in blocks of whole lines, without its BOM and with CR and CRLF as LF.

    An empty block announces that the next read may wait, as on a terminal or a slow pipe, so
    that the caller can first answer the lines that it has. Without `whole_lines`, a block may end
    anywhere, so that no line is ever held whole.
    """
    name = name_of(source)
    decoder = _decoder(encoding)
    unfinished: list[str] = []
    line, n_unfinished, n_bytes, at_start = first_line, 0, 0, first_line == 1
    with open_bytes(source) as stream:
        while True:
            if not _is_ready(stream):
                yield TextBlock("", name, line)
            data = stream.read1(BLOCK_BYTES)
            n_bytes += len(data)
            try:
                text = decoder.decode(data, final=not data)
            except UnicodeError as error:
                raise _undecodable(name, line, encoding, error) from None
            if at_start and text:
                text, at_start = text.removeprefix("\ufeff"), False
            if not data and (text or n_unfinished) and not text.endswith("\n"):
                text += "\n"
            whole = text.rfind("\n") + 1 if whole_lines else len(text)
            _check_length(name, line, n_unfinished + (text.find("\n") if whole else len(text)))
            if whole:
                block = TextBlock("".join([*unfinished, text[:whole]]), name, line, n_bytes)
                line, unfinished, n_unfinished, n_bytes = line + text.count("\n"), [], 0, 0
                yield block
            if not data:
                return
            unfinished.append(text[whole:])
            n_unfinished += len(text) - whole


def read_lines(path: Source, *, encoding: str = "utf-8") -> Iterator[str]:
    """The lines of a text file or `.gz`, without their endings. Only LF, CRLF and CR end a line."""
    for block in read_blocks(path, encoding=encoding):
        yield from block.lines()


def _is_ready(stream: io.BufferedIOBase) -> bool:
    if stream.seekable():
        return True
    try:
        return bool(select.select([stream], [], [], _PATIENCE_SECONDS)[0])
    except (OSError, ValueError):  # Windows can ask this of sockets only
        return False


def _decoder(encoding: str) -> io.IncrementalNewlineDecoder:
    try:
        "".encode(encoding)  # also refuses codecs that are not for text, such as hex
    except (LookupError, TypeError, ValueError):
        raise YinmaError(
            f"encoding is {encoding!r}", "Give a text encoding such as utf-8, gbk, big5 or utf-16."
        ) from None
    return io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)


def _undecodable(name: str, line: int, encoding: str, error: UnicodeError) -> YinmaError:
    detail = str(error)
    if isinstance(error, UnicodeDecodeError):
        before = error.object[: error.start].decode(encoding, "ignore")
        line += before.count("\n") or before.count("\r")
        detail = f"byte 0x{error.object[error.start]:02x}"
    return EncodingError(
        f"this is not {encoding.upper()} text ({detail})", encoding_remedy("--encoding")
    ).at(name, line)


def _check_length(name: str, line: int, n_characters: int) -> None:
    if n_characters > limits.MAX_LINE_CHARACTERS:
        raise line_error(
            name,
            line,
            f"the line is over the limit of {limits.MAX_LINE_CHARACTERS:,} characters",
            "Break it into shorter lines.",
        )
