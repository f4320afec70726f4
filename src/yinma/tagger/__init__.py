"""Part-of-speech tagging."""

from yinma.tagger.bundled import tag
from yinma.tagger.serialization import BUNDLED
from yinma.tagger.tagger import Tagger, Tagging
from yinma.tagger.tnt.counts import TagCounts
from yinma.text.language import has_han, language_of

__all__ = ["BUNDLED", "TagCounts", "Tagger", "Tagging", "has_han", "language_of", "tag"]
