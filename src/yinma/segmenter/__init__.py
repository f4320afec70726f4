"""Chinese word segmentation."""

from yinma.segmenter.alternatives import Segmentation
from yinma.segmenter.bundled import cut, cut_for_search, tokenize
from yinma.segmenter.model import BUNDLED, Segmenter

__all__ = ["BUNDLED", "Segmentation", "Segmenter", "cut", "cut_for_search", "tokenize"]
