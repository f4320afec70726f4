import sys
import sysconfig

import pytest

from yinma import YinmaError
from yinma.native import cpython as o
from yinma.native.jit import object_kernel


@object_kernel
def number_characters(texts):
    text = o.list_items(o.address_of(texts))[0]
    pairs = o.new_list(o.length(text))
    for place in range(o.length(text)):
        pair = o.new_tuple(2)
        o.tuple_items(pair)[0] = o.substring(text, place, place + 1)
        o.tuple_items(pair)[1] = o.new_int(place)
        o.untrack(pair)
        o.list_items(pairs)[place] = pair
    return o.as_object(pairs)


def test_a_kernel_reads_and_builds_objects_without_leaking():
    run = o.compile_entry_point(number_characters, o.OBJECT)
    texts = ["a隐\ud800𩽾"]
    before = sys.getrefcount(texts), sys.getrefcount(texts[0])
    pairs = run(texts)
    assert pairs == [(character, place) for place, character in enumerate(texts[0])]
    assert (sys.getrefcount(texts), sys.getrefcount(texts[0])) == before
    made_by_python = list(pairs)
    assert sys.getrefcount(pairs) == sys.getrefcount(made_by_python)


def test_a_free_threaded_python_is_refused(monkeypatch):
    monkeypatch.setattr(sysconfig, "get_config_var", {"Py_GIL_DISABLED": 1}.get)
    with pytest.raises(YinmaError, match="free-threaded"):
        o.check_interpreter()


@pytest.mark.parametrize("offset", ["_HEADER", "_TUPLE_ITEMS", "_BYTES_CONTENTS"])
def test_another_layout_is_refused(offset, monkeypatch):
    o.check_interpreter()
    monkeypatch.setattr(o, offset, getattr(o, offset) - 8)
    with pytest.raises(YinmaError, match="lays out its objects"):
        o.check_interpreter()
