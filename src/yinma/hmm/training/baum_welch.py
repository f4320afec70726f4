"""Learning from sequences whose states are not given: expectation-maximisation."""

import math
import warnings
from collections.abc import Callable, Iterable, Set
from numbers import Real
from typing import Any

import numpy as np

from yinma.checks import flag, is_ordered, short_repr, whole_number
from yinma.errors import YinmaError, did_you_mean
from yinma.hmm.base.multinomial import read_smoothing
from yinma.hmm.emissions.base import FitOptions
from yinma.hmm.model import HMM
from yinma.hmm.training.dataset import Shard, TrainingData, require_model
from yinma.hmm.training.em import EMRun
from yinma.hmm.training.initialization import Initializer, name_states
from yinma.hmm.training.result import Fit
from yinma.hmm.training.subsample import read_family
from yinma.hmm.transitions.sampling import generator
from yinma.progress import progress

RESTARTS = 12
MAX_ITER = 500
TOL = 1e-7
#: From scratch, this much keeps probabilities from underflowing to 0 and ruling out new data.
_FAINT_SMOOTHING = 1e-6


def fit_unsupervised(
    seqs: Any,
    n_states: int | None = None,
    *,
    initial: HMM | None = None,
    family: Any = None,
    lengths: Any = None,
    known: Any = None,
    states: Any = None,
    end: bool = False,
    frozen: Iterable[str] = (),
    smoothing: float | None = None,
    restarts: int | None = None,
    max_iter: int = MAX_ITER,
    tol: float = TOL,
    seed: Any = 0,
    threads: int | None = None,
) -> Fit:
    """Fit a model by Baum-Welch, to a list of sequences or to one array cut up by `lengths`.

    From scratch, give `n_states`, and for numbers a `family` such as `Gaussian`. The best of
    `restarts` runs (12) wins, and its states are sorted by their means. `states` names them, and
    `end` fits end probabilities too.

    From an `initial` model there is one run. The model's zeros stay, and so do the parameters in
    `frozen`: "start", "transitions", "end", "emissions", or one of the family's, such as "means".

    `known` is laid out like `seqs` and holds, per step, a state, a set of states or None.
    `smoothing` is added to each expected count (1e-6 from scratch, else 0). A run stops after
    `max_iter` updates, or converges when one gains no more than `tol` per step of data.
    """
    data = Shard(
        seqs, family=family, initial=initial, lengths=lengths, known=known, threads=threads
    )
    return baum_welch(
        data,
        n_states,
        initial=initial,
        family=family,
        states=states,
        end=end,
        frozen=frozen,
        smoothing=smoothing,
        restarts=restarts,
        max_iter=max_iter,
        tol=tol,
        seed=seed,
    )


def baum_welch(
    data: TrainingData,
    n_states: int | None = None,
    *,
    initial: HMM | None = None,
    family: Any = None,
    states: Any = None,
    end: bool = False,
    frozen: Iterable[str] = (),
    smoothing: float | None = None,
    restarts: int | None = None,
    max_iter: int = MAX_ITER,
    tol: float = TOL,
    seed: Any = 0,
) -> Fit:
    """`fit_unsupervised` on data that may be held anywhere."""
    max_iter = whole_number("max_iter", max_iter, least=1)
    end = flag("end", end)
    if n_states is not None:
        n_states = whole_number("n_states", n_states, least=1)
    if isinstance(tol, bool) or not isinstance(tol, Real) or math.isnan(tol):
        raise YinmaError(f"tol is {short_repr(tol)}. Give a number, such as {TOL}.")
    if not data.n_steps:
        raise YinmaError("seqs holds no observations. Give at least one step.")
    if restarts is None:
        restarts = RESTARTS if initial is None else 1
    restarts = whole_number("restarts", restarts, least=1, most=100_000)
    if smoothing is None:
        smoothing = _FAINT_SMOOTHING if initial is None else 0.0
    rules = FitOptions(_read_frozen(frozen, initial), read_smoothing(smoothing))

    guess: Callable[[int, HMM | None], HMM]
    if initial is None:
        survey = data.survey()
        names = name_states(n_states, states, survey.known_states)
        mean_length = data.n_steps / survey.n_sequences if end else None
        guess = Initializer(survey, read_family(family), names, mean_length, generator(seed)).guess
        may_sort = not survey.known_states
    else:
        _require_agreement(initial, n_states, family, states, end, restarts)
        guess, may_sort = lambda *_: initial, False

    best: EMRun | None = None
    with progress("Baum-Welch", restarts * max_iter) as advance:
        for attempt in range(restarts):
            run = EMRun(data, guess(attempt, best.model if best else None), rules)
            run.run(max_iter, float(tol), best, advance)
            if best is None or run.rank > best.rank:
                best = run
    assert best is not None
    fit = best.as_fit(may_sort)
    for warning in fit.warnings:
        warnings.warn(warning, RuntimeWarning, stacklevel=3)
    return fit


def _read_frozen(frozen: Any, initial: HMM | None) -> frozenset[str]:
    is_listed = isinstance(frozen, Set) or (is_ordered(frozen) and not isinstance(frozen, str))
    names = list(frozen) if is_listed else [frozen]
    if initial is None:
        if names:
            raise YinmaError(
                f"frozen is {short_repr(frozen)}, with no values to keep. Give initial too."
            )
        return frozenset()
    require_model(initial)
    accepted = ["start", "transitions", "end", "emissions", *initial.emissions.parameter_names]
    for name in names:
        if not isinstance(name, str) or name not in accepted:
            raise YinmaError(
                f"frozen holds {short_repr(name)}.{did_you_mean(name, accepted)} "
                f"Choose from {', '.join(accepted)}."
            )
    return frozenset(names)


def _require_agreement(
    initial: HMM, n_states: int | None, family: Any, states: Any, end: bool, restarts: int
) -> None:
    """Refuse the options of a fit from scratch where they contradict the initial model."""
    kind, options = read_family(family)
    is_other = not isinstance(initial.emissions, kind) or any(
        key != "parts" and np.any(getattr(initial.emissions, key, None) != value)
        for key, value in options.items()
    )
    conflicts = {
        "n_states": n_states is not None and n_states != initial.n_states,
        "family": family is not None and is_other,
        "states": states is not None,
        "end": end and initial.end is None,
        "restarts": restarts > 1,
    }
    for name in (name for name, conflict in conflicts.items() if conflict):
        raise YinmaError(
            f"{name} asks for other models than initial, which is {initial}. "
            f"Leave out {name} to start from that one, or initial to start from scratch."
        )
