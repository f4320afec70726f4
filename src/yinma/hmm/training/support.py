"""What makes a group of steps a state of its own, rather than an accident of the data.

A likelihood cannot tell: it rewards a state that sits on two equal values, or on one fill value,
as it rewards a true regime. Both the ranking of restarts and the search for outliers ask here.
"""

#: So many steps are a state, however they are scattered.
PLENTY = 200
#: So large a share of the data is one too, from `FEWEST` steps on.
LARGE_SHARE = 0.1
FEWEST = 8
#: Steps that come in runs of this length are a regime that lasts.
LASTING = 3


def is_real_state(
    n_steps: float, stay: float, n_all: int, *, on_one_value: bool, share: float = 1.0
) -> bool:
    """Whether `n_steps` of `n_all`, which come in runs of about `stay`, are a state.

    In an excerpt, which is that `share` of the data, fewer are plenty.
    """
    is_enough = round(n_steps) >= FEWEST
    if stay >= LASTING and (is_enough or not on_one_value):
        return True
    return is_enough and round(n_steps) >= min(PLENTY * share, LARGE_SHARE * n_all)
