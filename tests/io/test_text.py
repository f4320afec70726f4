import errno
import gzip
import io
import os
import random
import re
import threading

import pytest

from tests.samples import FORMS, RAW, saved_as
from yinma import YinmaError, limits
from yinma.io import text as files
from yinma.io.atomic import atomic_write
from yinma.io.text import read_blocks, read_lines


@pytest.mark.parametrize("block_bytes", [1, 7, 2**18])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_as_the_clean_file(form, block_bytes, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "BLOCK_BYTES", block_bytes)
    path, encoding = saved_as(form, "\n" + RAW, tmp_path)
    assert list(read_lines(path, encoding=encoding)) == ["", *RAW.splitlines()]


@pytest.mark.parametrize("seed", range(20))
def test_blocks_hold_the_lines_that_python_reads(seed, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(files, "BLOCK_BYTES", rng.randint(1, 12))
    data = ("a" + "".join(rng.choices("a中😀\r\n\n\0\f\x85\u2028\ufeff", k=60))).encode()
    expected = [line.removesuffix("\n") for line in io.TextIOWrapper(io.BytesIO(data), "utf-8")]
    blocks = list(read_blocks(io.BytesIO(data)))
    numbered = [each for block in blocks for each in enumerate(block.lines(), block.first_line)]
    assert numbered == list(enumerate(expected, 1))


@pytest.mark.parametrize(("data", "lines"), [(b"", []), (b"\xef\xbb\xbf", []), (b"\r", [""])])
def test_nearly_empty_files(data, lines):
    assert list(read_lines(io.BytesIO(data))) == lines


@pytest.mark.parametrize(
    ("data", "line"),
    [
        (b"one\r\ntwo\r\n" + "中文".encode("gbk"), 3),
        (b"one\r" + "中文".encode("big5"), 2),
        ("中文".encode("utf-16"), 1),
        (b"a\n" * 200_000 + "中".encode()[:2], 200_001),
    ],
    ids=["gbk", "big5", "utf-16", "cut short"],
)
def test_other_encodings_are_refused_with_the_line_and_the_option(data, line, tmp_path):
    (tmp_path / "a.txt").write_bytes(data)
    with pytest.raises(YinmaError, match=rf"a\.txt, line {line}: .*--encoding"):
        list(read_lines(tmp_path / "a.txt"))


@pytest.mark.parametrize("encoding", ["klingon", "hex", "", None, 8])
def test_an_encoding_must_be_one_of_text(encoding):
    with pytest.raises(YinmaError, match="encoding is"):
        list(read_lines(io.BytesIO(b"a"), encoding=encoding))


@pytest.mark.parametrize(
    "data", [b"plain", gzip.compress(b"text\n" * 99)[:-9]], ids=["plain", "short"]
)
def test_a_broken_gzip_is_named(data, tmp_path):
    (tmp_path / "a.gz").write_bytes(data)
    with pytest.raises(YinmaError, match=r"a\.gz is not a whole gzip"):
        list(read_lines(tmp_path / "a.gz"))


@pytest.mark.parametrize("path", ["no such file", ".", "", "a\0b", None, 3, b"bytes"])
def test_what_is_not_a_file_is_refused(path):
    with pytest.raises(YinmaError, match=r"cannot read|path is"):
        list(read_lines(path))


def test_an_endless_line_is_refused_at_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_LINE_CHARACTERS", 1_000_000)
    assert len(next(read_lines(io.BytesIO(b"a" * 1_000_000)))) == 1_000_000
    with pytest.raises(YinmaError, match="line 1: the line is over the limit of 1,000,000"):
        next(read_lines("/dev/zero"))


@pytest.mark.parametrize(
    ("failure", "raised"),
    [
        (KeyboardInterrupt(), KeyboardInterrupt),
        (OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)), YinmaError),
    ],
)
def test_a_failed_write_leaves_the_old_file_and_nothing_else(failure, raised, tmp_path):
    path = tmp_path / "out"
    path.write_bytes(b"old")
    with pytest.raises(raised), atomic_write(path) as file:
        file.write(b"new")
        file.flush()
        raise failure
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]


def test_writing_keeps_links_and_permissions(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.write_bytes(b"old")
    target.chmod(0o640)
    link.symlink_to(target)
    with atomic_write(link) as file:
        file.write(b"new")
        assert target.read_bytes() == b"old"
    assert link.is_symlink()
    assert (target.read_bytes(), target.stat().st_mode & 0o777) == (b"new", 0o640)


def test_a_pipe_is_written_and_not_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    received = []
    reader = threading.Thread(target=lambda: received.extend(read_lines(pipe)), daemon=True)
    reader.start()
    with atomic_write(pipe) as file:
        file.write(b"through\n")
    reader.join(10)
    assert received == ["through"]
    assert pipe.is_fifo()


def test_an_open_descriptor_is_added_to(tmp_path):
    with (tmp_path / "log").open("ab", buffering=0) as log:
        log.write(b"old ")
        with atomic_write(f"/dev/fd/{log.fileno()}") as file:
            file.write(b"new")
    assert (tmp_path / "log").read_bytes() == b"old new"


@pytest.mark.parametrize("name", ["out.gz", "长" * 80])
def test_what_is_written_reads_back(name, tmp_path):
    with atomic_write(tmp_path / name) as file:
        file.write(RAW.encode())
    assert list(files.read_lines(tmp_path / name)) == RAW.split("\n")[:-1]


@pytest.mark.parametrize("name", ["missing/out", "."])
def test_an_impossible_place_is_named(name, tmp_path):
    path = tmp_path / name
    with pytest.raises(YinmaError, match=re.escape(f"cannot write {path}")), atomic_write(path):
        pass
