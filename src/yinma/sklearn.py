"""A scikit-learn classifier of whole sequences. Only this module needs scikit-learn."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from yinma.arrays import Array, Floats
from yinma.checks import short_repr
from yinma.errors import YinmaError
from yinma.extras import require
from yinma.hmm import Gaussian, fit_unsupervised
from yinma.hmm.emissions.base import Emissions, Family
from yinma.hmm.emissions.independent import FamilyLike
from yinma.hmm.inputs.aliases import Seed, Sequences
from yinma.hmm.inputs.values import as_array, as_floats, column_labels
from yinma.hmm.training.baum_welch import MAX_ITER, TOL
from yinma.hmm.training.specification import Specification
from yinma.hmm.transitions.logistic import LogisticOn

_base = require("sklearn.base", "sklearn")
_multiclass = require("sklearn.utils.multiclass", "sklearn")
_validation = require("sklearn.utils.validation", "sklearn")

__all__ = ["HMMClassifier"]


class HMMClassifier(_base.ClassifierMixin, _base.BaseEstimator):  # type: ignore[misc, name-defined]
    """One HMM for each class. A sequence goes to the class that is likeliest by Bayes' rule.

    `X` is a list of N sequences of any lengths, in any form that an `HMM` reads; or an (N, T) or
    (N, T, D) array. Every class's model allows every symbol, those that training never saw too.

    Parameters
    ----------
    n_states : int, or mapping from class to int
    family : class, Family, or list or mapping of them, optional
        As for `fit_unsupervised`. By default `Gaussian` if the data hold fractions, else symbols.
    priors : (C,) array, optional
        The probabilities of the classes, in sorted order. By default, their shares of `y`.
    smoothing : float
        Added to each expected count, so that one unusual symbol or move rules no class out.
    transitions, start, durations, end, outliers, min_variance, restarts, max_iter, tol
        As for `fit_unsupervised`. With `end`, a sequence's length is evidence too.
    random_state : int, Generator or RandomState, optional
        For the starting models.
    n_jobs : int, optional
        The most threads to use. By default, or with -1, every core. It changes no result.

    Attributes
    ----------
    classes_ : (C,) array
    class_prior_ : (C,) array
    models_ : list of C HMM
    n_iter_ : (C,) array
        How many updates led to each model.
    n_features_in_ : int
        T, if `X` was N rows of T values. Later (N, T) arrays must match it, but lists need not.

    Examples
    --------
    >>> words = ["abababab", "babab", "ababa", "aaaabbbb", "bbbaaa", "aaabbbbaaa"]
    >>> classifier = HMMClassifier(2).fit(words, ["flicker"] * 3 + ["steady"] * 3)
    >>> classifier.predict(["bababa", "bbbbaa"]).tolist()
    ['flicker', 'steady']
    """

    def __init__(
        self,
        n_states: int | Mapping[Any, int] = 2,
        *,
        family: FamilyLike | None = None,
        transitions: LogisticOn | None = None,
        start: Literal["free", "stationary"] | None = None,
        durations: type[Emissions] | None = None,
        priors: ArrayLike | None = None,
        smoothing: float = 0.1,
        end: bool = False,
        outliers: Literal["missing", "keep"] = "missing",
        min_variance: float | None = None,
        restarts: int | None = None,
        max_iter: int = MAX_ITER,
        tol: float = TOL,
        random_state: Seed | np.random.RandomState = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_states = n_states
        self.family = family
        self.transitions = transitions
        self.start = start
        self.durations = durations
        self.priors = priors
        self.smoothing = smoothing
        self.end = end
        self.outliers = outliers
        self.min_variance = min_variance
        self.restarts = restarts
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Sequences, y: ArrayLike) -> Self:
        """Fit each class's model to its sequences, by Baum-Welch.

        Parameters
        ----------
        X : N sequences
        y : (N,) array
            The class of each.

        Returns
        -------
        HMMClassifier
            This one.

        Raises
        ------
        ValueError
            If the data or a parameter do not suit. A `YinmaError` names the class.

        Examples
        --------
        >>> HMMClassifier(1).fit([[0.1, 0.3], [5.2, 4.1, 4.9]], ["low", "high"]).classes_.tolist()
        ['high', 'low']
        """
        sequences, labels = _sequences(X), _validation.column_or_1d(y, warn=True)
        _validation.assert_all_finite(labels, input_name="y")
        _validation.check_consistent_length(range(len(sequences)), labels)
        _multiclass.check_classification_targets(labels)
        classes, members, counts = np.unique(labels, return_inverse=True, return_counts=True)
        priors, family = self._priors(counts), self._family_for(sequences)
        options = self.get_params(deep=False) | {"family": family, "threads": self._threads()}
        for name in ("n_states", "priors", "random_state", "n_jobs"):
            del options[name]
        seed = self.random_state
        if isinstance(seed, np.random.RandomState):
            seed = int(seed.randint(2**31))
        fits = []
        for number, name in enumerate(classes.tolist()):
            own = [sequences[at] for at in np.flatnonzero(members == number)]
            try:
                fits.append(fit_unsupervised(own, self._n_states_of(name), seed=seed, **options))
            except YinmaError as error:
                raise error.at(f"class {short_repr(name)}") from None
        self.classes_, self.class_prior_ = classes, priors
        self.models_ = [fit.model for fit in fits]
        self.n_iter_ = np.array([fit.n_iter for fit in fits])
        if len(widths := set(map(len, sequences))) == 1 and np.ndim(sequences[0]) == 1:
            self.n_features_in_ = widths.pop()
        elif hasattr(self, "n_features_in_"):
            del self.n_features_in_
        return self

    def predict_joint_log_proba(self, X: Sequences) -> Floats:
        """The logarithm of each class's prior times its model's likelihood.

        Parameters
        ----------
        X : N sequences

        Returns
        -------
        (N, C) array

        Raises
        ------
        ValueError
            If the classifier is not fitted, or a step is not one that the models take.

        Examples
        --------
        >>> HMMClassifier(1).fit(["aaa", "bbb"], [0, 1]).predict_joint_log_proba(["a"]).round(2)
        array([[-0.76, -4.19]])
        """
        _validation.check_is_fitted(self)
        sequences, shape = _sequences(X), list(getattr(X, "shape", ()))
        if len(shape) == 2 and shape[1] != getattr(self, "n_features_in_", shape[1]):
            raise YinmaError(
                f"X has {shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input",
                "Each row is a sequence. For sequences of another length, give a list of them.",
            )
        scores = [model.score_many(sequences, threads=self._threads()) for model in self.models_]
        with np.errstate(divide="ignore"):
            return np.asarray(np.column_stack(scores) + np.log(self.class_prior_))

    def predict_log_proba(self, X: Sequences) -> Floats:
        """The logarithms of `predict_proba`, which tell apart what that rounds to 0.

        Parameters
        ----------
        X : N sequences

        Returns
        -------
        (N, C) array

        Raises
        ------
        ValueError
            As for `predict_joint_log_proba`, or if a sequence is impossible in every class.

        Examples
        --------
        >>> HMMClassifier(1).fit(["aaa", "bbb"], [0, 1]).predict_log_proba(["a"]).round(2)
        array([[-0.03, -3.47]])
        """
        joint = self.predict_joint_log_proba(X)
        best = joint.max(axis=1, keepdims=True)
        if (best == -np.inf).any():
            raise YinmaError(
                f"sequence {best.argmin()} of X is impossible in every class",
                "Check its observations, or fit with more smoothing or another family.",
            )
        return np.asarray(joint - best - np.logaddexp.reduce(joint - best, axis=1, keepdims=True))

    def predict_proba(self, X: Sequences) -> Floats:
        """Each class's probability, given a sequence.

        Parameters
        ----------
        X : N sequences

        Returns
        -------
        (N, C) array
            In the order of `classes_`.

        Raises
        ------
        ValueError
            As for `predict_log_proba`.

        Examples
        --------
        >>> HMMClassifier(1).fit(["aaa", "bbb"], [0, 1]).predict_proba(["a"]).round(2)
        array([[0.97, 0.03]])
        """
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: Sequences) -> Array:
        """The likeliest class of each sequence.

        Parameters
        ----------
        X : N sequences

        Returns
        -------
        (N,) array

        Raises
        ------
        ValueError
            As for `predict_log_proba`.

        Examples
        --------
        >>> HMMClassifier(1).fit(["aaa", "bbb"], [0, 1]).predict(["bab"])
        array([1])
        """
        likeliest = self.predict_log_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.three_d_array = tags.input_tags.string = True
        return tags

    def _family_for(self, sequences: list[Any]) -> Family:
        """The family with the symbols of all classes, so that their likelihoods compare."""
        kind = Specification.of(self.family, self.transitions)
        family, batch = kind.family, kind.read(sequences, None, None)
        numbers = as_floats(batch.values) if self.family is None else None
        if numbers is not None and (np.abs(np.modf(numbers)[0]) > 0).any():
            family = Gaussian.family()
        return family.with_names(family.names_in(batch), unseen=True)

    def _n_states_of(self, name: object) -> int:
        if not isinstance(self.n_states, Mapping):
            return self.n_states
        if name not in self.n_states:
            raise YinmaError("n_states leaves this class out", "Give a number for each class.")
        return self.n_states[name]

    def _priors(self, counts: Array) -> Floats:
        priors = counts / counts.sum() if self.priors is None else as_floats(self.priors)
        is_shaped = priors is not None and priors.shape == counts.shape
        if priors is None or not (is_shaped and priors.min() >= 0 and np.isclose(priors.sum(), 1)):
            raise YinmaError(
                f"priors is {short_repr(self.priors)}",
                f"Give {len(counts)} probabilities that sum to 1, one for each class.",
            )
        return priors.copy()

    def _threads(self) -> int | None:
        return None if self.n_jobs == -1 else self.n_jobs


def _sequences(X: Any) -> list[Any]:
    """The rows of `X`. A table whose one column holds whole sequences gives those."""
    if isinstance(X, list | tuple) and X and all(hasattr(each, "__len__") for each in X):
        return list(X)
    if column_labels(X) is not None:
        X = as_array(X)
    is_nested = np.asarray(X).dtype.kind in "OUS" and not hasattr(X, "tocoo")
    rows = _validation.check_array(
        X, dtype=None, ensure_all_finite=False, ensure_2d=not is_nested, allow_nd=True
    )
    if rows.dtype == object and rows.shape[1:] == (1,) and np.iterable(rows[0, 0]):
        rows = rows[:, 0]
    return list(rows.tolist() if rows.ndim == 1 else rows)
