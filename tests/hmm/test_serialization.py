import gzip
import json
import math
import pickle
import tracemalloc
import warnings
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from tests.hmm.models import EISNER, EMISSIONS, FAMILIES, FEVER, START, STICKY, SYMPTOMS, model_of
from yinma import (
    HMM,
    Categorical,
    Gaussian,
    GaussianMixture,
    Independent,
    Poisson,
    YinmaError,
    fit_supervised,
    limits,
)
from yinma.io import model_file

SAVED = Path(__file__).parents[1] / "saved"
EXAMPLES = Path(__file__).parents[2] / "examples"
MODELS = {
    **{name: model_of(name) for name in FAMILIES},
    "fever": FEVER,
    "end": EISNER,
    "counted": fit_supervised(["红白白"], ["甲乙乙"]),
    "sparse": HMM(START, sparse.csr_array([[0.5, 0.5], [0, 1]]), EMISSIONS, states="ab"),
    "tuples": HMM(START, STICKY, EMISSIONS, states=[("a", 1), 2.5], symbols=[1, "1", True + 1]),
    "awkward": HMM(START, STICKY, EMISSIONS, states=["family", "array"], symbols='\ud800\0"'),
    "columns": HMM(START, STICKY, Poisson([[1, 2], [3, 4]]), columns=["x", "y"], states="ab"),
    "unseen": HMM(START, STICKY, Categorical([[0.9], [0.5]], unseen=[0.1, 0.5])),
    "full mixture": HMM(
        [1], [[1]], GaussianMixture([[0.5, 0.5]], [np.eye(2)], covariances=[[np.eye(2)] * 2])
    ),
}


@pytest.mark.parametrize("file_name", ["模型.yinma", "model.json", "model.JSON.gz"])
@pytest.mark.parametrize("name", MODELS)
def test_a_model_comes_back_exactly(name, file_name, tmp_path):
    hmm = MODELS[name].with_metadata(licence="MIT", scores={"accuracy": [0.5]})
    hmm.save(tmp_path / file_name)
    loaded = HMM.load(tmp_path / file_name)
    for attribute in ("states", "symbols", "columns", "metadata"):
        assert getattr(loaded, attribute) == getattr(hmm, attribute)
    assert type(loaded.transitions) is type(hmm.transitions)
    assert repr(loaded.emissions) == repr(hmm.emissions)
    obs, _ = hmm.sample(30, seed=0)
    assert loaded.score(obs) == hmm.score(obs)
    assert loaded == hmm


@pytest.mark.parametrize("name", [name for name in MODELS if name != "tuples"])
def test_json_is_the_arguments_of_the_constructor(name, tmp_path):
    MODELS[name].save(tmp_path / "model.json")
    assert HMM(**json.loads((tmp_path / "model.json").read_bytes())) == MODELS[name]


def test_a_plain_table_is_written_as_one(tmp_path):
    EISNER.save(tmp_path / "model.json")
    document = json.loads((tmp_path / "model.json").read_bytes())
    assert (document["symbols"], document["emissions"]) == ([1, 2, 3], EISNER.emissions.tolist())


def test_models_are_equal_by_value():
    for name, hmm in MODELS.items():
        assert [other for other in MODELS if MODELS[other] == hmm] == [name]
        assert len({hmm, hmm.with_metadata(note=1), pickle.loads(pickle.dumps(hmm))}) == 1
    assert HMM(**FEVER.arguments() | {"transitions": STICKY}) != FEVER


def test_files_of_format_1_still_open():
    fever = HMM.load(SAVED / "hmm-fever.yinma")
    assert fever.decode(SYMPTOMS).states == ["healthy", "healthy", "fever"]
    assert math.exp(fever.score(SYMPTOMS)) == pytest.approx(0.03628)
    obs = [[0.5, 2, "red"], [None, 6, "blue"]]
    assert HMM.load(SAVED / "hmm-columns.yinma").score(obs) == model_of("independent").score(obs)


FORMAT_2 = HMM(
    [1, 0],
    sparse.csr_array([[0.7, 0.2], [0, 0.9]]),
    Independent(
        {
            "heat": Gaussian([40, 70], [25, 100], min_variance=0.5),
            "lamp": Categorical([[0.8, 0.1], [0.2, 0.7]], symbols=["off", "on"], unseen=0.1),
        }
    ),
    end=[0.1, 0.1],
    states=["fine", "worn"],
)


def test_a_file_of_format_2_still_opens():
    assert model_file.load(SAVED / "hmm-2.yinma").version == 2
    assert HMM.load(SAVED / "hmm-2.yinma") == FORMAT_2


def test_a_file_with_amounts_angles_and_marks_still_opens():
    hmm = HMM.load(SAVED / "hmm-families-2.yinma")
    kinds = "Bernoulli Gamma LogNormal VonMises StudentT NegativeBinomial"
    assert [type(part).__name__ for part in hmm.emissions.parts] == kinds.split()
    obs = [[0, 0, 1.2, -3, 0.4, 1], [1, 5.5, None, 0.3, 7, 41]]
    assert hmm.score(obs) == pytest.approx(-17.19396724649582, rel=1e-12)


