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


@pytest.mark.parametrize("method", ["perceptron", "counts"])
def test_files_of_format_1_still_open(method):
    tagger = yinma.load(SAVED / f"tagger-{method}.yinma")
    assert tagger.metadata["method"] == method
    assert tagger.tag(TEXT) == list(zip(TEXT.split(), TAGS, strict=True))


def test_saving_and_pickling_change_nothing(tagger, tmp_path):
    noted = tagger.with_metadata(sources=["mine"])
    noted.save(tmp_path / "model.yinma")
    noted.metadata["sources"].append("changed")
    for copy in Tagger.load(tmp_path / "model.yinma"), pickle.loads(pickle.dumps(noted)):
        assert copy.metadata == {**tagger.metadata, "sources": ["mine"]}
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
    limits = np.iinfo(array.dtype)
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
