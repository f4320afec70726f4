"""Part-of-speech tagging."""

from yinma.tagger.bundled import tag
from yinma.tagger.counts import TagCounts
from yinma.tagger.splitting import has_han
from yinma.tagger.stored import BUNDLED
from yinma.tagger.tagger import Tagger, Tagging

__all__ = ["BUNDLED", "TagCounts", "Tagger", "Tagging", "has_han", "tag"]
