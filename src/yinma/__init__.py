"""Hidden Markov models, Chinese word segmentation and part-of-speech tagging."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from yinma.errors import EncodingError, FormatError, ImpossibleSequenceError, YinmaError

if TYPE_CHECKING:
    from yinma.hmm import (
        HMM,
        Bernoulli,
        Categorical,
        Emissions,
        Fit,
        Gamma,
        Gaussian,
        GaussianMixture,
        Independent,
        Logistic,
        LogNormal,
        Multinomial,
        NegativeBinomial,
        Poisson,
        Regression,
        StudentT,
        Trellis,
        VonMises,
        fit_supervised,
        fit_unsupervised,
    )
    from yinma.keyphrases import IDF, KeywordExtractor, keywords
    from yinma.lattice import Path, Paths
    from yinma.lattice.api import forward_backward, forward_backward_many, viterbi, viterbi_many
    from yinma.loading import load
    from yinma.segmenter import Segmenter, cut, cut_for_search, tokenize
    from yinma.tagger import Tagger, tag
    from yinma.text.sentences import sentences

__version__ = "0.2.0"

__all__ = [
    "HMM",
    "IDF",
    "Bernoulli",
    "Categorical",
    "Emissions",
    "EncodingError",
    "Fit",
    "FormatError",
    "Gamma",
    "Gaussian",
    "GaussianMixture",
    "ImpossibleSequenceError",
    "Independent",
    "KeywordExtractor",
    "LogNormal",
    "Logistic",
    "Multinomial",
    "NegativeBinomial",
    "Path",
    "Paths",
    "Poisson",
    "Regression",
    "Segmenter",
    "StudentT",
    "Tagger",
    "Trellis",
    "VonMises",
    "YinmaError",
    "cut",
    "cut_for_search",
    "fit_supervised",
    "fit_unsupervised",
    "forward_backward",
    "forward_backward_many",
    "keywords",
    "load",
    "sentences",
    "tag",
    "tokenize",
    "viterbi",
    "viterbi_many",
]

# Names load on first use, so that `import yinma` does not pay for Numba.
_HOMES = {
    **dict.fromkeys(__all__, "hmm"),
    **dict.fromkeys(["Path", "Paths"], "lattice"),
    **dict.fromkeys(["forward_backward", "viterbi"], "lattice.api"),
    **dict.fromkeys(["forward_backward_many", "viterbi_many"], "lattice.api"),
    **dict.fromkeys(["Segmenter", "cut", "cut_for_search", "tokenize"], "segmenter"),
    **dict.fromkeys(["Tagger", "tag"], "tagger"),
    **dict.fromkeys(["IDF", "KeywordExtractor", "keywords"], "keyphrases"),
    "load": "loading",
    "sentences": "text.sentences",
}

if not TYPE_CHECKING:  # hidden, so that type checkers still catch a misspelt name

    def __getattr__(name: str) -> Any:
        if name in ("jieba", "sklearn"):
            return import_module(f"yinma.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'yinma' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"yinma.{_HOMES[name]}"), name)
        return value


def __dir__() -> list[str]:
    return __all__
