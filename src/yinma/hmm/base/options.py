"""The options of a fit."""

from typing import NamedTuple

#: Baum-Welch takes no probability or rate below this. It would underflow to 0 and stay there, and
#: a later fit could not tell it from a zero that the user wrote.
LEAST_ESTIMATE = 1e-30


class FitOptions(NamedTuple):
    """What the caller of a fit asked for, as the M-step of each part gets it.

    Attributes
    ----------
    frozen : frozenset of str
        The parameters to keep.
    smoothing : float
        A pseudo-count.
    min_variance : float or None
    least_estimate : float
        The floor of a probability or a rate that is not 0.

    Examples
    --------
    >>> FitOptions(frozenset({"means"})).smoothing
    0.0
    """

    frozen: frozenset[str] = frozenset()
    smoothing: float = 0.0
    min_variance: float | None = None
    least_estimate: float = LEAST_ESTIMATE
