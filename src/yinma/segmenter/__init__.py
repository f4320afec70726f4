"""Chinese word segmentation."""

from yinma.segmenter.bundled import cut, cut_for_search, tokenize
from yinma.segmenter.lattice import Segmentation
from yinma.segmenter.segmenter import BUNDLED, Segmenter

__all__ = ["BUNDLED", "Segmentation", "Segmenter", "cut", "cut_for_search", "tokenize"]
