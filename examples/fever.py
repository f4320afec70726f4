"""Guess a patient's health from three days of symptoms, and show the working."""

from pathlib import Path

import yinma

hmm = yinma.HMM.load(Path(__file__).with_name("fever.json"))
symptoms = ["normal", "cold", "dizzy"]

print(hmm.explain(symptoms))
print()
for path in hmm.nbest(symptoms, 3):
    print(path)
