"""The types of users' arguments."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike


class Shaped(Protocol):
    """A table of another library: a DataFrame, an Arrow table or a SciPy sparse matrix."""

    @property
    def shape(self) -> tuple[int, ...]: ...


#: One sequence, with an entry for each step: a name, a number, a row or None.
Observations: TypeAlias = Iterable[object] | Shaped
#: A list of sequences, or with `lengths` one sequence to be cut up.
Sequences: TypeAlias = Iterable[Observations] | Observations
#: The covariates of some steps: a table, a mapping of columns, or a row for each step.
Covariates: TypeAlias = Observations | Mapping[Any, Observations]
#: For each step a state, a set of states or None.
KnownStates: TypeAlias = Iterable[object]
Lengths: TypeAlias = Iterable[int]
#: Distinct names of states, symbols or columns, in order.
Labels: TypeAlias = Iterable[Hashable]
#: A parameter: an array, a mapping from names to numbers or rows, or a labelled table.
Numbers: TypeAlias = ArrayLike | Mapping[Any, object] | Iterable[object] | Shaped
Seed: TypeAlias = int | np.random.Generator | None
