"""The command line's jobs, on pieces of files that the workers read for themselves."""

from __future__ import annotations

import codecs
import io
from collections.abc import Iterator
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from yinma.checks import choice
from yinma.cluster import tasks
from yinma.cluster.tasks import Paths, check_model
from yinma.errors import YinmaError
from yinma.formats.observations import notation_for
from yinma.formats.words import WordFormat
from yinma.hmm import HMM
from yinma.io.atomic import atomic_write
from yinma.io.layout import SAMPLE_LINES
from yinma.io.text import (
    BLOCK_BYTES,
    PathLike,
    Source,
    is_gzip,
    open_bytes,
    read_blocks,
    read_lines,
)
from yinma.jobs.base import Job
from yinma.jobs.cut import CutJob
from yinma.jobs.decode import DecodeJob
from yinma.jobs.tag import TagJob, tag_column_for
from yinma.progress import progress
from yinma.segmenter import Segmenter
from yinma.tagger import Tagger
from yinma.text import conllu

if TYPE_CHECKING:
    from distributed import Client

PIECE_BYTES = 2**24
# In these, the byte 10 is always a line feed, and decoding can begin after any of them.
_DIVISIBLE_ENCODINGS = ("utf-8", "ascii", "gbk", "gb2312", "gb18030", "big5", "big5hkscs", "cp950")


class Piece(NamedTuple):
    """Whole lines of a file, by their bytes. With no `end`, the whole file."""

    path: str
    encoding: str
    begin: int = 0
    end: int | None = None


def cut_files(
    client: Client,
    paths: Paths,
    output: PathLike,
    *,
    segmenter: Segmenter | None = None,
    search: bool = False,
    format: str = "text",
    delimiter: str = " ",
    encoding: str = "utf-8",
) -> None:
    """Write to `output`, on this machine, what `yinma cut` writes for these files.

    Parameters
    ----------
    client : dask.distributed.Client
    paths : str, path or list of them
        Files that every worker can read at these paths.
    output : str or path
        The file to write. It changes only if the run succeeds.
    segmenter : Segmenter, optional
        By default the bundled "zh".
    search : bool
        Whether each word is preceded by the shorter words inside it.
    format : {"text", "json", "conllu"}
    delimiter : str
        What plain output puts between items.
    encoding : str
        The encoding of the files. Output is UTF-8.

    Raises
    ------
    YinmaError
        If an argument is wrong, or a file cannot be read or written.

    Examples
    --------
    >>> from dask.distributed import Client
    >>> _ = Path("in.txt").write_text("他在北京工作", "utf-8")
    >>> local = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None}
    >>> with Client(processes=False, **local) as client:
    ...     cut_files(client, "in.txt", "out.txt")
    >>> Path("out.txt").read_text("utf-8")
    '他 在 北京 工作\\n'
    """
    model = check_model("segmenter", segmenter or Segmenter.load("zh"), Segmenter)
    _write(client, CutJob(model, WordFormat(format, delimiter), search), paths, output, encoding)


def tag_files(
    client: Client,
    paths: Paths,
    output: PathLike,
    *,
    tagger: Tagger | None = None,
    format: str | None = None,
    delimiter: str = " ",
    encoding: str = "utf-8",
) -> None:
    """Write to `output`, on this machine, what `yinma tag` writes for these files.

    Parameters
    ----------
    client : dask.distributed.Client
    paths : str, path or list of them
        Files that every worker can read at these paths.
    output : str or path
        The file to write. It changes only if the run succeeds.
    tagger : Tagger, optional
        By default the bundled one for each line's language.
    format : {"text", "json", "conllu"}, optional
        By default CoNLL-U for CoNLL-U, and otherwise text.
    delimiter : str
        What plain output puts between items.
    encoding : str
        The encoding of the files. Output is UTF-8.

    Raises
    ------
    YinmaError
        If an argument is wrong, or a file cannot be read or written.

    Examples
    --------
    >>> from dask.distributed import Client
    >>> _ = Path("in.txt").write_text("She reads books", "utf-8")
    >>> local = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None}
    >>> with Client(processes=False, **local) as client:
    ...     tag_files(client, "in.txt", "out.txt")
    >>> Path("out.txt").read_text("utf-8")
    'She/PRON reads/VERB books/NOUN\\n'
    """
    model = None if tagger is None else check_model("tagger", tagger, Tagger)
    layout = WordFormat(format or "text", delimiter, tag_column_for(model))
    _write(client, TagJob(model, layout, keep_conllu=format is None), paths, output, encoding)


