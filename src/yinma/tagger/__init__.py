"""Part-of-speech tagging."""

from yinma.tagger.bundled import tag
from yinma.tagger.tagger import Tagger
from yinma.tagger.tnt.counts import TagCounts
from yinma.text.language import has_han, language_of

__all__ = ["TagCounts", "Tagger", "has_han", "language_of", "tag"]
