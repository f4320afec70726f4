"""Optional dependencies, imported when they are first used."""

from importlib import import_module
from typing import Any

from yinma.errors import YinmaError


class MissingExtraError(YinmaError, ImportError):
    """A feature needs a package that is not installed."""


def require(module_name: str, extra: str) -> Any:
    """Import a module, or say which command installs the extra that brings it."""
    try:
        return import_module(module_name)
    except ImportError as error:
        raise MissingExtraError(
            f"this needs {module_name.partition('.')[0]}, which could not be imported ({error})",
            f'Install it with: pip install "yinma[{extra}]" '
            f'(in a clone of yinma: pip install ".[{extra}]").',
        ) from None
