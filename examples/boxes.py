"""Three boxes of red and white balls: which box did each ball come from?"""

import math
from pathlib import Path

import yinma

hmm = yinma.HMM.load(Path(__file__).with_name("boxes.json"))
balls = ["red", "white", "red"]

print(hmm.explain(balls))
print(f"Probability of these balls, over all paths: {math.exp(hmm.score(balls)):.6f}")
