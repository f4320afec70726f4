from xml.etree import ElementTree

import numpy as np

from yinma.display.diagram import draw_graph


def texts_of(description):
    picture = draw_graph("ab", np.full((2, 2), 0.5), {"start": np.ones(2) / 2}, [description] * 2)
    root = ElementTree.fromstring(picture.svg())
    return [node.text or "" for node in root.iter() if node.tag.endswith("text")]


def test_a_long_name_or_value_is_wrapped_and_not_cut():
    numbers = [f"{i}.125" for i in range(20)]
    texts = texts_of([(", ".join(numbers[:10]), ", ".join(numbers[10:]))])
    assert set(numbers) <= set(" ".join(texts).replace(",", "").split())
    assert not any("Not shown" in text for text in texts)


def test_what_does_not_fit_is_named():
    texts = texts_of([(f"c{i}", "1") for i in range(21)])
    assert "c15" in texts and "c16" not in texts
    assert "Not shown: c16, c17, c18 and 2 more." in texts
    assert "Not shown: the rest of means." in texts_of([("means", "0.125, " * 200)])
