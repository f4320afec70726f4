import pytest

from tests.segmenter.samples import CORPUS
from yinma import Segmenter


@pytest.fixture(scope="session")
def zh():
    return Segmenter.load("zh")


@pytest.fixture(scope="session", params=["perceptron-2", "perceptron-1", "counts-2", "counts-1"])
def small(request):
    method, context = request.param.split("-")
    return Segmenter.train(CORPUS, method=method, context=int(context), lexicon=["生命科学"])
