"""Keywords and key phrases, by TF-IDF or TextRank."""

from yinma.keyphrases.extractor import KeywordExtractor, keywords
from yinma.keyphrases.idf import IDF

__all__ = ["IDF", "KeywordExtractor", "keywords"]
