"""Learning from sequences whose states are not given: the options and restarts of Baum-Welch."""

import math
import warnings
from collections.abc import Callable, Hashable, Iterable, Set
from numbers import Real
from typing import Literal

import numpy as np

from yinma.arrays import Array
from yinma.checks import choice, flag, is_ordered, short_repr, whole_number
from yinma.errors import YinmaError, did_you_mean
from yinma.hmm.base.options import FitOptions
from yinma.hmm.emissions.base import Emissions, state_log_densities
from yinma.hmm.emissions.gaussian import read_min_variance
from yinma.hmm.emissions.independent import FamilyLike
from yinma.hmm.inputs.aliases import Labels, Lengths, Seed, Sequences
from yinma.hmm.inputs.constraints import choices
from yinma.hmm.inputs.parameters import generator, read_amount
from yinma.hmm.model import HMM
from yinma.hmm.parts import Parts
from yinma.hmm.training.dataset import Dataset, LocalShards, Shard, read_initial
from yinma.hmm.training.em import EMRun
from yinma.hmm.training.initialization import Initializer, name_states
from yinma.hmm.training.result import Fit
from yinma.hmm.training.screening import OUTLIER_CHOICES, Screening, screen
from yinma.hmm.training.search import RESTARTS, Search
from yinma.hmm.training.specification import Specification
from yinma.hmm.transitions.logistic import LogisticOn
from yinma.progress import progress

MAX_ITER = 500
TOL = 1e-7
#: From scratch, this much leaves room for starts, moves and symbols that only new data have.
_FAINT_SMOOTHING = 1e-6
#: A step whose log density is this far under the usual one is not explained by its state.
_UNEXPLAINED = 50


def fit_unsupervised(
    seqs: Sequences,
    n_states: int | None = None,
    *,
    initial: HMM | None = None,
    family: FamilyLike | None = None,
    transitions: LogisticOn | None = None,
    start: Literal["free", "stationary"] | None = None,
    durations: type[Emissions] | None = None,
    lengths: Lengths | None = None,
    by: Hashable = None,
    known: Sequences | None = None,
    states: Labels | None = None,
    end: bool = False,
    frozen: Iterable[str] = (),
    smoothing: float | None = None,
    outliers: Literal["missing", "keep"] = "missing",
    min_variance: float | None = None,
    restarts: int | None = None,
    max_iter: int = MAX_ITER,
    tol: float = TOL,
    seed: Seed = 0,
    threads: int | None = None,
) -> Fit:
    """Fit a model by Baum-Welch, from scratch or from an initial model.

    Parameters
    ----------
    seqs : list of N sequences, or (N, T) or (N, T, D) array
        With `lengths`, one sequence that holds them all end to end.
    n_states : int, optional
        K, for a fit from scratch. The states come out sorted by their means.
    initial : HMM, optional
        A model to start from. Its zeros stay zeros.
    family : class, Family, or a list or mapping of them, optional
        Such as `Gaussian`; or one for each column, as in `{"step": Gamma, "angle": VonMises}`.
        Columns that a mapping leaves out are covariates, or are ignored. By default, symbols.
    transitions : Logistic.on(labels), optional
        For transitions that depend on covariates.
    start : "free" or "stationary", optional
        Whether the first state has probabilities of its own, as by default.
    durations : NegativeBinomial or Poisson, optional
        For semi-Markov states: the family of the steps in a stay after its first.
    lengths : sequence of N int, optional
    by : label, optional
        The column of one long table that says which sequence each row belongs to.
    known : laid out like `seqs`, or the label of a column, optional
        For each step a state, a set of states or None.
    states : iterable of K names, optional
    end : bool
        From scratch, fit end probabilities too.
    frozen : iterable of str
        What to keep of `initial`: "start", "transitions", "end", "durations", "emissions", or a
        parameter of the family, such as "means".
    smoothing : float, optional
        Added to each expected count: 1e-6 from scratch, else 0.
    outliers : "missing" or "keep"
        What becomes of lone wild values among Gaussian and Poisson observations.
    min_variance : float, optional
        The least variance of a Gaussian state. By default it follows the data's resolution.
    restarts : int, optional
        How many starting models to try from scratch: 12, or more for a short and unclear series.
    max_iter : int
        The most updates from each start.
    tol : float
        A run has converged when an update gains no more than this for each step of data.
    seed : int or numpy.random.Generator
        For the starting models.
    threads : int, optional
        By default every core. It changes no result.

    Returns
    -------
    Fit
        With the `.model`, its `.log_likelihood` and how the fit went.

    Raises
    ------
    ImpossibleSequenceError
        If `initial` or `known` rules a sequence out.
    YinmaError
        If the data do not suit the family, or the options contradict each other.

    Warns
    -----
    RuntimeWarning
        For each of the fit's `.warnings`.

    Examples
    --------
    >>> import yinma
    >>> series = [1, 1.1, 0.9, 1, 5, 5.1, 4.9, 5] * 5
    >>> yinma.fit_unsupervised([series], 2, family=yinma.Gaussian).model.emissions.means.round(2)
    array([1., 5.])
    """
    shard = Shard.read(
        seqs,
        family=family,
        transitions=transitions,
        initial=initial,
        lengths=lengths,
        by=by,
        known=known,
        threads=threads,
    )
    return baum_welch(
        Dataset(LocalShards([shard])),
        n_states,
        initial=initial,
        family=family,
        transitions=transitions,
        start=start,
        durations=durations,
        states=states,
        end=end,
        frozen=frozen,
        smoothing=smoothing,
        outliers=outliers,
        min_variance=min_variance,
        restarts=restarts,
        max_iter=max_iter,
        tol=tol,
        seed=seed,
    )


