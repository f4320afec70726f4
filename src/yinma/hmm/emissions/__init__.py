"""The emission families. A family registers itself when its file is imported here."""

from yinma.hmm.emissions.base import FAMILIES, Emissions
from yinma.hmm.emissions.bernoulli import Bernoulli
from yinma.hmm.emissions.categorical import Categorical
from yinma.hmm.emissions.gamma import Gamma
from yinma.hmm.emissions.gaussian import Gaussian
from yinma.hmm.emissions.independent import Independent
from yinma.hmm.emissions.log_normal import LogNormal
from yinma.hmm.emissions.mixture import GaussianMixture
from yinma.hmm.emissions.multinomial import Multinomial
from yinma.hmm.emissions.negative_binomial import NegativeBinomial
from yinma.hmm.emissions.poisson import Poisson
from yinma.hmm.emissions.regression import Regression
from yinma.hmm.emissions.student_t import StudentT
from yinma.hmm.emissions.von_mises import VonMises

__all__ = [
    "FAMILIES",
    "Bernoulli",
    "Categorical",
    "Emissions",
    "Gamma",
    "Gaussian",
    "GaussianMixture",
    "Independent",
    "LogNormal",
    "Multinomial",
    "NegativeBinomial",
    "Poisson",
    "Regression",
    "StudentT",
    "VonMises",
]
