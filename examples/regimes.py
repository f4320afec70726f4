"""Find calm and stormy stretches in a series with a gap, and choose the number of states."""

import numpy as np

import yinma

truth = yinma.HMM(
    start=[0.5, 0.5],
    transitions=[[0.98, 0.02], [0.04, 0.96]],
    emissions=yinma.Gaussian(means=[0.0, 1.5], variances=[0.25, 2.0]),
)
series, states = truth.sample(600, seed=1)
series[250:270] = np.nan

fits = [yinma.fit_unsupervised([series], n, family=yinma.Gaussian) for n in (1, 2, 3)]
for fit in fits:
    print(f"{fit.model.n_states} states: BIC {fit.bic:.1f}")

model = min(fits, key=lambda fit: fit.bic).model
print(model.describe())
print(f"Steps decoded right: {np.mean(model.decode(series).ids == states):.1%}")
