"""The emission families. A family registers itself when its file is imported here."""

from yinma.hmm.emissions.base import FAMILIES, Emissions
from yinma.hmm.emissions.categorical import Categorical
from yinma.hmm.emissions.gaussian import Gaussian
from yinma.hmm.emissions.independent import Independent
from yinma.hmm.emissions.mixture import GaussianMixture
from yinma.hmm.emissions.multinomial import Multinomial
from yinma.hmm.emissions.poisson import Poisson

__all__ = [
    "FAMILIES",
    "Categorical",
    "Emissions",
    "Gaussian",
    "GaussianMixture",
    "Independent",
    "Multinomial",
    "Poisson",
]
