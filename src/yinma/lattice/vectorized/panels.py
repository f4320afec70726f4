"""Matrices laid out for vectors, and their product.

A panel is `width` neighbouring columns of a matrix, stored row after row, so that a kernel reads
it straight through while one vector of results stays in registers.
"""

from functools import cache

from yinma.arrays import Floats, aligned_array
from yinma.native.jit import inline
from yinma.native.simd import WIDEST, load, multiply_add, splat, store, sum_lanes

#: Up to this width there is one square panel, and the loops over it unroll.
NARROW = 8
#: How many sequences advance side by side. One alone would mostly wait for its own last step.
GROUP = 4


@cache
def panel_width(n_states: int) -> int:
    """One of a few widths, since each compiles anew: the one that pads the states least."""
    if n_states <= 16:
        return max(2, 1 << (n_states - 1).bit_length())
    return min(WIDEST, WIDEST * 3 // 4, key=lambda width: -n_states % width)


def padded_length(n_states: int) -> int:
    """The states and the unused lanes after them, which make up whole vectors."""
    return n_states + -n_states % panel_width(n_states)


def padded(values: Floats, width: int, fill: float) -> Floats:
    """`values`, with the last axis filled up to a multiple of `width`."""
    *others, length = values.shape
    result = aligned_array((*others, length + -length % width), float, fill)
    result[..., :length] = values
    return result


def to_panels(matrix: Floats, width: int, fill: float) -> Floats:
    """(K, K) as (panels, K, width); for a narrow width, as (1, width, width)."""
    n_states = len(matrix)
    shape = -(-n_states // width), width if width <= NARROW else n_states, width
    panels = aligned_array(shape, float, fill)
    for number, first in enumerate(range(0, n_states, width)):
        panels[number, :n_states, : n_states - first] = matrix[:, first : first + width]
    return panels


@inline
def panel_shape(width: int, panels: Floats) -> tuple[int, int]:
    """How many panels there are and how many rows each has: constants, where they can be."""
    if width <= NARROW:
        return 1, width
    return panels.shape[0], panels.shape[1]


@inline
def count_panels(width: int, rows: Floats) -> int:
    """How many vectors make up each of these padded rows: a constant, where it can be."""
    return 1 if width <= NARROW else rows.shape[1] // width


@inline
def serpentine_index(turn: int, n_panels: int, step: int) -> int:
    """The panel for a turn. Each step begins with those that the last one left in the cache."""
    return n_panels - 1 - turn if step & 1 else turn


@inline
def multiply(
    width: int,
    left: Floats,
    n_rows: int,
    panels: Floats,
    shape: tuple[int, int],
    baseline: Floats | None,
    out: Floats,
    step: int,
) -> None:
    """`out[:n_rows] = baseline + left[:n_rows] @ panels`, whose `shape` is (panels, rows)."""
    n_panels, n_inner = shape
    stride = n_panels * width
    for turn in range(n_panels):
        panel = serpentine_index(turn, n_panels, step)
        origin = panel * n_inner * width
        zero = splat(-0.0, width)  # adding -0.0 changes nothing, so LLVM drops it
        initial = zero if baseline is None else load(baseline, panel * width, width)
        # Four rows share each load, which would otherwise limit the speed.
        row = 0
        while row + 4 <= n_rows:
            a = b = c = d = initial
            for inner in range(n_inner):
                right = load(panels, origin + inner * width, width)
                a = multiply_add(left[row, inner], right, a)
                b = multiply_add(left[row + 1, inner], right, b)
                c = multiply_add(left[row + 2, inner], right, c)
                d = multiply_add(left[row + 3, inner], right, d)
            at = row * stride + panel * width
            store(out, at, a)
            store(out, at + stride, b)
            store(out, at + 2 * stride, c)
            store(out, at + 3 * stride, d)
            row += 4
        # A row alone takes four of its terms at a time instead.
        while row < n_rows:
            a, b, c, d = initial, zero, zero, zero
            inner, at = 0, origin
            while inner + 4 <= n_inner:
                a = multiply_add(left[row, inner], load(panels, at, width), a)
                b = multiply_add(left[row, inner + 1], load(panels, at + width, width), b)
                c = multiply_add(left[row, inner + 2], load(panels, at + 2 * width, width), c)
                d = multiply_add(left[row, inner + 3], load(panels, at + 3 * width, width), d)
                inner, at = inner + 4, at + 4 * width
            while inner < n_inner:
                a = multiply_add(left[row, inner], load(panels, at, width), a)
                inner, at = inner + 1, at + width
            store(out, row * stride + panel * width, (a + b) + (c + d))
            row += 1


@inline
def dot(width: int, n_padded: int, left: Floats, right: Floats) -> float:
    """The inner product of two padded rows."""
    total = splat(-0.0, width)
    for state in range(0, n_padded, width):
        total += load(left, state, width) * load(right, state, width)
    return sum_lanes(total)  # type: ignore[no-any-return]
