"""Hidden Markov models: a start, transitions and emissions, with their inference and training."""

from yinma.display.trellis import Trellis
from yinma.hmm.base.options import FitOptions
from yinma.hmm.base.transforms import Parameter, Positive, PositiveDefinite, Real, Simplex
from yinma.hmm.emissions import (
    FAMILIES,
    Categorical,
    Emissions,
    Gaussian,
    GaussianMixture,
    Independent,
    Multinomial,
    Poisson,
)
from yinma.hmm.model import HMM
from yinma.hmm.training.baum_welch import fit_unsupervised
from yinma.hmm.training.result import Fit
from yinma.hmm.training.supervised import fit_supervised

__all__ = [
    "FAMILIES",
    "HMM",
    "Categorical",
    "Emissions",
    "Fit",
    "FitOptions",
    "Gaussian",
    "GaussianMixture",
    "Independent",
    "Multinomial",
    "Parameter",
    "Poisson",
    "Positive",
    "PositiveDefinite",
    "Real",
    "Simplex",
    "Trellis",
    "fit_supervised",
    "fit_unsupervised",
]
