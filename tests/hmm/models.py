"""Models that several test files use."""

import numpy as np

import yinma
from yinma import HMM, Gaussian, GaussianMixture, Independent, Multinomial, Poisson

START = [0.6, 0.4]
TRANSITIONS = [[0.7, 0.3], [0.4, 0.6]]
EMISSIONS = [[0.5, 0.4, 0.1], [0.1, 0.3, 0.6]]
STICKY = [[0.9, 0.1], [0.2, 0.8]]
SYMPTOMS = ["normal", "cold", "dizzy"]

M = HMM(START, TRANSITIONS, EMISSIONS)
FEVER = HMM(START, TRANSITIONS, EMISSIONS, states=["healthy", "fever"], symbols=SYMPTOMS)
EISNER = HMM(
    [0.5, 0.5],
    [[0.8, 0.1], [0.1, 0.8]],
    [[0.7, 0.2, 0.1], [0.1, 0.2, 0.7]],
    end=[0.1, 0.1],
    states=["C", "H"],
    symbols=[1, 2, 3],
)
ICE_CREAMS = list(map(int, "233232322313311121113121112332322"))

_TILTED = [[1.0, 0.6], [0.6, 2.0]]
_COLOURS = yinma.Categorical([[0.8, 0.2], [0.3, 0.7]], symbols=["blue", "red"])

#: Two states of every family, with the `family=` that fits each.
FAMILIES = {
    "categorical": (yinma.Categorical([[0.7, 0.2, 0.1], [0.1, 0.2, 0.7]]), None),
    "scalar": (Gaussian([0, 4], [1, 2]), Gaussian),
    "diagonal": (Gaussian([[0, 1], [4, -2]], [[1, 2], [0.5, 1]]), Gaussian),
    "spherical": (
        Gaussian([[0, 1], [4, -2]], [1, 2], structure="spherical"),
        Gaussian.family(structure="spherical"),
    ),
    "full": (
        Gaussian([[0, 1], [4, -2]], covariances=[_TILTED, [[1, -0.5], [-0.5, 1]]]),
        Gaussian.family(structure="full"),
    ),
    "tied": (
        Gaussian([[0, 1], [4, -2]], covariances=_TILTED, structure="tied"),
        Gaussian.family(structure="tied"),
    ),
    "mixture": (
        GaussianMixture([[0.3, 0.7], [0.5, 0.5]], [[-6, -2], [3, 8]], [[1, 0.5], [1, 1]]),
        GaussianMixture,
    ),
    "poisson": (Poisson([1, 7]), Poisson),
    "multinomial": (Multinomial([[0.2, 0.3, 0.5], [0.6, 0.3, 0.1]], n_trials=12), Multinomial),
    "bernoulli": (yinma.Bernoulli([[0.1, 0.2, 0.8], [0.9, 0.7, 0.1]]), yinma.Bernoulli),
    "gamma": (yinma.Gamma([1, 6], [0.7, 2], [0.1, 0.02]), yinma.Gamma),
    "log-normal": (yinma.LogNormal([[0, 1], [2, -1]], [0.5, 0.8]), yinma.LogNormal),
    "von-mises": (yinma.VonMises([-2.5, 0.5], [2, 4]), yinma.VonMises),
    "student-t": (yinma.StudentT([0, 6], [1, 1.5], [3, 2]), yinma.StudentT),
    "negative-binomial": (yinma.NegativeBinomial([2, 30], [2, 4]), yinma.NegativeBinomial),
    "independent": (
        Independent([Gaussian([0, 4], [1, 2]), Poisson([1, 5]), _COLOURS]),
        [Gaussian, Poisson, yinma.Categorical],
    ),
}


def model_of(name):
    return HMM(START, STICKY, FAMILIES[name][0])


def random_chain(rng, n_states):
    """Start and transition probabilities."""
    return rng.dirichlet(np.ones(n_states)), rng.dirichlet(np.ones(n_states), n_states)


def numbers_in(family):
    """All of a family's parameters, end to end. Mixture components are sorted by their means."""
    if isinstance(family, Independent):
        return np.concatenate([numbers_in(part) for part in family.parts])
    arrays = [
        v for k, v in family.arguments().items() if isinstance(v, np.ndarray) and k != "unseen"
    ]
    if isinstance(family, GaussianMixture):
        arrays = [np.take_along_axis(array, family.means.argsort(axis=1), 1) for array in arrays]
    return np.concatenate(arrays, axis=None)
