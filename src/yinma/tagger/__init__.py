"""Part-of-speech tagging."""

from yinma.tagger.bundled import tag
from yinma.tagger.serialization import BUNDLED
from yinma.tagger.tagger import Tagger, Tagging
from yinma.tagger.tnt.counts import TagCounts
from yinma.tagger.tokenization import has_han

__all__ = ["BUNDLED", "TagCounts", "Tagger", "Tagging", "has_han", "tag"]
