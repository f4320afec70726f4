import pickle
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import yinma
from yinma import Tagger, YinmaError
from yinma.io import model_file

SAVED = Path(__file__).parents[1] / "saved"
TEXT = "we book the zorbous frobtion ."
TAGS = ["PRON", "VERB", "DET", "ADJ", "NOUN", "PUNCT"]
SCORES_IN_0_1 = [2121.0, 2066.0]


@pytest.mark.parametrize("method", ["perceptron", "counts"])
@pytest.mark.parametrize("version", ["", "-2"], ids=["format 1", "format 2"])
def test_files_of_each_format_still_open(method, version):
    tagger = yinma.load(SAVED / f"tagger-{method}{version}.yinma")
    assert tagger.metadata["method"] == method
    assert tagger.tag(TEXT) == list(zip(TEXT.split(), TAGS, strict=True))


def test_a_perceptron_of_format_1_keeps_its_scores_when_it_is_saved_again(corpus, tmp_path):
    old = Tagger.load(SAVED / "tagger-perceptron.yinma")
    with pytest.raises(YinmaError, match=r"saved by yinma 0\.1.*calibrated"):
        old.confidence(TEXT)
    old.calibrated(corpus).save(tmp_path / "again.yinma")
    again = Tagger.load(tmp_path / "again.yinma")
    words = ["We", "`", "book", "19", "dogs", "."]
    for tagger in old, again:
        assert [each.score for each in tagger.nbest(words, 2)] == SCORES_IN_0_1
        with pytest.raises(YinmaError, match="features were different"):
            Tagger.train(corpus, initial=tagger)
    assert again.confidence(TEXT)[0][2] > 0.5


def test_saving_and_pickling_change_nothing(tagger, tmp_path):
    noted = tagger.with_metadata(sources=["mine"])
    noted.save(tmp_path / "model.yinma")
    noted.metadata["sources"].append("changed")
    for copy in Tagger.load(tmp_path / "model.yinma"), pickle.loads(pickle.dumps(noted)):
        assert copy.metadata == {**tagger.metadata, "sources": ["mine"]}
        assert copy.confidence(TEXT) == noted.confidence(TEXT)
        assert [it.score for it in copy.nbest(TEXT, 3)] == [it.score for it in noted.nbest(TEXT, 3)]


def mutated(array, random):
    changed = array.copy()
    match random.integers(5):
        case 0:
            return changed[: random.integers(len(array) + 1)]
        case 1:
            return changed[..., :-1]
        case 2:
            return changed.astype(np.float32)
    limits = np.finfo(float) if array.dtype.kind == "f" else np.iinfo(array.dtype)
    extremes = np.array([limits.min, limits.max, 0, 1, 7, 8, 100], array.dtype)
    changed.flat[random.integers(array.size, size=3)] = random.choice(extremes)
    return changed


def test_a_mutated_file_is_refused_or_works(tagger, tmp_path):
    path, random = tmp_path / "model.yinma", np.random.default_rng(0)
    tagger.with_words({"a-b": "X"}).save(path)
    saved = model_file.load(path)
    odd_values = [None, 1, 2, 2.0, True, "counts", "perceptron", [], ["A"], [["A"]], {}, [""] * 7]
    n_opened = 0
    for _ in range(150):
        arrays, metadata = dict(saved.arrays), dict(saved.metadata)
        if random.random() < 0.3:
            name = random.choice([*metadata, "segmenter"])
            metadata[str(name)] = odd_values[random.integers(len(odd_values))]
        else:
            name = random.choice(sorted(arrays))
            arrays[name] = mutated(arrays[name], random)
        model_file.save(path, "tagger", arrays, metadata)
        opened = None
        with suppress(YinmaError):
            opened = Tagger.load(path)
        if opened:
            n_opened += 1
            assert [word for word, _ in opened.tag(TEXT)] == TEXT.split()
            assert np.isfinite(opened.nbest(TEXT, 2)[0].score)
    assert 0 < n_opened < 150
