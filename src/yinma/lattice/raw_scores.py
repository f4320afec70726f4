"""Callers' own scores, checked and brought to the form that the engine reads."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from yinma import limits
from yinma.arrays import Array, Floats, Ints, offsets_of, offsets_of_items
from yinma.checks import is_ordered, short_repr
from yinma.errors import YinmaError
from yinma.lattice.chain import Chain

# Sums of anything larger could overflow.
_LARGEST = 1e200
_BATCH_REMEDY = (
    "Give a list of (steps, states) arrays, or one padded (sequences, steps, states) array."
)


class RawScores(NamedTuple):
    """One sequence or a batch, and what it takes to give results in the caller's shapes."""

    #: (T, K), with the sequences end to end.
    table: Floats
    chain: Chain
    #: Sparse transitions, in coordinate format.
    entries: Any = None
    #: (T,): how many states each step has, where that differs. The rest score -inf.
    widths: Ints | None = None


def read_one(
    log_emissions: Any, log_transitions: Any, log_start: object, log_end: object
) -> RawScores:
    """The arguments of `viterbi`."""
    if _differ_in_length(log_emissions):
        return _read_uneven(log_emissions, log_transitions, log_start, log_end)
    table, moves = _scores("log_emissions", log_emissions), _moves(log_transitions)
    if table.shape == (0,) and moves.ndim:
        table = table.reshape(0, moves.shape[-1])
    if table.ndim != 2 or table.shape[1] == 0:
        raise YinmaError(
            f"log_emissions has shape {table.shape}. Give (steps, states), with at least one "
            "state. For a batch, use viterbi_many or forward_backward_many."
        )
    square = (table.shape[1],) * 2
    by_step = (max(len(table) - 1, 0), *square)
    if moves.shape == (0,) and len(table) == 1:  # an empty list of matrices
        moves = moves.reshape(by_step)
    _require_shape("log_transitions", moves.shape, square, by_step)
    if moves.ndim == 2:
        return _with_fixed_moves(table, moves, log_start, log_end)

    def arriving(first: int, stop: int) -> Floats:
        block: Floats = moves[max(first - 1, 0) : stop - 1]
        return block if first else np.concatenate([np.zeros((1, *square)), block])

    start, end = _ends(log_start, log_end, *square)
    return RawScores(table, Chain.varying(start, arriving, end))


def read_many(
    log_emissions: Any, log_transitions: Any, log_start: object, log_end: object, lengths: object
) -> tuple[RawScores, Ints, int]:
    """The arguments of `viterbi_many`; the sequences' bounds; and their padded length."""
    if not is_ordered(log_emissions) or isinstance(log_emissions, str):
        raise YinmaError(f"log_emissions is {short_repr(log_emissions)}", _BATCH_REMEDY)
    counts = _lengths(lengths)
    if counts is not None and getattr(log_emissions, "ndim", None) == 2:
        if counts.sum() != len(log_emissions):
            raise YinmaError(
                f"lengths sums to {counts.sum()}, but log_emissions has {len(log_emissions)} steps",
                "Give the length of each sequence in it.",
            )
        log_emissions = np.split(np.asanyarray(log_emissions), counts.cumsum())[:-1]
    table, counts, longest = _unpadded("log_emissions", log_emissions, counts, 1)
    offsets = offsets_of(counts)
    if not _is_by_sequence(log_transitions):
        moves = _moves(log_transitions)
        n_states = table.shape[1] or (moves.shape[-1] if moves.ndim and not len(table) else 0)
        if moves.shape != (n_states, n_states) or not n_states:
            raise YinmaError(
                f"log_transitions has shape {moves.shape}, for {n_states} states",
                "Give (states, states), or to vary by step (sequences, steps - 1, states, states).",
            )
        table = table.reshape(len(table), n_states)
        # A copy, since the result may be read after the caller has updated their weights.
        return _with_fixed_moves(table, moves.copy(), log_start, log_end), offsets, longest
    n_moves = np.maximum(counts - 1, 0)
    given = list(map(len, log_transitions))
    if given not in (n_moves.tolist(), [longest - 1] * len(counts)):
        raise YinmaError(
            f"log_transitions has {short_repr(given)} matrices, for sequences of "
            f"{short_repr(counts.tolist())} steps",
            "Give each sequence one matrix fewer than it has steps.",
        )
    between, _, _ = _unpadded("log_transitions", log_transitions, n_moves, 2)
    square = (table.shape[1],) * 2
    arriving = np.zeros((len(table), *square))
    if len(between):
        _require_shape("a matrix in log_transitions", between.shape[1:], square)
        arriving[has_predecessor(offsets)] = between
    start, end = _ends(log_start, log_end, *square)
    chain = Chain.varying(start, lambda first, stop: arriving[first:stop], end)
    return RawScores(table, chain), offsets, longest


