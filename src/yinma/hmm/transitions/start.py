"""The distribution of the first state."""

from collections.abc import Mapping
from typing import Self

import numpy as np

from yinma.arrays import Floats
from yinma.hmm.base.immutable import read_only
from yinma.hmm.base.multinomial import reestimated, smoothing_prior
from yinma.hmm.base.options import FitOptions
from yinma.hmm.base.part import Part
from yinma.hmm.base.transforms import Parameter, Simplex
from yinma.hmm.inputs.parameters import divisors, require_probabilities
from yinma.hmm.inputs.vocabulary import Vocabulary


class Start(Part):
    """(K,) `probabilities`, free of the transitions."""

    def __init__(self, probabilities: Floats, states: Vocabulary) -> None:
        require_probabilities("start", probabilities, states)
        n_possible = int(np.count_nonzero(probabilities))
        total = divisors(probabilities.sum(keepdims=True), n_possible, lambda _: "start")
        self.probabilities = read_only(probabilities / total)
        self._seal()

    def declared_parameters(self) -> Mapping[str, Parameter]:
        return {"start": Simplex(self.probabilities)}

    def with_parameters(self, values: Mapping[str, Floats]) -> Self:
        return self._replace(probabilities=read_only(values.get("start", self.probabilities)))

    def updated(self, counts: Floats, options: FitOptions) -> Self:
        """The M-step, from the (K,) expected numbers of sequences that begin in each state."""
        if "start" in options.frozen:
            return self
        return self.with_parameters({"start": reestimated(self.probabilities, counts, options)})

    def log_prior(self, options: FitOptions) -> float:
        return smoothing_prior("start", self.probabilities, options)
