"""A switching regression's residuals, as linear forms in each step's values.

A step's terms are its observation, its n covariates, its p lags, in Hamilton's form the covariates
of those lags, and a constant 1. In each context, which is a state with any earlier states that
matter, the residual is `terms @ form`. So the weighted products of the terms suffice for a fit.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from yinma.arrays import Floats, Ints, aligned_array, as_kernel_array
from yinma.native.jit import inline, kernel


class ResidualForms:
    """The forms of C contexts, as polynomials in (K, 1 + n + p) intercepts and coefficients."""

    def __init__(self, n_states: int, n_covariates: int, n_lags: int, demeaned: bool) -> None:
        order, width = n_lags * demeaned, 1 + n_covariates + n_lags
        n_terms, contexts = width + order * n_covariates + 1, np.arange(n_states ** (order + 1))
        self.shape, self._size = (len(contexts), n_terms), n_states * width
        self.identity = np.eye(n_terms)
        #: (C,): the present state of each context.
        self.states: Ints = contexts // n_states**order
        rows, own = contexts[:, None] * n_terms, self.states[:, None] * width

        # The state's own prediction is subtracted from the observation.
        self._linear = np.zeros((len(contexts) * n_terms, self._size))
        self._linear[rows + np.r_[n_terms - 1, 1:width], own + np.arange(width)] = -1
        self._constant = np.tile(self.identity[0], len(contexts))
        # Each lag gives back its coefficient times the mean that its own state had.
        products = [np.empty((3, 0), np.int64)]
        for lag in range(order):
            earlier = contexts[:, None] // n_states ** (order - 1 - lag) % n_states * width
            first = width + lag * n_covariates
            terms = rows + np.r_[n_terms - 1, first : first + n_covariates]
            factors = own + 1 + n_covariates + lag, earlier + np.arange(1 + n_covariates)
            products.append(np.reshape(np.broadcast_arrays(terms, *factors), (3, -1)))
        self._entries, self._left, self._right = np.hstack(products)
        self._cells = np.concatenate(
            [self._entries * self._size + at for at in (self._left, self._right)]
        )
        self._partners = np.concatenate([self._right, self._left])

    def at(self, weights: Floats) -> Floats:
        """(C, terms)."""
        flat = weights.ravel()
        forms = self._constant + self._linear @ flat
        if len(self._entries):
            forms += np.bincount(self._entries, flat[self._left] * flat[self._right], len(forms))
        return np.asarray(forms.reshape(self.shape))

    def jacobian(self, weights: Floats) -> Floats:
        """(C, terms, K * (1 + n + p)): the derivatives of `at`."""
        slopes = self._linear.ravel()
        if len(self._entries):
            slopes = slopes + np.bincount(self._cells, weights.ravel()[self._partners], len(slopes))
        return slopes.reshape(*self.shape, self._size)


residual_forms = lru_cache(maxsize=8)(ResidualForms)


@dataclass(frozen=True)
class CrossProducts:
    """(C, terms, terms) weighted `sums` of products of the terms, measured from (C, terms) `means`.

    Measured from 0, data that lie far from it would lose their variance to rounding. The constant
    term stays 1.
    """

    means: Floats
    sums: Floats

    @classmethod
    def of(cls, values: Floats, inputs: Floats, weights: Floats) -> "CrossProducts":
        shape = inputs.shape[1] + 2, weights.shape[1]
        means, sums = np.zeros(shape), np.zeros((shape[0], *shape))
        values, inputs = as_kernel_array(values, np.float64), as_kernel_array(inputs, np.float64)
        weights = as_kernel_array(weights, np.float64)
        _add_products(values, inputs, weights, means, np.empty(shape), sums)
        return cls(means.T, np.ascontiguousarray(sums.T))

    @property
    def weights(self) -> Floats:
        """(C,): of the observed steps."""
        return self.sums[:, -1, -1]

    def __add__(self, other: "CrossProducts") -> "CrossProducts":
        total = np.maximum(self.weights + other.weights, 1e-300)
        means = self.means + (other.means - self.means) * (other.weights / total)[:, None]
        return CrossProducts(means, self._sums_about(means) + other._sums_about(means))

    def _sums_about(self, means: Floats) -> Floats:
        shifts = np.tile(np.eye(means.shape[1]), (len(means), 1, 1))
        shifts[:, :, -1] += self.means - means
        return shifts @ self.sums @ shifts.mT

    def overall_variance(self) -> float:
        """That of the observations, whatever their states."""
        total = max(self.weights.sum(), 1e-300)
        offsets = self.means[:, 0] - self.weights @ self.means[:, 0] / total
        return float((self.sums[:, 0, 0].sum() + self.weights @ offsets**2) / total)

    def centred(self, forms: Floats) -> Floats:
        """(C, terms, any) forms, as they apply to terms that are measured from the means."""
        moved = forms.copy()
        moved[:, -1:] += self.means[:, None] @ forms
        return moved

    def squares(self, forms: Floats) -> Floats:
        """(C,): the weighted sums of the squared residuals."""
        moved = self.centred(forms[..., None])
        return np.maximum((moved.mT @ self.sums @ moved)[:, 0, 0], 0.0)


def normal_log_densities(
    values: Floats, inputs: Floats, forms: Floats, variances: Floats
) -> Floats:
    """(T, C), from (C, terms) forms and (C,) variances; 0 at a missing step."""
    table = aligned_array((len(values), len(forms)), float, None)
    scaled = np.ascontiguousarray(forms.T / np.sqrt(2 * variances))
    values, inputs = as_kernel_array(values, np.float64), as_kernel_array(inputs, np.float64)
    _densities(values, inputs, scaled, -0.5 * np.log(2 * np.pi * variances), table)
    return table


@kernel
def _densities(
    values: Floats, inputs: Floats, forms: Floats, log_peaks: Floats, table: Floats
) -> None:
    """table[t, c] = log_peaks[c] - ([values[t], *inputs[t], 1] @ forms[:, c])²"""
    n_inputs, n_contexts = inputs.shape[1], len(log_peaks)
    for step in range(len(values)):
        value = values[step, 0]
        for context in range(n_contexts):
            table[step, context] = value * forms[0, context] + forms[n_inputs + 1, context]
        for column in range(n_inputs):
            term = inputs[step, column]
            for context in range(n_contexts):
                table[step, context] += term * forms[column + 1, context]
        for context in range(n_contexts):
            score = log_peaks[context] - table[step, context] ** 2
            # An overflow can give NaN, where the step is as good as impossible.
            table[step, context] = score if score == score else -np.inf if value == value else 0.0


@inline
def _term(values: Floats, inputs: Floats, step: int, column: int) -> float:
    if column > inputs.shape[1]:
        return 1.0
    return float(inputs[step, column - 1] if column else values[step, 0])


@kernel
def _add_products(
    values: Floats, inputs: Floats, weights: Floats, means: Floats, terms: Floats, sums: Floats
) -> None:
    """Fill (terms, C) `means` and (terms, terms, C) `sums`. `terms` is scratch."""
    n_inputs, n_contexts = inputs.shape[1], weights.shape[1]
    for step in range(len(values)):
        if values[step, 0] == values[step, 0]:
            for column in range(n_inputs + 2):
                term = _term(values, inputs, step, column)
                for context in range(n_contexts):
                    means[column, context] += term * weights[step, context]
    for column in range(n_inputs + 2):
        for context in range(n_contexts):
            total = max(means[n_inputs + 1, context], 1e-300)
            means[column, context] = means[column, context] / total if column <= n_inputs else 0.0

    for step in range(len(values)):
        if values[step, 0] == values[step, 0]:
            for row in range(n_inputs + 2):
                term = _term(values, inputs, step, row)
                for context in range(n_contexts):
                    terms[row, context] = term - means[row, context]
                for column in range(row + 1):
                    for context in range(n_contexts):
                        product = terms[row, context] * terms[column, context]
                        sums[row, column, context] += product * weights[step, context]
    for row in range(n_inputs + 2):
        for column in range(row):
            for context in range(n_contexts):
                sums[column, row, context] = sums[row, column, context]
