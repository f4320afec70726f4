"""Hidden Markov models: parameters, emission families, training, and showing the work."""

from yinma.display.trellis import Trellis
from yinma.hmm.emissions.base import Emissions
from yinma.hmm.emissions.categorical import Categorical
from yinma.hmm.emissions.counts import Multinomial, Poisson
from yinma.hmm.emissions.gaussian import Gaussian
from yinma.hmm.emissions.independent import Independent
from yinma.hmm.emissions.mixture import GaussianMixture
from yinma.hmm.model import HMM
from yinma.hmm.training.baum_welch import fit_unsupervised
from yinma.hmm.training.result import Fit
from yinma.hmm.training.supervised import fit_supervised

__all__ = [
    "HMM",
    "Categorical",
    "Emissions",
    "Fit",
    "Gaussian",
    "GaussianMixture",
    "Independent",
    "Multinomial",
    "Poisson",
    "Trellis",
    "fit_supervised",
    "fit_unsupervised",
]