def decode_files(
    client: Client,
    paths: Paths,
    output: PathLike,
    *,
    hmm: HMM,
    format: str = "text",
    delimiter: str = " ",
    encoding: str = "utf-8",
) -> None:
    """Write to `output`, on this machine, what `yinma decode` writes for these files.

    Parameters
    ----------
    client : dask.distributed.Client
    paths : str, path or list of them
        Files that every worker can read at these paths.
    output : str or path
        The file to write. It changes only if the run succeeds.
    hmm : HMM
        The model. Each line of the files is one sequence of its observations.
    format : {"text", "json"}
    delimiter : str
        What plain output puts between items.
    encoding : str
        The encoding of the files. Output is UTF-8.

    Raises
    ------
    YinmaError
        If an argument is wrong, or a file cannot be read or written.

    Examples
    --------
    >>> from dask.distributed import Client
    >>> hmm = HMM([1, 0], [[0, 1], [1, 0]], [[1, 0], [0, 1]], symbols=["a", "b"])
    >>> _ = Path("in.txt").write_text("a b a", "utf-8")
    >>> local = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None}
    >>> with Client(processes=False, **local) as client:
    ...     decode_files(client, "in.txt", "out.txt", hmm=hmm)
    >>> Path("out.txt").read_text("utf-8")
    '0 1 0\\n'
    """
    choice("format", format, ("text", "json"))
    notation = notation_for(check_model("hmm", hmm, HMM).symbols)
    _write(client, DecodeJob(hmm, notation, format, delimiter), paths, output, encoding)


def run_job(client: Client, job: Job, paths: Paths, encoding: str) -> Iterator[bytes]:
    """The job's output for the files, piece by piece and in order."""
    tasks.check_client(client)
    plans = tasks.spread(client, _divide, tasks.file_names(paths), encoding, PIECE_BYTES)
    pieces = list(chain.from_iterable(tasks.in_order(client, plans)))
    futures = tasks.spread(client, _convert, pieces, tasks.share(client, job))
    with progress("On the cluster", len(pieces)) as advance:
        for result in job.merge(tasks.in_order(client, futures)):
            advance(1)
            yield result


def _write(client: Client, job: Job, paths: Paths, output: PathLike, encoding: str) -> None:
    names = tasks.file_names(paths)
    if Path(tasks.file_names(output)[0]).resolve() in (Path(name).resolve() for name in names):
        raise YinmaError(f"output is {str(output)!r}, which is an input", "Write to another file.")
    with atomic_write(output) as file:
        file.writelines(run_job(client, job, names, encoding))


def _divide(path: str, encoding: str, piece_bytes: int) -> list[Piece]:
    first_lines = list(islice(read_lines(path, encoding=encoding), SAMPLE_LINES))
    if (
        is_gzip(path)
        or codecs.lookup(encoding).name not in _DIVISIBLE_ENCODINGS
        or conllu.is_conllu(path, first_lines)
    ):
        return [Piece(path, encoding)]
    bounds = [0]
    with open_bytes(path) as file:
        size = file.seek(0, io.SEEK_END)
        while bounds[-1] < size:
            file.seek(min(bounds[-1] + piece_bytes, size))
            while (rest := file.readline(BLOCK_BYTES)) and not rest.endswith(b"\n"):
                pass
            bounds.append(file.tell())
    return [Piece(path, encoding, begin, end) for begin, end in pairwise(bounds)]


def _convert(piece: Piece, job: Job) -> bytes:
    def run(first_line: int) -> bytes:
        blocks = read_blocks(_open(piece), encoding=piece.encoding, first_line=first_line)
        return b"".join(job.run(blocks, threads=1))

    if not piece.begin:
        return run(1)
    try:
        return run(2)
    except YinmaError:
        # Only a message needs to know how many lines came before, so only now are they counted.
        return run(1 + _lines_before(piece))


def _open(piece: Piece) -> Source:
    if piece.end is None:
        return piece.path
    with open_bytes(piece.path) as file:
        file.seek(piece.begin)
        stream = io.BytesIO(file.read(piece.end - piece.begin))
    stream.name = piece.path
    return stream


def _lines_before(piece: Piece) -> int:
    n_lines = n_bytes = 0
    # Latin-1 reads every byte as one character, and newline="" keeps each line's true length.
    with Path(piece.path).open(encoding="latin-1", newline="") as file:
        while n_bytes < piece.begin:
            n_bytes += len(file.readline()) or piece.begin
            n_lines += 1
    return n_lines
