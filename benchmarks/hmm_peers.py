"""One HMM and its data, and each library's quickest way to run an operation on them."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import librosa
import numpy as np
from dynamax.hidden_markov_model import hmm_filter, hmm_posterior_mode, hmm_smoother
from hmmlearn.hmm import CategoricalHMM, GaussianHMM

import yinma

jax.config.update("jax_enable_x64", True)
logging.getLogger("hmmlearn").setLevel(logging.ERROR)

N_SYMBOLS = 50


@dataclass
class Problem:
    start: np.ndarray
    transitions: np.ndarray
    #: (K, symbols), or None for Gaussian emissions with `means` and `variances` of (K, D).
    table: np.ndarray | None
    means: np.ndarray
    variances: np.ndarray
    #: (sequences, steps) symbols, or (sequences, steps, D) numbers.
    data: np.ndarray

    @property
    def flat(self) -> np.ndarray:
        return self.data.reshape(-1, *self.data.shape[2:])

    @property
    def lengths(self) -> np.ndarray:
        return np.full(len(self.data), self.data.shape[1])

    def model(self) -> yinma.HMM:
        emissions = yinma.Gaussian(self.means, self.variances) if self.table is None else self.table
        return yinma.HMM(self.start, self.transitions, emissions)


def problem(
    n_states: int, shape: tuple[int, int], dimensions: int = 0, moves: str = "random"
) -> Problem:
    """A seeded model with `random`, `sticky` or `left-to-right` moves, and data drawn from it."""
    random = np.random.default_rng(n_states)
    start = random.dirichlet(np.ones(n_states))
    transitions = random.dirichlet(np.ones(n_states), n_states)
    if moves == "sticky":
        transitions = 0.02 * transitions + 0.98 * np.eye(n_states)
    if moves == "left-to-right":
        leave = n_states / shape[1]
        start = np.eye(n_states)[0]
        transitions = (1 - leave) * np.eye(n_states) + leave * np.eye(n_states, k=1)
        transitions[-1, -1] = 1
    table = None if dimensions else random.dirichlet(np.ones(N_SYMBOLS), n_states)
    means = random.normal(size=(n_states, dimensions)) * 2
    variances = random.uniform(0.5, 1.5, size=means.shape)
    made = Problem(start, transitions, table, means, variances, np.empty(0))
    drawn = np.asarray(made.model().sample(shape[0] * shape[1], seed=0)[0])
    made.data = drawn.reshape(*shape, dimensions) if dimensions else drawn.reshape(shape)
    return made


class Contender(NamedTuple):
    call: Callable[[], Any]
    #: Makes the call's result comparable. It is not timed.
    result: Callable[[Any], Any] = np.asarray


def _yinma(case: Problem, operation: str) -> Contender:
    hmm, data, lengths = case.model(), case.flat, case.lengths
    if operation == "fit":
        return Contender(
            lambda: yinma.fit_unsupervised(data, lengths=lengths, initial=hmm, max_iter=1).model,
            lambda model: model.transitions,
        )
    result = {"decode": lambda path: path.ids, "score": np.sum, "posterior": np.vstack}[operation]
    if len(lengths) == 1:
        return Contender(lambda: getattr(hmm, operation)(data), result)
    return Contender(lambda: getattr(hmm, f"{operation}_many")(data, lengths=lengths), result)


def hmmlearn_model(case: Problem) -> Any:
    options = {"implementation": "scaling", "init_params": "", "n_iter": 1}
    if case.table is None:
        model = GaussianHMM(len(case.start), "diag", **options)
        model.means_, model.covars_ = case.means.copy(), case.variances.copy()
    else:
        model = CategoricalHMM(len(case.start), n_features=N_SYMBOLS, **options)
        model.emissionprob_ = case.table.copy()
    model.startprob_, model.transmat_ = case.start.copy(), case.transitions.copy()
    return model


def _hmmlearn(case: Problem, operation: str) -> Contender:
    data, lengths = case.flat.reshape(len(case.flat), -1), case.lengths
    if operation == "fit":
        return Contender(lambda: hmmlearn_model(case).fit(data, lengths).transmat_)
    name = {"decode": "predict", "score": "score", "posterior": "predict_proba"}[operation]
    method = getattr(hmmlearn_model(case), name)
    return Contender(lambda: method(data, lengths))


def _dynamax(case: Problem, operation: str) -> Contender:
    start, transitions = jnp.asarray(case.start), jnp.asarray(case.transitions)

    def log_likelihoods(data: Any) -> Any:
        if case.table is not None:
            return jnp.asarray(np.log(case.table.T))[data]
        squares = (data[:, None, :] - case.means) ** 2 * (1 / case.variances)
        return -0.5 * (squares.sum(axis=2) + np.log(2 * np.pi * case.variances).sum(axis=1))

    def infer(data: Any) -> Any:
        model = (start, transitions, log_likelihoods(data))
        if operation == "decode":
            return hmm_posterior_mode(*model)
        if operation == "score":
            return hmm_filter(*model).marginal_loglik
        smoothed = hmm_smoother(*model)
        if operation == "posterior":
            return smoothed.smoothed_probs
        return smoothed.trans_probs, smoothed.smoothed_probs

    def statistics(data: Any, weights: Any) -> Any:
        if case.table is None:
            return weights.T @ jnp.hstack([jnp.ones_like(data[:, :1]), data, data**2])
        return jax.ops.segment_sum(weights, data, N_SYMBOLS)

    @jax.jit
    def run(batch: Any) -> Any:
        results = infer(batch[0]) if len(batch) == 1 else jax.vmap(infer)(batch)
        if operation != "fit":
            return results
        moves = results[0].reshape(-1, *transitions.shape).sum(axis=0)
        steps = batch.reshape(case.flat.shape)
        return moves, statistics(steps, results[1].reshape(len(steps), -1))

    def result(found: Any) -> Any:
        if operation == "fit":
            return found[0] / found[0].sum(axis=1, keepdims=True)
        return np.sum(found) if operation == "score" else found

    batch = jnp.asarray(case.data)
    return Contender(lambda: jax.block_until_ready(run(batch)), result)


def _librosa(case: Problem) -> Contender:
    def decode() -> Any:
        likelihoods = np.moveaxis(case.table[:, case.data], 0, 1)
        return librosa.sequence.viterbi(likelihoods, case.transitions, p_init=case.start)

    return Contender(decode)


def contenders(case: Problem, operation: str) -> dict[str, Contender]:
    """`operation` is decode, score, posterior or fit, which is one Baum-Welch step."""
    found = {
        "yinma": _yinma(case, operation),
        "hmmlearn": _hmmlearn(case, operation),
        "dynamax": _dynamax(case, operation),
    }
    if operation == "decode" and case.table is not None:
        found["librosa"] = _librosa(case)
    return found


def path_score(case: Problem, ids: np.ndarray) -> float:
    """A batch of paths' joint log-probability, less the densities' constant."""
    ids = np.reshape(ids, case.data.shape[:2]).astype(int)
    if case.table is None:
        squares = (case.data - case.means[ids]) ** 2 / case.variances[ids]
        emitted = -0.5 * (squares + np.log(case.variances[ids]))
    else:
        emitted = np.log(case.table[ids, case.data])
    moved = np.log(case.transitions[ids[:, :-1], ids[:, 1:]])
    return np.log(case.start[ids[:, 0]]).sum() + moved.sum() + emitted.sum()


def agrees(case: Problem, operation: str, ours: Any, theirs: Any) -> bool:
    if operation == "decode":
        # Paths that use the same moves in another order tie, and rounding then picks among them.
        return bool(np.isclose(path_score(case, ours), path_score(case, theirs), rtol=1e-12))
    # dynamax drops predicted probabilities under 1e-8, so no more digits can be asked for.
    return np.allclose(np.ravel(ours), np.ravel(theirs), rtol=1e-8, atol=1e-4)
