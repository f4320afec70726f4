import random

import numpy as np
import pytest
import regex

from yinma.native.jit import kernel
from yinma.native.structs import no_wraparound
from yinma.text.characters import KINDS
from yinma.text.codepoints import encode
from yinma.text.pretokenize import ATOMIC, BREAK, UNKNOWN, mark_boundaries


@kernel
def mark(kinds, codes, begin, end, boundaries):
    mark_boundaries(
        no_wraparound(kinds), no_wraparound(codes), begin, end, no_wraparound(boundaries)
    )


def boundaries_of(text):
    """Between neighbours that a rule would join to it, if it looked past the text's ends."""
    codes, offsets = encode(["-1", text, "2.a@b.c"])
    boundaries = np.zeros(len(codes), np.uint8)
    mark(KINDS, codes, offsets[1], offsets[2], boundaries)
    assert not boundaries[: offsets[1]].any()
    assert not boundaries[offsets[2] :].any()
    return boundaries[offsets[1] : offsets[2]].tolist()


# "¦" marks a boundary that must be cut, and "˙" one that is left to the model.
@pytest.mark.parametrize(
    "marked",
    [
        "于˙2031-04-17˙到˙09:30:00+08:00˙或˙2031/4/17˙的˙９：３０",
        "有˙12,480˙件¦，¦1,234,567.89˙元˙和˙3.85%˙或˙５‰",
        ".5˙倍¦ ¦.25",
        "约¦.5˙倍¦，¦完˙.˙2008˙年¦，¦完˙.˙5˙月",
        "四十二点一九五˙公˙里¦、¦三点五˙万¦、¦零點八˙倍¦、¦一九九○˙年¦、¦二〇二四˙年¦、¦一零一",
        "三˙点¦、¦一˙点˙儿¦、¦一˙点˙一˙滴¦、¦三˙点˙二˙十¦、¦七˙点˙零˙五˙分¦、¦七˙七˙八˙八",
        "100¦，¦200¦、¦1¦,¦2¦、¦1234¦,¦567¦、¦１２，４８０",
        "温˙度˙-3.5˙度¦(¦+86¦)¦3˙月˙-˙5˙月¦，¦1.5e-3¦，¦1e+9¦，¦1˙+˙2",
        "用¦v2.14.7-rc.1¦和¦KX-300¦和¦__init__.py¦和˙C++˙和˙C#˙和¦AT&T¦和˙T˙恤",
        "don't¦ ¦café¦ ¦cafe\u0301¦ ¦спасибо¦.¦ ¦한국어¦ ¦हिन्दी¦ ¦ひらがな¦和¦ＷｉＦｉ",
        "见¦https://example.com/a_(b)?id=7&x=%E4#top¦，¦请",
        "见¦(¦http://example.com/a¦)¦或¦http://example.com:80/b¦.˙或¦www.example.com¦。",
        "见¦example.com/docs?id=7¦和¦http://example.com/¦(¦官˙网¦)",
        "12¦.¦https://example.com¦和¦ｈｔｔｐ：／／ｅｘａｍｐｌｅ．ｃｏｍ／ａ¦好",
        "见¦http://localhost:8000/a¦和¦file:///tmp/a.txt¦和¦http://[::1]/a",
        "见¦192.0.2.1:8080/admin¦和˙3.5/4˙和˙TCP˙/˙IP",
        "发¦first.last+tag@mail.example.org¦.˙给¦123@example.com¦和˙a˙@˙b˙和˙@˙某",
        "游¦👨‍👩‍👧¦👍🏽¦❤️¦🇨🇳¦🇯🇵¦1️⃣¦2⃣¦a¦3️⃣¦#️⃣¦好",
        "葛\U000e0100˙城¦，\u0301¦好¦ \t\r\n¦\u0301¦\0¦\ud800¦好",
        "《¦书¦》¦“¦话¦”¦[¦甲˙·˙乙¦]",
    ],
)
def test_boundaries(marked):
    text = regex.sub("[¦˙]", "", marked)
    first, *boundaries = boundaries_of(text)
    signs = [{BREAK: "¦", UNKNOWN: "˙", ATOMIC: ""}[boundary] for boundary in boundaries]
    assert first == BREAK
    assert "".join(map(str.__add__, text, [*signs, ""])) == marked


def test_no_grapheme_can_be_cut():
    choose = random.Random(0)
    pieces = [
        *"中，(a1.@#-%+👍🏽🇨🇳\u200d\ufe0f\u20e3\u0301\u0600\u1100\u1161\u11a8ำ",
        "क्ष",
        "http://",
        "b.cc",
    ]
    for _ in range(20_000):
        text = "".join(choose.choices(pieces, k=6))
        starts = {match.start() for match in regex.finditer(r"\X", text)}
        assert {
            at for at, boundary in enumerate(boundaries_of(text)) if boundary != ATOMIC
        } <= starts, ascii(text)


@pytest.mark.parametrize(
    "unit", ["1", "a@", "a.", "1.", "a+", "1,", "a.bc/(", "http://(", "\u0301", "🇨", "一", "一点"]
)
def test_awkward_text_repeats_its_pattern_to_the_end(unit):
    """A scan that started afresh at every repeat would take hours here."""
    boundaries = boundaries_of(unit * 1_000_000 + "://")
    period = 2 * len(unit)
    assert boundaries[10 * period : 11 * period] == boundaries[400_000 * period : 400_001 * period]
