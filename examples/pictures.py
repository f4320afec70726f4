"""Draw the pictures of the manual: python examples/pictures.py docs/images"""

import sys
from pathlib import Path

import numpy as np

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