def has_predecessor(offsets: Ints) -> Array:
    """For each step of a batch, whether it follows another in its sequence."""
    follows = np.ones(offsets[-1] + 1, bool)
    follows[offsets] = False
    return follows[:-1]


def within(lengths: Ints, longest: int) -> Array:
    """(N, longest): which places of a padded table are not padding."""
    return np.arange(longest) < lengths[:, None]


def _lengths(lengths: Any) -> Ints | None:
    if lengths is None:
        return None
    counts = np.asarray(lengths if hasattr(lengths, "__array__") else np.array(lengths, object))
    if counts.ndim != 1 or not all(
        isinstance(each, int | np.integer) and not isinstance(each, bool) and 0 <= each < 2**62
        for each in counts.tolist()
    ):
        raise YinmaError(
            f"lengths is {short_repr(lengths)}", "Give a list of whole numbers, 0 or more."
        )
    return counts.astype(np.int64)


def _unpadded(name: str, given: Any, lengths: Ints | None, n_axes: int) -> tuple[Floats, Ints, int]:
    """A batch's steps end to end, each sequence's number of them, and the padded length.

    One step has `n_axes` axes. Padding is never read, so it may hold anything.
    """
    is_array = hasattr(given, "__array__") and getattr(given, "dtype", None) != np.dtype(object)
    batch = np.asanyarray(given) if is_array else [_numbers(name, each) for each in given]
    if lengths is not None and len(lengths) != len(batch):
        raise YinmaError(
            f"lengths has {len(lengths)} entries, but {name} has {len(batch)} sequences",
            f"Give one for each. {_BATCH_REMEDY}",
        )
    shapes = [batch.shape[1:]] if isinstance(batch, np.ndarray) else [a.shape for a in batch]
    step_shapes = {shape[1:] for shape in shapes if shape != (0,)} or {(0,) * n_axes}
    if len(step_shapes) > 1 or len(step_shape := step_shapes.pop()) != n_axes:
        raise YinmaError(
            f"{name} holds sequences of the shapes {short_repr(list(dict.fromkeys(shapes)))}",
            f"{_BATCH_REMEDY} All need the same states.",
        )
    room = np.broadcast_to(np.array([shape[0] for shape in shapes], np.int64), len(batch))
    counts = room if lengths is None else lengths
    if (counts > room).any():
        at = int(np.argmax(counts > room))
        raise YinmaError(
            f"lengths asks for {counts[at]} steps of {name}[{at}], which has {room[at]}",
            "Give each sequence's length without its padding.",
        )
    if isinstance(batch, np.ndarray):
        steps = batch[within(counts, shapes[0][0])].reshape(counts.sum(), *step_shape)
    else:
        pieces = [each[:count] for each, count in zip(batch, counts.tolist(), strict=True) if count]
        steps = np.concatenate([np.empty((0, *step_shape)), *pieces])
    return _scores(name, steps, offsets_of(counts)), counts, int(room.max(initial=0))


def _is_by_sequence(log_transitions: Any) -> bool:
    """Whether each sequence of a batch has a stack of matrices."""
    if isinstance(log_transitions, list | tuple):
        return any(not _numbers("log_transitions", each).size for each in log_transitions) or any(
            np.ndim(each) == 3 for each in log_transitions[:1]
        )
    return len(getattr(log_transitions, "shape", ())) == 4


def _differ_in_length(rows: Any) -> bool:
    if isinstance(rows, list | tuple) or getattr(rows, "dtype", None) == np.dtype(object):
        try:
            return len(set(map(len, rows))) > 1
        except TypeError:
            return False
    return False


