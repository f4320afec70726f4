"""Chinese word segmentation, as the labeling of characters (Xue 2003)."""

from yinma.segmenter.bundled import cut, cut_for_search, tokenize
from yinma.segmenter.segmenter import Segmenter

__all__ = ["Segmenter", "cut", "cut_for_search", "tokenize"]
