"""A progress bar on standard error, shown on a terminal only."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

# Quick jobs finish without a flicker, and without importing rich.
_DELAY_SECONDS = 0.5
# A terminal has room for one live display: the outermost job's.
_terminal = threading.Lock()


@contextmanager
def progress(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Give a function that moves the bar on by some units of `total`, which may be unknown."""
    if sys.stderr is None or not sys.stderr.isatty() or not _terminal.acquire(blocking=False):
        yield lambda amount: None
        return
    with ExitStack() as stack:
        stack.callback(_terminal.release)
        show_from = time.monotonic() + _DELAY_SECONDS
        updating = threading.Lock()
        done = 0.0
        show: Callable[[float], None] | None = None

        def advance(amount: float) -> None:
            nonlocal done, show
            with updating:
                done += amount
                if show is None and time.monotonic() >= show_from:
                    show = stack.enter_context(_bar(description, total))
                if show is not None:
                    show(done)

        yield advance


@contextmanager
def _bar(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    from rich import progress as bars
    from rich.console import Console

    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as display:
        task = display.add_task(description, total=total)
        yield lambda done: display.update(task, completed=done)
