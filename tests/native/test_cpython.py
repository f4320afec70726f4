import sys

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
    assert sys.getrefcount(pairs) == 2
