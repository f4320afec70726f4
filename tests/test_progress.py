import io
import sys

import pytest

from yinma import YinmaError
from yinma import progress as module
from yinma.extras import require


class Screen(io.StringIO):
    is_terminal = True

    def isatty(self):
        return self.is_terminal


@pytest.mark.parametrize("is_terminal", [True, False])
def test_only_the_outer_bar_shows_and_only_on_a_terminal(is_terminal, monkeypatch):
    screen = Screen()
    screen.is_terminal = is_terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(module, "_DELAY_SECONDS", 0)
    monkeypatch.setenv("TERM", "xterm")
    with module.progress("[red]outer", 2) as outer, module.progress("inner", None) as inner:
        outer(1)
        inner(1)
    assert ("[red]outer" in screen.getvalue()) == is_terminal
    assert "inner" not in screen.getvalue()


def test_a_missing_extra_gives_the_command_that_installs_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(YinmaError, match=r'pip install "yinma\[dask\]"') as caught:
        require("distributed", "dask")
    assert isinstance(caught.value, ImportError)