def _read_uneven(
    vectors: Sequence[Any], matrices: Any, log_start: object, log_end: object
) -> RawScores:
    """States that differ by step, padded to the most that any step has."""
    rows = [_numbers("log_emissions", each) for each in vectors]
    for step, row in enumerate(rows):
        if row.ndim != 1:
            raise YinmaError(
                f"log_emissions[{step}] has shape {row.shape}",
                "Give one vector a step. For a batch, use viterbi_many or forward_backward_many.",
            )
    offsets = offsets_of_items(rows)
    widths = np.diff(offsets)
    n_states = int(widths.max())
    if not (is_ordered(matrices) and len(matrices := list(matrices)) == len(rows) - 1):
        raise YinmaError(
            f"the steps of log_emissions have {short_repr(widths.tolist())} states",
            f"Give them all the same number, or log_transitions as a list of {len(rows) - 1} "
            "matrices, one between each step and the next.",
        )
    moves = [_numbers("log_transitions", each) for each in matrices]
    for step, matrix in enumerate(moves):
        shape = len(rows[step]), len(rows[step + 1])
        if matrix.size or 0 not in shape:
            _require_shape(f"log_transitions[{step}]", matrix.shape, shape)
    cells = np.concatenate([matrix.ravel() for matrix in moves])
    if not cells.max(initial=0) <= _LARGEST:
        for step, matrix in enumerate(moves):
            _scores(f"log_transitions[{step}]", matrix)
    limits.check_table(
        f"A table of up to {n_states:,} states a step",
        8 * n_states * max(len(rows), n_states),
        "Keep only the best states of each step.",
    )
    table = np.full((len(rows), n_states), -np.inf)
    table[within(widths, n_states)] = _scores("log_emissions", np.concatenate(rows), offsets)
    before = np.append(0, widths[:-1])
    bounds = offsets_of(before * widths)

    def arriving(first: int, stop: int) -> Floats:
        sources, targets = (within(each[first:stop], n_states) for each in (before, widths))
        block = np.full((stop - first, n_states, n_states), -np.inf)
        block[sources[:, :, None] & targets[:, None, :]] = cells[bounds[first] : bounds[stop]]
        return block

    ends = _ends(log_start, log_end, len(rows[0]), len(rows[-1]))
    start, end = (np.pad(each, (0, n_states - len(each))) for each in ends)
    return RawScores(table, Chain.varying(start, arriving, end), widths=widths)


def _with_fixed_moves(table: Floats, moves: Any, log_start: object, log_end: object) -> RawScores:
    start, end = _ends(log_start, log_end, *moves.shape)
    if isinstance(moves, np.ndarray):
        return RawScores(table, Chain.dense(start, moves, end))
    weights = _scores("log_transitions.data", moves.data)
    return RawScores(table, Chain.sparse(start, moves.row, moves.col, weights, end), moves)


def _ends(log_start: object, log_end: object, n_first: int, n_last: int) -> tuple[Floats, Floats]:
    def per_state(name: str, values: object, n_states: int) -> Floats:
        array = np.zeros(n_states) if values is None else _scores(name, values)
        _require_shape(name, array.shape, (n_states,))
        return array

    return per_state("log_start", log_start, n_first), per_state("log_end", log_end, n_last)


def _moves(log_transitions: Any) -> Any:
    if hasattr(log_transitions, "tocoo"):
        return _stored_entries(log_transitions)
    return _scores("log_transitions", log_transitions)


def _stored_entries(matrix: Any) -> Any:
    """A sparse matrix in coordinate format, with each stored entry once, and its zeros kept."""
    if matrix.format == "dia":
        # SciPy would drop the zeros of this format, so convert each entry's number in its place.
        numbers = np.arange(1, matrix.data.size + 1).reshape(matrix.data.shape)
        entries = type(matrix)((numbers, matrix.offsets), matrix.shape).tocoo()
        entries.data = matrix.data.ravel()[entries.data - 1]
    else:
        entries = matrix.tocoo(copy=True)
    entries.sum_duplicates()
    return entries


def _is_masked(values: object) -> bool:
    """Whether an array, or one in a list of them, hides entries that NumPy would read as data."""
    parts = values if isinstance(values, list | tuple) else [values]
    may_hide = any(issubclass(kind, np.ma.MaskedArray) for kind in set(map(type, parts)))
    return may_hide and any(map(np.ma.is_masked, parts))


def _numbers(name: str, values: Any) -> Floats:
    if type(values) is np.ndarray and values.dtype == np.float64:
        return values
    if _is_masked(values):
        raise YinmaError(f"{name} has masked entries. Fill them: with -inf if they are impossible.")
    try:
        if np.iscomplexobj(values):
            raise TypeError("its numbers are complex")
        return np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise YinmaError(f"{name} is not an array of real numbers: {error}") from None


def _scores(name: str, values: Any, offsets: Ints | None = None) -> Floats:
    """Checked numbers. With `offsets`, they are the caller's arrays laid end to end."""
    array = _numbers(name, values)
    if array.size and not array.max() <= _LARGEST:
        place = [int(index) for index in np.argwhere(~(array <= _LARGEST))[0]]
        value = array[tuple(place)]
        if offsets is not None:
            number = int(offsets.searchsorted(place[0], "right")) - 1
            place[:1] = number, place[0] - int(offsets[number])
        raise YinmaError(
            f"{name}{place} is {value}. Give a number up to {_LARGEST:g}, or -inf for impossible."
        )
    return array


def _require_shape(name: str, shape: tuple[int, ...], *allowed: tuple[int, ...]) -> None:
    if shape not in allowed:
        wanted = " or ".join(map(str, allowed))
        raise YinmaError(f"{name} has shape {shape}. To match log_emissions, give {wanted}.")
