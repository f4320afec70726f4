"""Observations in the form that a family computes with."""

from collections.abc import Sequence

import numpy as np

from yinma.arrays import Array, Floats
from yinma.hmm.inputs.observations import Batch
from yinma.hmm.inputs.values import read_numbers


class Data:
    """An encoded batch. Each step carries all that its density needs, so any slice is valid.

    `values` is (T, D) float64 with NaN for what is missing, or (T,) numbers of symbols. `inputs`
    is None, or the (T, n) values that the densities are conditional on: covariates, then lags.
    """

    __slots__ = ("inputs", "values")

    def __init__(self, values: Array, inputs: Floats | None = None) -> None:
        self.values, self.inputs = values, inputs

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, steps: slice | Array) -> "Data":
        return Data(self.values[steps], None if self.inputs is None else self.inputs[steps])

    @property
    def arrays(self) -> tuple[Array, ...]:
        """The values, and the inputs if there are any."""
        return (self.values,) if self.inputs is None else (self.values, self.inputs)

    @property
    def observed(self) -> Array:
        """(T,): which rows of numbers have any value."""
        return np.asarray(~np.isnan(self.values).all(axis=1))

    @classmethod
    def joined(cls, pieces: Sequence["Data"]) -> "Data":
        """The pieces end to end."""
        filled = [piece.arrays for piece in pieces if len(piece)] or [pieces[0].arrays]
        return cls(*map(np.concatenate, zip(*filled, strict=True)))

    @classmethod
    def of_numbers(
        cls, batch: Batch, n_columns: int | None, covariates: Sequence[object] = (), n_lags: int = 0
    ) -> "Data":
        """Rows of numbers. A step that lacks one of its lags counts as missing."""
        values = read_numbers(batch.values, n_columns, batch.place)
        if not (covariates or n_lags):
            return cls(values)
        lags = lagged(values, batch, n_lags)
        lacking = np.isnan(lags).any(axis=1, keepdims=True)
        return cls(np.where(lacking, np.nan, values), np.hstack([batch.inputs(covariates), lags]))


def lagged(values: Floats, batch: Batch, n_lags: int) -> Floats:
    """(T, n_lags * D): the rows 1, 2... steps back, NaN before the start of a sequence."""
    bounds = batch.bounds
    age = np.arange(len(values)) - bounds[:-1].repeat(np.diff(bounds))
    lags = [
        np.where((age >= lag)[:, None], np.roll(values, lag, axis=0), np.nan)
        for lag in range(1, n_lags + 1)
    ]
    return np.hstack([values[:, :0], *lags])
