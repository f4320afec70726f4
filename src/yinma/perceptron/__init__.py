"""Discriminative training of an HMM's scores (Collins 2002), for any task that has features."""

from yinma.perceptron.quantize import quantize, scale_for, strongest
from yinma.perceptron.training import NATS_IN_A_MARGIN, Examples, Weights, train

__all__ = ["NATS_IN_A_MARGIN", "Examples", "Weights", "quantize", "scale_for", "strongest", "train"]
