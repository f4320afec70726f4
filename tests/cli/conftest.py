import pytest

from tests.samples import SENTENCES
from yinma import Tagger


@pytest.fixture(scope="session")
def tagger_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "tagger.yinma"
    Tagger.train(SENTENCES, method="counts", context=1).save(path)
    return str(path)


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
