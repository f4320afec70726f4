"""What only a real process can show: signals, pipes, locales, caches and forks."""

import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from subprocess import PIPE

import pytest

import yinma
from tests.command import refusal, run
from tests.samples import FEVER, RAW, TAGGED, write

resource = pytest.importorskip("resource", reason="these tests need POSIX")

COMMAND = [sys.executable, "-m", "yinma"]
DECODE = ["decode", FEVER, "-t", "normal cold dizzy"]
DECODED = b"healthy healthy fever\n"
PATIENCE = 120


@pytest.fixture
def start():
    """Start the command with pipes, and make sure that it ends with the test."""
    processes = []

    def start(*arguments, **options):
        streams = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE}
        processes.append(subprocess.Popen([*COMMAND, *arguments], **streams | options))
        return processes[-1]

    yield start
    for process in processes:
        with process:
            process.kill()


def finish(process):
    output, errors = process.communicate(timeout=PATIENCE)
    return process.returncode, output, errors


def test_help_loads_no_numba():
    program = (
        "import sys, yinma.cli; yinma.cli.app(['train', 'hmm', '--help'], standalone_mode=False); "
        "assert not {'numba', 'numpy'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", program], check=True, stdout=PIPE)


def test_an_output_never_replaces_an_input():
    text, words = write(Path("in.txt"), TAGGED), write(Path("words.txt"), "公园\n")
    model = shutil.copy(FEVER, "model.json")
    Path("soft").symlink_to(text)
    Path("hard").hardlink_to(text)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for arguments in [
        *(["cut", text, "-o", name] for name in (text, "./in.txt", "soft", "hard")),
        ["tag", text, "-u", words, "-o", words],
        ["decode", model, "-t", "cold", "-o", model],
        ["decode", model, "-t", "cold", "--plot", model],
        ["train", "hmm", text, "-o", text],
        ["eval", "hmm", model, text, "-o", text],
        ["inspect", model, "-o", model],
    ]:
        assert "would overwrite" in refusal(*arguments, status=2)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_redirections_count_as_inputs_and_outputs(start):
    text = write(Path("in.txt"), RAW)
    with Path(text).open("rb") as reading, Path(text).open("ab") as appending:
        assert finish(start("cut", "-o", text, stdin=reading))[0] == 2
        assert finish(start("cut", text, stdout=appending))[0] == 2
    assert Path(text).read_bytes() == RAW.encode()


def test_bad_bytes_late_in_a_file_leave_the_old_output():
    Path("in.txt").write_bytes(RAW.encode() * 10_000 + b"\xff")
    write(Path("out"), "old")
    assert "line 40001" in refusal("cut", "in.txt", "-o", "out")
    assert sorted(os.listdir()) == ["in.txt", "out"]  # noqa: PTH208
    assert Path("out").read_bytes() == b"old"
    assert run("cut", "-t", "他", "-o", os.devnull) == ""


def test_a_full_disk_is_one_clear_line(start):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    write(Path("out"), "old")
    status, _, errors = finish(start("inspect", "-o", "out", preexec_fn=small_disk))
    assert (status, errors.count(b"\n")) == (1, 1)
    assert b"cannot write out" in errors
    assert [path.read_bytes() for path in Path().iterdir()] == [b"old"]
    if Path("/dev/full").exists():
        with Path("/dev/full").open("wb") as full:
            status, _, errors = finish(start("inspect", "zh", stdout=full))
        assert (status, errors.count(b"\n")) == (1, 1)
        assert b"cannot write standard output: No space left" in errors


def test_a_slow_pipe_is_answered_line_by_line_in_any_locale_and_may_close(start):
    run("cut", "-t", "他")  # compiles
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONIOENCODING": "cp1252"}
    process = start("cut", "--threads", "2", "-d", "｜", env=os.environ | locale, bufsize=0)
    with ThreadPoolExecutor(1) as pool:
        try:
            for written, answer in [("他在\n我", "他｜在\n"), ("们\n", "我们\n")]:
                process.stdin.write(written.encode())
                assert pool.submit(process.stdout.readline).result(PATIENCE) == answer.encode()
        except BaseException:
            process.kill()
            raise
    process.stdout.close()
    process.stdin.write("他\n".encode())
    assert (process.wait(PATIENCE), process.stderr.read()) == (0, b"")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_stops_the_run_and_leaves_the_old_output(number, start):
    write(Path("out"), "old")

    def as_at_a_terminal():
        for each in (signal.SIGINT, signal.SIGHUP):
            signal.signal(each, signal.SIG_DFL)

    process = start("cut", "-o", "out", preexec_fn=as_at_a_terminal)
    process.stdin.write(RAW.encode())
    process.stdin.flush()
    deadline = time.monotonic() + PATIENCE
    while not any(path.stat().st_size for path in Path().glob(".out.*.part")):
        assert time.monotonic() < deadline and process.poll() is None
        time.sleep(0.01)
    process.send_signal(number)
    assert process.wait(PATIENCE) in (128 + number, -signal.SIGKILL)
    assert process.stderr.read() == b""
    assert Path("out").read_bytes() == b"old"
    assert len(list(Path().iterdir())) == (2 if number == signal.SIGKILL else 1)


def test_processes_may_compile_at_once_and_the_next_compiles_nothing(start, tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    racers = [start(*DECODE, env=environment) for _ in range(2)]
    assert list(map(finish, racers)) == [(0, DECODED, b"")] * 2
    files = {path: path.stat().st_ino for path in tmp_path.rglob("*.nbc")}
    assert finish(start(*DECODE, env=environment)) == (0, DECODED, b"")
    assert files and files == {path: path.stat().st_ino for path in tmp_path.rglob("*.nbc")}


def test_an_install_with_nowhere_to_write(start, tmp_path):
    package = tmp_path / "site" / "yinma"
    skipped = shutil.ignore_patterns("__pycache__", "*.yinma")
    shutil.copytree(Path(yinma.__file__).parent, package, ignore=skipped)
    # A file in the way stops even root from making the cache's folder.
    for init in package.rglob("__init__.py"):
        (init.parent / "__pycache__").touch()
    environment = {"PYTHONPATH": str(package.parent), "HOME": str(package / "__pycache__")}
    assert finish(start(*DECODE, env=environment)) == (0, DECODED, b"")
    assert not list(tmp_path.rglob("*.nbi"))


def test_threads_and_forks_share_models():
    program = f"""
import multiprocessing, yinma
from concurrent.futures import ThreadPoolExecutor

hmm, segmenter = yinma.load({FEVER!r}), yinma.Segmenter.load()
lines = {RAW!r}.split() * 200

def work(skip):
    paths = hmm.decode_many([["normal", "dizzy"] * skip] * 50, threads=2)
    cut = segmenter.cut_many(lines[skip:], threads=2)
    return paths.ids.tolist(), cut, [yinma.tag(line) for line in lines[skip:]]

with ThreadPoolExecutor(8) as threads:
    threaded = list(threads.map(work, range(1, 9)))
with multiprocessing.get_context("fork").Pool(2) as forks:
    assert forks.map(work, range(1, 9)) == threaded == list(map(work, range(1, 9)))
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=PATIENCE)
