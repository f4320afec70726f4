"""Being a good process: messages and exit statuses, closed pipes, and Ctrl-C."""

import io
import os
import signal
import sys
import threading
import warnings
from contextlib import suppress
from types import FrameType
from typing import NoReturn

import click

from yinma.display.format import printable
from yinma.errors import YinmaError
from yinma.io.atomic import discard_partial_files

# Only Windows has SIGBREAK, and it has no SIGHUP.
_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
_SHOW_CURSOR = b"\x1b[?25h\n"


class Commands(click.Group):
    """Commands that report bad input in one message, with exit status 1."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> object:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: note(f"Warning: {message}")
                return super().invoke(ctx)
        except YinmaError as error:
            raise click.ClickException(printable(error)) from None
        except MemoryError:
            raise click.ClickException(
                "out of memory. Try shorter lines, a smaller model or fewer --threads."
            ) from None
        except BrokenPipeError:  # the reader has all that it wants, as with `| head`
            ctx.exit(0)


def note(message: object) -> None:
    """Tell the user something on standard error."""
    click.echo(printable(message), err=True)


def run_as_process(command: click.Command) -> NoReturn:
    """Run `command` with the arguments of this process, and exit with its status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    for name in _STOP_SIGNALS:
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) != signal.SIG_IGN:  # `nohup` ignores SIGHUP
            signal.signal(number, _stop)
    status: str | int | None = 1

    def work() -> None:
        nonlocal status
        try:
            # click would expand ~, * and %NAME% in every argument on Windows, -t TEXT included.
            command.main(prog_name="yinma", windows_expand_args=False)
        except SystemExit as finished:
            status = finished.code

    # Python handles signals on its main thread only, and not while that is in a kernel or in the
    # compiler. So the main thread just waits.
    worker = threading.Thread(target=work, name="yinma-command", daemon=True)
    worker.start()
    while worker.is_alive():
        worker.join(0.2)
    _settle_stdout()
    sys.exit(status)


def _stop(number: int, frame: FrameType | None) -> NoReturn:
    discard_partial_files()
    with suppress(OSError):  # after SIGHUP the terminal is gone
        if os.isatty(2):
            os.write(2, _SHOW_CURSOR)  # a progress bar hides it
    os._exit(128 + number)


def _settle_stdout() -> None:
    """Keep Python from reporting, as it exits, a failed write that the command has dealt with."""
    with suppress(AttributeError):  # standard output may be closed
        try:
            sys.stdout.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
