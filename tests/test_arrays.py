import subprocess
import sys

import numpy as np

from yinma import arrays
from yinma.arrays import aligned_array, as_kernel_array


def test_a_kernel_array_copies_only_what_would_compile_anew():
    array = np.arange(6.0).reshape(2, 3)
    assert as_kernel_array(array, np.float64) is array
    array.flags.writeable = False
    assert as_kernel_array(array, np.float64).flags.writeable
    assert as_kernel_array(array.T, np.float64).flags.c_contiguous


def test_aligned_starts_on_a_cache_line():
    array = aligned_array((3, 5), np.float64, -np.inf)
    assert array.ctypes.data % 64 == 0
    assert array.shape == (3, 5)
    assert np.isneginf(array).all()


def test_a_buffer_serves_again_only_once_its_last_view_is_gone():
    table = aligned_array((2**14, 3), float, None)
    address, view = table.ctypes.data, table[5:, 1].T[:2]
    del table
    other = aligned_array((2**14, 3), float, None)
    assert not np.shares_memory(view, other)
    del view
    assert aligned_array((2**14, 3), float, None).ctypes.data == address


def test_idle_buffers_are_bounded():
    tables = [aligned_array((2**23,), np.uint8, None) for _ in range(9)]
    assert all(table.ctypes.data % 64 == 0 for table in tables)
    del tables
    assert len(arrays._idle[2**23]) == 4


def test_importing_makes_no_block_that_would_retune_the_allocator():
    code = (
        "import numpy.typing, tracemalloc; tracemalloc.start(); import yinma.arrays\n"
        "print(tracemalloc.get_traced_memory()[1])"
    )
    assert int(subprocess.check_output([sys.executable, "-c", code])) < 2**22
