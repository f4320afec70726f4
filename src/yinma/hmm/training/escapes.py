"""Further starts for a fit from a given model, where Baum-Welch has stopped short of a maximum.

An update multiplies each probability by its evidence, so one near 0 takes long to grow, and its
first gains pass for convergence. And states that emit alike get alike updates, and never part.
"""

from collections.abc import Iterator

import numpy as np

from yinma.arrays import Floats, Ints
from yinma.hmm.base.multinomial import normalize_rows
from yinma.hmm.base.transforms import Simplex
from yinma.hmm.emissions.base import state_log_densities, updated_by_state
from yinma.hmm.parts import Parts
from yinma.hmm.training.em import EMRun
from yinma.hmm.training.initialization import N_STRATEGIES, strategy_for
from yinma.hmm.training.subsample import InitSample, subsample_steps

_FAINT = 1e-4
#: States whose log densities differ by less than this, on average, emit alike.
_ALIKE = 0.02
_STEPS_TO_COMPARE = 500
_LONG_RUN = 100


def escapes(initial: Parts, run: EMRun, rng: np.random.Generator) -> Iterator[Parts]:
    """Starts with the zeros and the frozen parameters of `initial`, from which `run` began.

    There are none after a run that the user cut short, to take just those updates.
    """
    if run.converged and _has_faint(initial, run.options.frozen):
        yield run.parts.updated(run.counts, run.options._replace(smoothing=1.0))
    if (run.converged or len(run.earlier) >= _LONG_RUN) and "emissions" not in run.options.frozen:
        yield from _with_ties_broken(initial, run, rng)


def with_another_start(run: EMRun) -> Parts | None:
    """The model of one sequence with its likeliest first state, if Baum-Welch has not found that.

    The likelihood is linear in the start, so its maximum is at one state. But the first updates,
    on a rough model, may all but rule that state out. Between two that are alike, they crawl.
    """
    if not run.converged or run.data.n_sequences > 1:
        return None
    best = run.data.expectations(with_even_start(run.parts)).start.argmax()
    if run.parts.start.probabilities[best] > 0.99:
        return None
    start = np.where(np.arange(len(run.parts.states)) == best, 1, _FAINT / 100)
    return run.parts.with_parameters({"start.start": start / start.sum()})


def with_even_start(parts: Parts) -> Parts:
    return parts.with_parameters({"start.start": np.full(len(parts.states), 1 / len(parts.states))})


def _has_faint(parts: Parts, frozen: frozenset[str]) -> bool:
    free = parts.free_parameters(frozen | {"emissions", "durations"}).values()
    shares = (each.value for each in free if isinstance(each, Simplex))
    return any(((each > 0) & (each < _FAINT)).any() for each in shares)


def _with_ties_broken(initial: Parts, run: EMRun, rng: np.random.Generator) -> Iterator[Parts]:
    """The steps of states that emit alike, shared out among them by each strategy."""
    # Zeros, as from left to right, part such states well, so then only the outcome is judged.
    moves = initial.transitions.free_parameters().values()
    has_zeros = not all(np.count_nonzero(each.value) >= len(initial.states) ** 2 for each in moves)
    emissions, n_steps = run.parts.emissions, run.data.n_steps
    judged = emissions if has_zeros else initial.emissions
    few = np.arange(0, n_steps, 1 + n_steps // _STEPS_TO_COMPARE)
    table = state_log_densities(judged, run.data.sample(initial, few).data)
    ties = _tied_states(np.maximum(table, -1e6))
    if not ties:
        return
    data = run.data.sample(initial, subsample_steps(n_steps)).data
    table = np.maximum(state_log_densities(judged, data), -1e6)
    shares = normalize_rows(np.exp(table - table.max(axis=1, keepdims=True)))
    for attempt in range(N_STRATEGIES):
        weights = shares.copy()
        for states in ties:
            total = shares[:, states].sum(axis=1, keepdims=True)
            steps = np.flatnonzero(total >= total.max() / 2)
            sample = InitSample(emissions, data[steps])
            groups = strategy_for(sample, attempt)(sample, len(states), rng)
            # Each state keeps a little of every step, so that no symbol is all but ruled out.
            weights[np.ix_(steps, states)] = total[steps] * (0.95 * groups + 0.05 / len(states))
        yield initial.with_emissions(updated_by_state(emissions, data, weights, run.options))


def _tied_states(table: Floats) -> list[Ints]:
    """The groups of states whose columns of log densities are alike."""
    means, ties = table.mean(axis=0), []
    is_free = means > -1e6
    for state in range(len(means)):
        near = np.flatnonzero(is_free & (np.abs(means - means[state]) < _ALIKE))
        if len(near) > 1:
            alike = near[np.abs(table[:, near] - table[:, [state]]).mean(axis=0) < _ALIKE]
            if len(alike) > 1:
                ties.append(alike)
                is_free[alike] = False
    return ties
