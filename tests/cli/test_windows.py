"""What differs on Windows, acted out on any platform."""

import errno
import io
import signal
import sys
from pathlib import Path
from types import SimpleNamespace

import click
import pytest

from tests.command import run
from tests.samples import write
from yinma.cli import options, outputs, process


def test_wildcards_name_files_and_leave_text_alone(monkeypatch):
    monkeypatch.setattr(options, "sys", SimpleNamespace(platform="win32"))
    write(Path("a[1].txt"), "他\n")
    write(Path("b.txt"), "她\n")
    assert run("cut", "*.txt", "a[1].txt") == "他\n她\n他\n"
    assert run("cut", "-d", "", "-t", "*.txt") == "*.txt\n"


def test_click_is_told_not_to_expand_arguments(monkeypatch):
    told = {}
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(click.Command, "main", lambda _, **settings: told.update(settings))
    with pytest.raises(SystemExit):
        process.run_as_process(click.Command("any"))
    assert told["windows_expand_args"] is False


def test_an_invalid_argument_on_standard_output_is_a_closed_pipe(monkeypatch):
    class ClosedPipe(io.BytesIO):
        def write(self, data):
            raise OSError(errno.EINVAL, "Invalid argument")

    windows = SimpleNamespace(
        platform="win32", stdin=sys.stdin, stdout=io.TextIOWrapper(ClosedPipe())
    )
    monkeypatch.setattr(outputs, "sys", windows)
    assert run("inspect", "en") == ""
