"""The base of `Segmenter` and `Tagger`: files, metadata and the calibration."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from copy import deepcopy
from functools import cache
from pathlib import Path
from types import MappingProxyType
from typing import Any, ClassVar, Self

import numpy as np

from yinma.arrays import Array
from yinma.bundled import BUNDLED, bundled_path
from yinma.checks import short_repr
from yinma.errors import YinmaError, did_you_mean
from yinma.io import model_file
from yinma.io.text import PathLike, as_path
from yinma.labeling.calibration import Calibration
from yinma.labeling.options import CONTEXTS, METHODS

# These describe one model, and are not true of another that is trained on from it.
_NOT_INHERITED = ("name", "scores")


class Labeler(ABC):
    """A trained model of text. It never changes, so threads may share it."""

    _kind: ClassVar[str]
    _fixed_metadata: ClassVar[frozenset[str]] = frozenset({"method", "context"})
    _calibration: Calibration | None
    _metadata: dict[str, Any]

    @classmethod
    @abstractmethod
    def from_saved(cls, saved: model_file.Saved) -> Self:
        """The model in a file that has been read."""

    @abstractmethod
    def contents(self) -> tuple[dict[str, Array], dict[str, Any]]:
        """The arrays and the metadata of the model's file. Do not change them."""

    @classmethod
    def _load(cls, name_or_path: PathLike) -> Self:
        names = BUNDLED[cls._kind]
        if isinstance(name_or_path, str) and name_or_path in names:
            return cls._load_bundled(name_or_path)
        path = as_path(name_or_path, "name_or_path")
        if name_or_path == path.stem and not path.exists():
            raise YinmaError(
                f"{name_or_path!r} is neither a bundled {cls._kind} nor a file",
                f"{did_you_mean(name_or_path, names)} Give a path, or one of "
                f"{', '.join(names)}.".lstrip(),
            )
        return cls.from_saved(model_file.load(path, cls._kind))

    @classmethod
    @cache
    def _load_bundled(cls, name: str) -> Self:
        return cls.from_saved(model_file.load(bundled_path(cls._kind, name), cls._kind))

    def save(self, path: PathLike) -> None:
        """Write the model, with all that a user has added to it, for `load` to read.

        Parameters
        ----------
        path : str or Path
            The file. It is replaced only once the new one is whole.

        Raises
        ------
        YinmaError
            If the file cannot be written, or the metadata is not JSON.

        Examples
        --------
        >>> import yinma
        >>> yinma.Segmenter.train([["我们", "读书"]]).save("mine.yinma")
        >>> yinma.load("mine.yinma").cut("我们读书")
        ['我们', '读书']
        """
        model_file.save(path, self._kind, *self.contents(), compress=True)

    @property
    def metadata(self) -> Mapping[str, Any]:
        """How the model was trained; for a bundled one also its sources, licence and scores.

        Examples
        --------
        >>> import yinma
        >>> yinma.Tagger.load("en").metadata["licence"]
        'CC BY-SA 4.0'
        """
        return MappingProxyType(deepcopy(self._metadata))

    def with_metadata(self, **more: object) -> Self:
        """The same model with more to say of itself, such as its sources and licence.

        Parameters
        ----------
        **more
            Entries to add or replace. `save` needs values that JSON can hold.

        Returns
        -------
        Segmenter or Tagger

        Raises
        ------
        YinmaError
            If an entry is one that training fixed, such as `method`.

        Examples
        --------
        >>> import yinma
        >>> yinma.Segmenter.load("zh").with_metadata(owner="search").metadata["owner"]
        'search'
        """
        if fixed := more.keys() & self._fixed_metadata:
            raise YinmaError(f"{min(fixed)} is fixed by training", "Give your note another name.")
        return self._replace(_metadata=self._metadata | deepcopy(more))

    def _replace(self, **attributes: object) -> Self:
        """A copy with other values for attributes from which nothing else is derived."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), **attributes)
        return other

    def _known_calibration(self) -> Calibration:
        if self._calibration is None:
            raise YinmaError(
                f"this {self._kind} was saved by yinma 0.1, which did not record what its scores "
                "are worth",
                "Train it again, or call .calibrated(gold) with sentences that are new to it.",
            )
        return self._calibration

    @classmethod
    def _checked_initial(cls, initial: object) -> Self:
        if not isinstance(initial, cls):
            name = cls.__name__
            raise YinmaError(
                f"initial is {short_repr(initial)}", f"Give a {name}, from {name}.load."
            )
        return initial

    def _inherited_metadata(self) -> dict[str, Any]:
        """For a model that goes on from this one, whose sources and licence still apply."""
        kept = {name: value for name, value in self._metadata.items() if name not in _NOT_INHERITED}
        return deepcopy(kept) | {"initial": self._metadata.get("name", f"a user's {self._kind}")}

    def _calibration_array(self) -> dict[str, Array]:
        return {} if self._calibration is None else {"calibration": np.array(self._calibration)}

    def __reduce__(self) -> tuple[Any, ...]:
        saved = model_file.Saved(self._kind, *self.contents(), Path("a pickle"))
        return type(self).from_saved, (saved,)


def check_metadata(saved: model_file.Saved, **allowed: tuple[object, ...]) -> None:
    """Refuse a file unless its method, its context and these entries have allowed values."""
    for name, values in {"method": METHODS, "context": CONTEXTS, **allowed}.items():
        value = saved.metadata.get(name)
        if value not in values or isinstance(value, float):
            raise saved.damaged(f"its {name} is {short_repr(value)}")
