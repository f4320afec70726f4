from pathlib import Path

import numpy as np
import pytest

from tests.segmenter.samples import CORPUS, random_text
from yinma import Segmenter, YinmaError
from yinma.io import model_file

SAVED = Path(__file__).parents[1] / "saved"


def test_a_saved_model_keeps_its_answers_words_and_metadata(small, tmp_path):
    model = small.with_words({"京大": "nt"}).with_words(["学读"], force=False)
    model = model.with_splits([("工", "作")]).with_metadata(licence="MIT")
    model.save(tmp_path / "model.yinma")
    loaded, text = Segmenter.load(tmp_path / "model.yinma"), random_text(1, 500)
    assert loaded.tokenize(text, search=True) == model.tokenize(text, search=True)
    assert loaded.confidence(text) == model.confidence(text)
    assert loaded.user_tags == {"京大": "nt"}
    assert loaded.metadata == model.metadata
    assert loaded.metadata["licence"] == "MIT"


@pytest.mark.parametrize("method", ["perceptron", "counts"])
@pytest.mark.parametrize("version", ["", "-2"], ids=["format 1", "format 2"])
def test_files_of_each_format_still_open(method, version):
    segmenter = Segmenter.load(SAVED / f"segmenter-{method}{version}.yinma")
    assert segmenter.cut("大学生在北京研究生命的起源。") == [
        "大学生",
        "在",
        "北京",
        "研究",
        "生命",
        "的",
        "起源",
        "。",
    ]
    assert segmenter.cut("云计算，工作") == ["云计算", "，", "工", "作"]
    assert segmenter.user_tags == {"云计算": "n"}


def test_a_perceptron_of_format_1_has_confidences_once_it_is_calibrated():
    old = Segmenter.load(SAVED / "segmenter-perceptron.yinma")
    for call in lambda: old.confidence("北京"), lambda: Segmenter.train(CORPUS, initial=old):
        with pytest.raises(YinmaError, match=r"saved by yinma 0\.1.*calibrated"):
            call()
    assert old.calibrated(CORPUS).confidence("北京")[0][1] > 0.5
    assert Segmenter.load(SAVED / "segmenter-counts.yinma").confidence("北京")[0][1] > 0.5


def test_the_bundled_model_says_what_it_is(zh):
    assert zh.metadata["licence"] == "CC BY-SA 4.0"
    assert "model-labelled" in zh.metadata["labels"]
    zh.metadata["sources"].clear()
    assert zh.metadata["sources"]


def mutated(array, rng):
    array = array.copy()
    match rng.integers(5):
        case 0:
            return array[: rng.integers(len(array) + 1)]
        case 1:
            return array.astype(np.float32) if rng.integers(2) else array[None]
        case 2:
            array.view(np.uint8).fill(rng.choice([0, 0x7F, 0xFF]))
        case _:
            raw = array.view(np.uint8).ravel()
            places = rng.integers(len(raw), size=rng.choice([1, 3, len(raw)]))
            raw[places] = rng.integers(256, size=len(places))
    return array


def test_changed_contents_under_a_valid_checksum_are_refused_or_do_no_harm(tmp_path):
    """With NUMBA_BOUNDSCHECK=1 this also shows that no kernel is led out of bounds."""
    model = Segmenter.load(SAVED / "segmenter-perceptron-2.yinma")
    arrays, metadata = model.with_words(["生命的"], force=False).contents()
    rng, path, text = np.random.default_rng(0), tmp_path / "fuzzed.yinma", random_text(0, 1500)
    outcomes = set()
    for name in sorted(arrays) * 14:
        odd = {str(rng.choice(list(metadata))): [None, {"a": []}, -1][rng.integers(3)]}
        model_file.save(
            path, "segmenter", arrays | {name: mutated(arrays[name], rng)}, metadata | odd
        )
        try:
            loaded = Segmenter.load(path)
            assert "".join(loaded.cut_many([text])[0]) == text
            assert loaded.tokenize(text[:4000], search=True)[-1][2] == len(text[:4000])
            assert loaded.evaluate(CORPUS).n_words
            assert all(0 <= p <= 1 for _, p in loaded.confidence(text[:50]))
            outcomes.add("works")
        except YinmaError:
            outcomes.add("refused")
    assert outcomes == {"works", "refused"}
