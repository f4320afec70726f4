import os
import subprocess
import sys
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
    assert loaded.user_tags == {"京大": "nt"}
    assert loaded.metadata == model.metadata
    assert loaded.metadata["licence"] == "MIT"


@pytest.mark.parametrize("method", ["perceptron", "counts"])
def test_files_of_format_1_still_open(method):
    segmenter = Segmenter.load(SAVED / f"segmenter-{method}.yinma")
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


def fuzz(folder):
    """Changed contents under a valid checksum are refused, or cut text without harm."""
    model = Segmenter.load(SAVED / "segmenter-perceptron.yinma")
    arrays, metadata = model.with_words(["生命的"], force=False).contents()
    rng, path, text = np.random.default_rng(0), Path(folder) / "fuzzed.yinma", random_text(0, 1500)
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
            outcomes.add("works")
        except YinmaError:
            outcomes.add("refused")
    assert outcomes == {"works", "refused"}


def test_fuzzed_files_never_lead_a_kernel_out_of_bounds(tmp_path):
    # A warm cache would ignore the request for bounds checks.
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    program = "import sys; from tests.segmenter.test_files import fuzz; fuzz(sys.argv[1])"
    command = [sys.executable, "-c", program, str(tmp_path)]
    subprocess.run(command, env=environment, cwd=SAVED.parents[1], check=True)
