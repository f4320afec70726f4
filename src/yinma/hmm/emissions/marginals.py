"""One column's distribution in each state, as predictions, residuals and pictures need it."""

from typing import Any, NamedTuple

from yinma.arrays import Floats


class Marginal(NamedTuple):
    """A column's distribution in each state, where a plain one of SciPy's does not say it all.

    Attributes
    ----------
    components : frozen scipy.stats distribution
        With parameters of shape (C,), or (T, C) if they depend on a step's covariates or lags.
    shares : (K, C) array, optional
        The share of each component in each state. By default each state is one component.
    zero_masses : (K,) array, optional
        The probability of exactly 0. The components, which lie above 0, share the rest.
    is_circular : bool
        Whether the values are angles, and the components von Mises distributions.

    Examples
    --------
    >>> import yinma
    >>> yinma.Gamma([1, 5], 1, zero_masses=[0.2, 0]).marginals()[0].zero_masses
    array([0.2, 0. ])
    """

    components: Any
    shares: Floats | None = None
    zero_masses: Floats | None = None
    is_circular: bool = False
