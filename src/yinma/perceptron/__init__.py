"""Discriminative training of an HMM's scores (Collins 2002), for any task that has features."""

from yinma.perceptron.quantize import quantise, scale_for, strongest
from yinma.perceptron.training import Examples, Forbidden, Weights, train

__all__ = ["Examples", "Forbidden", "Weights", "quantise", "scale_for", "strongest", "train"]
