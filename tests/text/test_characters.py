import sys

import numpy as np
import pytest

from yinma import YinmaError
from yinma.text.characters import IS_SPACE, fold, fold_codes
from yinma.text.codepoints import decode, encode


def test_texts_become_code_points_and_back():
    codes, offsets = encode(["a\ud83d", "", "\ude00𩽾\0"])
    assert codes.tolist() == [97, 0xD83D, 0xDE00, 0x29F7E, 0]
    assert offsets.tolist() == [0, 2, 2, 5]
    assert decode(codes) == "a\ud83d\ude00𩽾\0"
    with pytest.raises(YinmaError, match="text 1 is None"):
        encode(["a", None])


def test_white_space_is_what_python_calls_so():
    expected = [code for code in range(sys.maxunicode + 1) if chr(code).isspace()]
    assert np.flatnonzero(IS_SPACE).tolist() == expected


def test_folding_covers_width_case_and_script():
    assert fold("ＷｉＦｉ５，ÉД颱風後麼寧⼤") == "wifi5,éд台风后么宁大"


def test_characters_in_use_in_simplified_text_stay():
    assert fold("著名的乾隆怎么宁静") == "著名的乾隆怎么宁静"


def test_folding_twice_changes_nothing_more():
    once = fold_codes(np.arange(sys.maxunicode + 1, dtype=np.uint32))
    assert np.array_equal(fold_codes(once), once)
