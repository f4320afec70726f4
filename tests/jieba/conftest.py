import pytest

from yinma import jieba


@pytest.fixture
def mine():
    return jieba.Tokenizer()


@pytest.fixture(autouse=True)
def fresh_global_dictionary():
    yield
    jieba.dt.__init__()
    jieba.analyse.default_tfidf.__init__()
    jieba.analyse.default_textrank.__init__()
