"""Hidden Markov models: a start, transitions and emissions, with their inference and training."""

from yinma.display.trellis import Trellis
from yinma.hmm.base.options import FitOptions
from yinma.hmm.base.transforms import (
    Parameter,
    Positive,
    PositiveDefinite,
    Probability,
    Real,
    Simplex,
)
from yinma.hmm.emissions import (
    FAMILIES,
    Bernoulli,
    Categorical,
    Emissions,
    Gamma,
    Gaussian,
    GaussianMixture,
    Independent,
    LogNormal,
    Multinomial,
    NegativeBinomial,
    Poisson,
    Regression,
    StudentT,
    VonMises,
)
from yinma.hmm.emissions.marginals import Marginal
from yinma.hmm.model import HMM
from yinma.hmm.predictive import Prediction
from yinma.hmm.training.baum_welch import fit_unsupervised
from yinma.hmm.training.result import Fit
from yinma.hmm.training.supervised import fit_supervised
from yinma.hmm.training.uncertainty import Interval
from yinma.hmm.transitions.logistic import Logistic

__all__ = [
    "FAMILIES",
    "HMM",
    "Bernoulli",
    "Categorical",
    "Emissions",
    "Fit",
    "FitOptions",
    "Gamma",
    "Gaussian",
    "GaussianMixture",
    "Independent",
    "Interval",
    "LogNormal",
    "Logistic",
    "Marginal",
    "Multinomial",
    "NegativeBinomial",
    "Parameter",
    "Poisson",
    "Positive",
    "PositiveDefinite",
    "Prediction",
    "Probability",
    "Real",
    "Regression",
    "Simplex",
    "StudentT",
    "Trellis",
    "VonMises",
    "fit_supervised",
    "fit_unsupervised",
]
