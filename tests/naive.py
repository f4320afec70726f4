"""Slow, obvious versions of the engine's recurrences, for the fast ones to agree with."""

import itertools

import numpy as np


def _move(log_transitions, step):
    """The transitions between `step` and the next."""
    return log_transitions[step] if log_transitions.ndim == 3 else log_transitions


def all_paths(log_emissions, log_transitions, log_start, log_end):
    """Every possible path with its score: best first, and ties by the states from the last back."""
    n_steps, n_states = log_emissions.shape
    scored = []
    for path in itertools.product(range(n_states), repeat=n_steps):
        score = log_start[path[0]] + log_emissions[0, path[0]]
        for step in range(1, n_steps):
            score += _move(log_transitions, step - 1)[path[step - 1], path[step]]
            score += log_emissions[step, path[step]]
        score += log_end[path[-1]]
        if score > -np.inf:
            scored.append((list(path), score))
    return sorted(scored, key=lambda pair: (-pair[1], pair[0][::-1]))


def viterbi(log_emissions, log_transitions, log_start, log_end):
    """The best path and its score."""
    cells, predecessors = log_start + log_emissions[0], []
    for step in range(1, len(log_emissions)):
        candidates = cells[:, None] + _move(log_transitions, step - 1)
        predecessors.append(candidates.argmax(axis=0))
        cells = candidates.max(axis=0) + log_emissions[step]
    path = [int((cells + log_end).argmax())]
    for came_from in reversed(predecessors):
        path.append(int(came_from[path[-1]]))
    return path[::-1], (cells + log_end).max()


def forward_backward(log_emissions, log_transitions, log_start, log_end):
    """The log-likelihood, the filtered and smoothed probabilities, and each step's moves."""
    log_sum = np.logaddexp.reduce
    alpha, beta = np.empty_like(log_emissions), np.empty_like(log_emissions)
    alpha[0], beta[-1] = log_start + log_emissions[0], log_end
    for step in range(1, len(alpha)):
        arrivals = alpha[step - 1, :, None] + _move(log_transitions, step - 1)
        alpha[step] = log_sum(arrivals, axis=0) + log_emissions[step]
    for step in reversed(range(len(alpha) - 1)):
        onward = log_emissions[step + 1] + beta[step + 1]
        beta[step] = log_sum(_move(log_transitions, step) + onward, axis=1)
    total = log_sum(alpha[-1] + log_end)
    moves = alpha[:-1, :, None] + log_transitions + (log_emissions + beta)[1:, None, :]
    filtered = np.exp(alpha - log_sum(alpha, axis=1, keepdims=True))
    return total, filtered, np.exp(alpha + beta - total), np.exp(moves - total)
