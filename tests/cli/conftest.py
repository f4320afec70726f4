import pytest

from tests.samples import SENTENCES
from yinma import Tagger
from yinma.formats import words
from yinma.io import text as text_io


@pytest.fixture(scope="session")
def tagger_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "tagger.yinma"
    Tagger.train(SENTENCES, method="counts", context=1).save(path)
    return str(path)


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(text_io, "BLOCK_BYTES", 50)
    monkeypatch.setattr(words, "_WORDS_AT_A_TIME", 4)