def baum_welch(
    data: Dataset,
    n_states: int | None = None,
    *,
    initial: HMM | None = None,
    family: FamilyLike | None = None,
    transitions: LogisticOn | None = None,
    start: str | None = None,
    durations: type[Emissions] | None = None,
    states: Labels | None = None,
    end: bool = False,
    frozen: Iterable[str] = (),
    smoothing: float | None = None,
    outliers: str = "missing",
    min_variance: float | None = None,
    restarts: int | None = None,
    max_iter: int = MAX_ITER,
    tol: float = TOL,
    seed: Seed = 0,
) -> Fit:
    """`fit_unsupervised` on data that may be held anywhere."""
    max_iter, end = whole_number("max_iter", max_iter, least=1), flag("end", end)
    keeps_outliers = choice("outliers", outliers, OUTLIER_CHOICES) == "keep"
    if n_states is not None:
        n_states = whole_number("n_states", n_states, least=1)
    if isinstance(tol, bool) or not isinstance(tol, Real) or math.isnan(tol):
        raise YinmaError(f"tol is {short_repr(tol)}", f"Give a number, such as {TOL}.")
    if not data.n_steps:
        raise YinmaError("seqs holds no observations", "Give at least one step.")
    if restarts is not None:
        restarts = whole_number("restarts", restarts, least=1, most=100_000)
    if smoothing is None:
        smoothing = _FAINT_SMOOTHING if initial is None else 0.0
    options = FitOptions(
        _read_frozen(frozen, initial),
        read_amount("smoothing", smoothing, may_be_zero=True),
        read_min_variance(min_variance),
    )

    kind = Specification.of(family, transitions, start, durations)
    if initial is None:
        wanted = kind.family
        symbols, known_states, n_sequences = data.names(wanted)
        wanted, names = wanted.with_names(symbols), name_states(n_states, states, known_states)
        kind.check(len(names), end)
        mean_length = data.n_steps / n_sequences if end else None
        given, may_sort, screening = None, not known_states, screen(data, wanted, len(names))
    else:
        _require_agreement(initial, n_states, family, kind, start, states, end, restarts or 1)
        given, may_sort, screening = read_initial(initial), False, None
        data.check_covariates(given, options.frozen)
        if "emissions" not in options.frozen:
            screening = screen(data, given, initial.n_states)

    n_runs = restarts or (RESTARTS if initial is None else 1)
    with progress("Baum-Welch", n_runs * max_iter) as advance:
        search = Search(
            options,
            screening,
            max_iter,
            float(tol),
            advance,
            may_leap=given is None,
            may_skim=may_sort,
        )

        def best_run(own: Dataset) -> EMRun:
            if given is not None:
                return search.from_initial(own, given, seed)
            initializer = Initializer(own, wanted, names, mean_length, generator(seed))
            return search.from_scratch(own, initializer, kind, restarts)

        if screening is None or keeps_outliers:
            run = best_run(data)
        else:
            run = _without_outliers(data, screening, given, best_run)
    fit = Fit(run, may_sort)
    for warning in fit.warnings:
        warnings.warn(warning, RuntimeWarning, stacklevel=3)
    return fit


