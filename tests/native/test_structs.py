import pickle
import sys

import numba
import numpy as np
import pytest

from yinma.native.structs import Struct, field, no_wraparound, struct_from_address


class Inner(Struct):
    step = field(int)


class Outer(Struct):
    grid = field(np.float64, 2)
    inner = field(Inner)
    counts = field(np.uint16)


open_outer = struct_from_address(Outer)


def outer():
    return Outer(
        grid=np.arange(6.0).reshape(2, 3), inner=Inner(step=7), counts=np.zeros(4, np.uint16)
    )


def test_a_kernel_reads_and_writes_fields_through_one_address():
    @numba.njit
    def touch(address):
        struct = open_outer(address)
        struct.counts[len(struct.counts) - 1] += struct.inner.step
        return struct.grid[1, 2] + struct.grid.shape[1]

    struct = outer()
    assert touch(struct.address) == 8
    assert struct.counts.tolist() == [0, 0, 0, 7]


def test_no_wraparound_arrays_have_no_negative_indices_and_obey_bounds_checks():
    read = numba.njit(boundscheck=True)(lambda array, index: no_wraparound(array)[index])
    assert read(np.arange(3), 2) == 2
    for index in (-1, 3):
        with pytest.raises(IndexError):
            read(np.arange(3), index)


def test_no_wraparound_leaves_the_count_of_references_as_it_was():
    array = np.arange(3)
    read = numba.njit(lambda array: no_wraparound(array)[1])
    read(array)
    before = sys.getrefcount(array)
    assert read(array) == 1
    assert sys.getrefcount(array) == before


def test_a_struct_refuses_the_wrong_array_and_refuses_to_be_copied():
    for counts in (np.zeros(4, np.uint8), np.zeros(8, np.uint16)[::2]):
        with pytest.raises(TypeError, match="counts"):
            Outer(grid=np.zeros((1, 1)), inner=Inner(step=0), counts=counts)
    with pytest.raises(TypeError, match="addresses"):
        pickle.dumps(outer())
