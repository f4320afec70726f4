import numpy as np
import pytest

from yinma.text.lookup.hash_table import hash_table, look_up_all, put


@pytest.mark.parametrize("n_keys", [0, 1, 5, 3000])
@pytest.mark.parametrize("low_bits", [0, 2**24 - 1], ids=["spread", "all in the last bucket"])
def test_a_table_answers_as_a_dictionary_does(n_keys, low_bits):
    keys = np.random.default_rng(0).integers(2**40, 2**64, 2 * n_keys + 9, np.uint64)
    keys |= np.uint64(low_bits)
    table = hash_table(keys[:n_keys])
    put(table, keys[:n_keys:2], np.zeros(len(keys[:n_keys:2])))
    expected = [place + 1 if place < n_keys and place % 2 else 0 for place in range(len(keys))]
    assert look_up_all(table, keys).tolist() == expected
