"""What the start, the transitions and the emissions of a model have in common."""

from collections.abc import Hashable, Mapping
from itertools import accumulate, pairwise
from typing import Generic, Self, TypeVar

import numpy as np

from yinma.arrays import Floats
from yinma.errors import YinmaError
from yinma.hmm.base.immutable import Immutable, read_only
from yinma.hmm.base.options import FitOptions
from yinma.hmm.base.transforms import Parameter

NONE_FROZEN: frozenset[str] = frozenset()


class Part(Immutable):
    """A group of parameters that has its own M-step, and can be seen as a vector."""

    #: The labels of the further columns of the data that this part depends on.
    covariate_names: tuple[Hashable, ...] = ()

    def declared_parameters(self) -> Mapping[str, Parameter]:
        """Each parameter that a fit may choose, by name, with the values that it may take."""
        return {}

    def free_parameters(self, frozen: frozenset[str] = NONE_FROZEN) -> Mapping[str, Parameter]:
        """`declared_parameters`, without those that are `frozen`."""
        declared = self.declared_parameters().items()
        return {name: parameter for name, parameter in declared if name not in frozen}

    def with_parameters(self, values: Mapping[str, Floats]) -> Self:
        """This part with other values, which must be valid, for some of its declared parameters."""
        arrays = {name: read_only(value) for name, value in values.items()}
        return self._replace(**arrays) if arrays else self

    def to_unconstrained(self, frozen: frozenset[str] = NONE_FROZEN) -> Floats:
        """The free parameters as one vector, in which any real numbers would be valid."""
        free = self.free_parameters(frozen).values()
        return np.concatenate([np.empty(0), *(each.to_unconstrained() for each in free)])

    def from_unconstrained(self, vector: Floats, frozen: frozenset[str] = NONE_FROZEN) -> Self:
        """This part with its free parameters taken from a vector like `to_unconstrained`'s."""
        coordinates = Coordinates(self, frozen)
        if np.shape(vector) != (size := coordinates.origin.shape):
            raise YinmaError(f"vector has shape {np.shape(vector)}", f"Give {size[0]} numbers.")
        return coordinates.part_at(np.asarray(vector, float))

    def pulled_back(self, slopes: Mapping[str, Floats], frozen: frozenset[str]) -> Floats:
        """The gradient along `to_unconstrained`, from what each `Parameter.pulled_back` takes."""
        free = self.free_parameters(frozen).items()
        return np.concatenate([np.empty(0), *(each.pulled_back(slopes[key]) for key, each in free)])

    def count_free(self, frozen: frozenset[str] = NONE_FROZEN) -> int:
        """How many numbers a fit chooses."""
        return sum(parameter.size for parameter in self.free_parameters(frozen).values())

    def log_prior(self, options: FitOptions) -> float:
        """The term that `options.smoothing` adds to the objective."""
        return 0.0


SomePart = TypeVar("SomePart", bound=Part)


class Coordinates(Generic[SomePart]):
    """A part's free parameters as a vector, laid out once for the many trials of a search."""

    def __init__(self, part: SomePart, frozen: frozenset[str]) -> None:
        self._part, self.parameters = part, part.free_parameters(frozen)
        pieces = [parameter.to_unconstrained() for parameter in self.parameters.values()]
        sizes = list(map(len, pieces))
        #: The part's own vector, and where each parameter stands in it.
        self.origin: Floats = np.concatenate([np.empty(0), *pieces])
        edges = pairwise(accumulate(sizes, initial=0))
        self.places = {
            name: slice(*pair) for name, pair in zip(self.parameters, edges, strict=True)
        }
        #: Which numbers are logarithms or log-odds, and so have no units.
        bounded = [parameter.bounds[0] > -np.inf for parameter in self.parameters.values()]
        self.is_bounded = np.array(bounded, bool).repeat(sizes)

    def part_at(self, vector: Floats) -> SomePart:
        free = self.parameters.items()
        values = {name: each.from_unconstrained(vector[self.places[name]]) for name, each in free}
        return self._part.with_parameters(values)


def prefixed(parts: Mapping[str, Mapping[str, Parameter]]) -> dict[str, Parameter]:
    """Several parts' parameters in one mapping, as "part.name"."""
    return {f"{key}.{name}": each for key, own in parts.items() for name, each in own.items()}


def under(key: str, values: Mapping[str, Floats]) -> dict[str, Floats]:
    """The values that `prefixed` named for one part, under their own names."""
    pairs = ((name.partition("."), value) for name, value in values.items())
    return {name: value for (head, _, name), value in pairs if head == key}