def test_json_that_unpacks_past_the_limit_is_refused_before_it_is_held(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_MODEL_BYTES", 2**25)
    (tmp_path / "model.json.gz").write_bytes(gzip.compress(b"0,\n" * 2**20) * 16)
    tracemalloc.start()
    try:
        with pytest.raises(YinmaError, match="over the limit"):
            HMM.load(tmp_path / "model.json.gz")
        assert tracemalloc.get_traced_memory()[1] < 2**23
    finally:
        tracemalloc.stop()


def write(tmp_path, text):
    path = tmp_path / "model.json"
    path.write_bytes(text.encode())
    return path


def test_json_as_people_type_it(tmp_path):
    text = """\ufeff{"emissions": {"2": {"7": 1}, "1": {"5": 1}}, "symbols": [5, 7],\r
        "transitions": {"2": {"2": 1}, "1": {"2": 1}}, "start": {"1": 1}, "states": [1, 2]}"""
    assert HMM.load(write(tmp_path, text)).decode([5, 7]).states == [1, 2]
    text = """{"start": {"晴": 1}, "transitions": {"晴": {"雨": 1}, "雨": {"雨": 1}},
        "emissions": {"family": "gaussian", "means": {"雨": 9, "晴": 0}, "variances": 1}}"""
    assert HMM.load(write(tmp_path, text)).emissions.means.tolist() == [0, 9]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"transitions"', '"transitons"', "'transitons'.* mean 'transitions'"),
        ('"fever": 0.4}', '"fevr": 0.4}', "'fevr'.* mean 'fever'"),
        ('"fever": {"healthy"', '"fevr": {"healthy"', "'fevr'"),
        ('"fever": {"normal"', '"fevr": {"normal"', "'fevr'"),
        ('"cold": 0.4', '"normal": 0.4', "'normal' stands twice"),
        ('"cold": 0.4', '"cold": "0.4"', r"emissions\['healthy'\]"),
        ('"cold": 0.4', '"cold": NaN', r"emissions\['healthy'\]\['cold'\] is nan"),
        ('"cold": 0.4', '"cold" 0.4', "line 8"),
        ('"start": {"healthy": 0.6, "fever": 0.4},', "", "'start' is missing"),
    ],
)
def test_a_slip_in_json_is_named(old, new, message, tmp_path):
    text = (EXAMPLES / "fever.json").read_text().replace(old, new, 1)
    with pytest.raises(YinmaError, match=rf"model\.json.*{message}"):
        HMM.load(write(tmp_path, text))


def test_names_that_a_file_cannot_hold(tmp_path):
    with pytest.raises(YinmaError, match="states holds b'a'"):
        HMM(START, STICKY, EMISSIONS, states=[b"a", "b"]).save(tmp_path / "model.json")
    assert not list(tmp_path.iterdir())


JUNK = [None, -1, 0, 2**70, 1e308, 1e-320, math.nan, True, "", "gaussian", "full", [], [[]], {}]
JUNK += [[0], [[1, 0]], ["a", "b"], [[], []], {"array": "model.start"}, {"a": {"a": 1}}, [{}]]


def mutated_tree(rng, value):
    if not isinstance(value, dict | list) or not value or rng.random() < 0.15:
        return JUNK[rng.integers(len(JUNK))]
    copy = value.copy()
    key = (
        list(value)[rng.integers(len(value))]
        if isinstance(value, dict)
        else rng.integers(len(value))
    )
    if rng.random() < 0.15:
        del copy[key]
    else:
        copy[key] = mutated_tree(rng, value[key])
    return copy


def mutated_array(rng, array):
    changed = array.copy()
    changed.flat[rng.integers(array.size)] = rng.choice([-1, 0, 2, 10**9])
    forms = [
        changed,
        array[1:],
        array[..., :0],
        array[None],
        array.ravel()[:1].reshape(()),
        array.T,
    ]
    forms += [array.astype(np.int8), array * np.nan, array * 1e200, array * 1e-310, array > 0]
    return forms[rng.integers(len(forms))]


@pytest.mark.parametrize("name", MODELS)
def test_a_mutated_file_is_refused_or_works(name, tmp_path):
    hmm, rng = MODELS[name], np.random.default_rng(list(MODELS).index(name))
    binary, text = tmp_path / "model.yinma", tmp_path / "model.json"
    hmm.save(binary)
    hmm.save(text)
    saved, document, obs = (
        model_file.load(binary),
        json.loads(text.read_text()),
        hmm.sample(5, seed=0)[0],
    )
    n_refused = 0
    for attempt in range(60):
        arrays, metadata = dict(saved.arrays), saved.metadata
        if attempt % 3 == 0:
            text.write_text(json.dumps(mutated_tree(rng, document)))
        else:
            if attempt % 3 == 1:
                key = sorted(arrays)[rng.integers(len(arrays))]
                arrays[key] = mutated_array(rng, arrays[key])
            else:
                metadata = metadata | {"model": mutated_tree(rng, metadata["model"])}
            model_file.save(binary, "hmm", arrays, metadata)
        try:
            with warnings.catch_warnings(action="error"):
                loaded = HMM.load(binary if attempt % 3 else text)
                assert loaded.describe()
                assert loaded.score(obs) < np.inf
                assert len(loaded.decode(obs)) == len(loaded.sample(5, seed=0)[1]) == 5
        except YinmaError:
            n_refused += 1
    assert n_refused > 20