def _without_outliers(
    data: Dataset, screening: Screening, initial: Parts | None, fit: Callable[[Dataset], EMRun]
) -> EMRun:
    """The fit without the lone wild steps, and without doubtful ones unless a state is to spare."""
    if not (screening.lone.any() or screening.doubtful.any()):
        return fit(data)
    unclaimed = ~_claimed(screening, initial)
    lone, doubtful = screening.lone & unclaimed, screening.doubtful & unclaimed
    with_doubtful = fit(data.hiding(screening.steps[lone]))
    if not doubtful.any():
        return with_doubtful
    sound = data.hiding(screening.steps[lone | doubtful])
    without = fit(sound)
    # They stay if the other steps lose less by it than BIC would charge for one state.
    loss = sound.log_likelihood(without.parts) - sound.log_likelihood(with_doubtful.parts)
    n_parameters = 2 * len(without.parts.states) + 2 * without.parts.emissions.n_columns
    is_cheap = loss < n_parameters * math.log(data.n_steps) / 2 + doubtful.sum()
    return with_doubtful if is_cheap else without


def _claimed(screening: Screening, initial: Parts | None) -> Array:
    """The steps that the user has accounted for: by `known`, or by a state of their own."""
    claimed = np.array([choices(entry) is not None for entry in screening.sample.known])
    if initial is not None:
        table = state_log_densities(initial.emissions, screening.sample.data)
        owners, best = table.argmax(axis=1), table.max(axis=1)
        sound = ~(screening.lone | screening.doubtful) & screening.sample.data.observed
        claimed |= ~np.isin(owners, owners[sound]) & (best > np.median(best[sound]) - _UNEXPLAINED)
    return claimed


def _read_frozen(frozen: object, initial: HMM | None) -> frozenset[str]:
    is_listed = isinstance(frozen, Set) or (is_ordered(frozen) and not isinstance(frozen, str))
    names = list(frozen) if is_listed and isinstance(frozen, Iterable) else [frozen]
    if initial is None:
        if names:
            raise YinmaError(
                f"frozen is {short_repr(frozen)}, with no values to keep", "Give initial too."
            )
        return frozenset()
    emissions = read_initial(initial).emissions
    own = emissions.parameter_names if names else ()
    accepted = ["start", "transitions", "end", "durations", "emissions", *own]
    for name in names:
        if not isinstance(name, str) or name not in accepted:
            raise YinmaError(
                f"frozen holds {short_repr(name)}.{did_you_mean(name, accepted)} "
                f"Choose from {', '.join(accepted)}."
            )
    return frozenset(map(str, names))


def _require_agreement(
    initial: HMM,
    n_states: int | None,
    family: object,
    kind: Specification,
    start: object,
    states: object,
    end: bool,
    restarts: int,
) -> None:
    """Refuse the options of a fit from scratch where they contradict the initial model."""
    parts = read_initial(initial)
    conflicts = {
        "n_states": n_states is not None and n_states != initial.n_states,
        "family": family is not None
        and not (
            kind.family.describes(initial.emissions) and kind.family.labels in ((), initial.columns)
        ),
        "transitions": kind.transitions
        and kind.transitions.labels != parts.transitions.covariate_names,
        "start": start is not None and kind.is_stationary != parts.start.is_stationary,
        "durations": kind.durations
        and not isinstance(initial.arguments()["durations"], kind.durations),
        "states": states is not None,
        "end": end and initial.end is None,
        "restarts": restarts > 1,
    }
    name = next((name for name, conflict in conflicts.items() if conflict), None)
    if name is not None:
        raise YinmaError(
            f"{name} asks for other models than initial, which is {initial}",
            f"Leave out {name} to start from that one, or initial to start from scratch.",
        )
