"""Draw the pictures of the manual: python examples/pictures.py docs/images"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import yinma

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")

fever = yinma.HMM.load(Path(__file__).with_name("fever.json"))
fever.explain(["normal", "cold", "dizzy"]).save(folder / "trellis.svg")
fever.diagram().save(folder / "diagram.svg")

weather = yinma.HMM(
    start={"calm": 0.5, "stormy": 0.5},
    transitions={"calm": {"calm": 0.97, "stormy": 0.03}, "stormy": {"calm": 0.06, "stormy": 0.94}},
    emissions=yinma.Gaussian(means={"calm": 0, "stormy": 2}, variances={"calm": 0.3, "stormy": 2}),
)
series, _ = weather.sample(200, seed=7)
series[90:100] = np.nan
weather.plot(series).save(folder / "plot.svg")

animal = yinma.HMM(
    start=[0.5, 0.5],
    transitions=yinma.Logistic([[0, -2], [-1.5, 0]], [[0, -0.4], [1, 0]], covariates=["water"]),
    emissions=yinma.Independent(
        {"step": yinma.Gamma([1, 4], [0.6, 2]), "angle": yinma.VonMises([3, 0], [0.6, 2])}
    ),
)
water = 1.5 * np.sin(np.arange(400) / 25)
track = pd.DataFrame(animal.sample(400, covariates=water, seed=0)[0], columns=animal.columns)
track["water"] = water
fit = yinma.fit_unsupervised(
    [track],
    states=["encamped", "exploring"],
    family={"step": yinma.Gamma, "angle": yinma.VonMises},
    transitions=yinma.Logistic.on(["water"]),
)
fit.model.plot_densities(track).save(folder / "densities.svg")
fit.model.plot_residuals(track).save(folder / "residuals.svg")
fit.plot_transitions(track).save(folder / "transitions.svg")

marks = pd.DataFrame(
    [
        [0.95, 0.4, 0.85, 0.1, 0.02, 0.15],
        [0.1, 0.9, 0.6, 0.15, 0.01, 0.05],
        [0.01, 0.05, 0.02, 0.7, 0.01, 0.01],
        [0.01, 0.01, 0.01, 0.01, 0.35, 0.01],
    ],
    index=["promoter", "enhancer", "transcribed", "repressed"],
    columns=["H3K4me3", "H3K4me1", "H3K27ac", "H3K36me3", "H3K27me3", "CTCF"],
)
chromatin = yinma.HMM("stationary", 0.9 * np.eye(4) + 0.025, yinma.Bernoulli(marks))
chromatin.heat_map().save(folder / "heat-map.svg")
