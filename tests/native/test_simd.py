import numpy as np
import pytest

from yinma.native import simd as v
from yinma.native.jit import inline, kernel


@inline
def mix(left, right, width):
    a, b = v.load(left, 1, width), v.convert(v.load(right, 0, width), left)
    a += 1
    return v.select(a > b, a * b - 2.0, v.minimum(v.maximum(a, b), 9.0)), a[2]


@kernel
def run_mix(left, right, out):
    mixed, lane = mix(left, right, 24)
    v.store(out, 0, v.multiply_add(2.0, mixed, v.splat(1.0, 24)))
    return lane, v.sum_lanes(mixed), v.max_lane(mixed)


@kernel
def run_partial(values, count, out):
    first = v.load_first(values, 0, count, 8)
    v.store(out, 0, first)
    v.store_first(out, 8, count, v.splat(7.0, 8))
    v.store(out, 16, v.shift_lanes(first, 1, 4))


def test_arithmetic_matches_numpy():
    random = np.random.default_rng(0)
    left, right = random.normal(size=25) * 50, random.integers(-128, 128, 24).astype(np.int8)
    out = np.empty(24)
    lane, total, top = run_mix(left, right, out)
    a, b = left[1:] + 1, right.astype(float)
    mixed = np.where(a > b, a * b - 2, np.minimum(b, 9))
    np.testing.assert_allclose(out, 2 * mixed + 1)
    assert (lane, top) == (a[2], mixed.max())
    assert total == pytest.approx(mixed.sum())


def test_partial_loads_and_stores_stop_at_the_count():
    out = np.full(20, -1.0)
    run_partial(np.array([1.0, 2, 3]), 3, out)
    assert out.tolist() == [1, 2, 3, 0, 0, 0, 0, 0, 7, 7, 7, -1, -1, -1, -1, -1, 2, 3, 0, 0]


@kernel
def run_gather(values, indices, out):
    v.store(out, 0, v.gather(values, indices, 2, 24))


def test_gathering_matches_numpy():
    values, out = np.arange(50.0) ** 2, np.empty(24)
    indices = np.random.default_rng(0).integers(50, size=26).astype(np.uint32)
    run_gather(values, indices, out)
    assert out.tolist() == values[indices[2:]].tolist()
