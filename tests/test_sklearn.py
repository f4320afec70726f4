import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

import yinma
from yinma.sklearn import HMMClassifier


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@parametrize_with_checks([HMMClassifier(family=yinma.Gaussian, restarts=1, max_iter=10)])
def test_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


def series(n_each=12):
    """Two classes with the same values, which differ only in how long they stay."""
    sequences, classes = [], []
    for name, stay in [("calm", 0.95), ("restless", 0.3)]:
        moves = [[stay, 1 - stay], [1 - stay, stay]]
        hmm = yinma.HMM([0.5, 0.5], moves, yinma.Gaussian([0, 4], [1, 1]))
        sequences += [hmm.sample(30 + seed, seed=seed)[0] for seed in range(n_each)]
        classes += [name] * n_each
    return sequences, classes


def test_a_search_finds_that_order_matters():
    pipeline = make_pipeline(FunctionTransformer(), HMMClassifier(restarts=2))
    search = GridSearchCV(pipeline, {"hmmclassifier__n_states": [1, 2]}, cv=3).fit(*series())
    assert (search.best_params_, search.best_score_) == ({"hmmclassifier__n_states": 2}, 1)


def test_probabilities_follow_bayes_rule():
    sequences, classes = series(3)
    fitted = HMMClassifier({"calm": 2, "restless": 1}, priors=[0.2, 0.8]).fit(sequences, classes)
    assert [model.n_states for model in fitted.models_] == [2, 1]
    joint = np.exp([model.score([0.5, None, 3]) for model in fitted.models_]) * [0.2, 0.8]
    copy = pickle.loads(pickle.dumps(fitted))
    assert_allclose(copy.predict_proba([[0.5, None, 3], []]), [joint / joint.sum(), [0.2, 0.8]])


@pytest.mark.parametrize(
    "form",
    [list, np.array, pd.Series, lambda x: pd.DataFrame({"word": x}), lambda x: list(map(list, x))],
)
def test_a_symbol_of_another_class_or_of_none_rules_nothing_out(form):
    fitted = HMMClassifier().fit(form(["aabaab", "abaa", "ccdcc", "cddcdc"]), [7, 7, 9, 9])
    assert fitted.predict(form(["aabcaa", "cdzdc"])).tolist() == [7, 9]


def test_tables_with_a_family_for_each_column():
    def table(level, mood):
        return pd.DataFrame({"level": level + np.sin(np.arange(9)), "mood": list(mood * 3)})

    fitted = HMMClassifier(1, family=[yinma.Gaussian, yinma.Categorical])
    fitted.fit([table(0, "aab"), table(5, "ccb")], ["low", "high"])
    assert fitted.predict([table(5, "aaz")[["mood", "level"]]]).tolist() == ["high"]


@pytest.mark.parametrize("family", [None, {"mood": yinma.Categorical}])
def test_classes_may_differ_only_in_how_they_follow_a_covariate(family):
    def table(sign, seed):
        heat = np.random.default_rng(seed).normal(size=40)
        return pd.DataFrame({"mood": np.where(sign * heat > 0, "up", "down"), "heat": heat})

    moves = yinma.Logistic.on(["heat"])
    fitted = clone(HMMClassifier(family=family, transitions=moves, restarts=2, max_iter=30))
    fitted.fit([table(1, 0), table(-1, 0)], ["with", "against"])
    assert fitted.predict([table(-1, 1), table(1, 1)]).tolist() == ["against", "with"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"priors": [1]}, "Give 2 probabilities"),
        ({"n_states": {"a": 2}}, "class 'b': n_states leaves this class out"),
        ({"family": yinma.Poisson}, "class 'b': .* holds 0.5"),
    ],
)
def test_what_does_not_suit_is_named(options, message):
    with pytest.raises(yinma.YinmaError, match=message):
        HMMClassifier(**options).fit([[1, 2, 3, 9], [0.5, 2, 3, 8]], ["a", "b"])


def test_scikit_learn_is_optional():
    program = "import sys; sys.modules['sklearn'] = None; import yinma; yinma.HMM; yinma.sklearn"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert 'pip install "yinma[sklearn]"' in done.stderr
