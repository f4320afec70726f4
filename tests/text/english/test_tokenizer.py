import random
import weakref
from itertools import pairwise

import pytest

from yinma.text.codepoints import encode
from yinma.text.english import tokenizer

CASES = {
    "I don't think she can't, won't or shouldn't've.": (
        "I do n't think she ca n't , wo n't or should n't 've ."
    ),
    "“It’s Ann’s,” they’d said; ‘DON’T’.": "“ It ’s Ann ’s , ” they ’d said ; ‘ DO N’T ’ .",
    "O'Neil cannot, dont, see kids' '90s": "O'Neil can not , do nt , see kids ' '90s",
    "The U.S. and Dr. J. Lee, e.g. at No. 5. No. Not I.": (
        "The U.S. and Dr. J. Lee , e.g. at No. 5 . No . Not I ."
    ),
    "It rained.Then not. Really?! Well...": "It rained . Then not . Really ?! Well ...",
    "a well-known non-stop e-mail--sort of": "a well - known non-stop e-mail -- sort of",
    "$1,200.50, 3.5%, 1,2 and .5 at 10:30pm": "$ 1,200.50 , 3.5 % , 1 , 2 and .5 at 10:30 pm",
    "call 555-010-2299 on 3/8/00, 9-5, the 21st": "call 555-010-2299 on 3/8/00 , 9 - 5 , the 21st",
    "(see https://example.org/a_(b)?x=1&y=2).": "( see https://example.org/a_(b)?x=1&y=2 ) .",
    "<www.example.org/a-b>, example.com/c-d!": "< www.example.org/a-b > , example.com/c-d !",
    "Write a.b-c+d@mail.example-x.org, @ann #tag": "Write a.b-c+d@mail.example-x.org , @ann #tag",
    "AT&T and/or R&D w/o cats&dogs :-) :D": "AT&T and / or R&D w/o cats & dogs :-) :D",
    "ok👍🏽👨‍👩‍👧🇫🇷🇩🇪": "ok 👍🏽 👨‍👩‍👧 🇫🇷 🇩🇪",
    "🎉🇺🇸🇫🇷🎉": "🎉 🇺🇸 🇫🇷 🎉",
    "t.co/a-b, example.co.uk/c?d=1 at 3.50/hr": "t.co/a-b , example.co.uk/c?d=1 at 3.50 / hr",
    "Ankara'da cafe\u0301 हिन्दी। Beijing北京": "Ankara'da cafe\u0301 हिन्दी । Beijing 北京",
    "l'été qu’il c'mon im Haus": "l' été qu’ il c'mon im Haus",
    "can´t doesn`t It`s Ann´s O`Neil `code`s": "ca n´t does n`t It `s Ann ´s O ` Neil ` code `s",
    "C++, c++17, C#, F# and .NET; a .pdf, A+++": "C++ , c++17 , C# , F# and .NET ; a .pdf , A +++",
    "you<3 <333 x<3 <3.5 <30 <3%": "you <3 <333 x < 3 < 3.5 < 30 < 3 %",
    " \t\n\u3000": "",
    "": "",
}


@pytest.mark.parametrize(("text", "expected"), CASES.items())
def test_follows_the_treebank(text, expected):
    assert tokenizer.split(text) == expected.split()


def test_spans_agree_with_split_and_lose_nothing():
    pieces = [*"anst'’.,:/-@#&()!1 \n\0\ud800中́\u200d🇫", "www", "http://", "n't", "Mr", "000"]
    chance = random.Random(0)
    texts = ["".join(chance.choices(pieces, k=chance.randrange(14))) for _ in range(20_000)]
    joined = "".join(texts)
    starts, ends, offsets = tokenizer.spans(*encode(texts))
    tokens = [joined[start:end] for start, end in zip(starts, ends, strict=True)]
    for text, (first, last) in zip(texts, pairwise(offsets), strict=True):
        assert tokens[first:last] == tokenizer.split(text)
        assert "".join(tokens[first:last]) == "".join(text.split())


@pytest.mark.parametrize("unit", ["a b. ", "a@", "1", "a.", "a-", "'", "a://", "1-", "@", ":"])
def test_long_and_awkward_text(unit):
    text = unit * (1_100_000 // len(unit))
    assert "".join(tokenizer.split(text)) == text.replace(" ", "")


def test_tables_that_lost_a_race_to_be_cached_outlive_their_kernel(monkeypatch):
    build, made = tokenizer._tables.__wrapped__, []

    def uncached():
        tables = build()
        made.append(weakref.ref(tables))
        return tables

    def checked(kernel):
        def call(*arguments):
            assert made[-1]() is not None
            return kernel(*arguments)

        return call

    splitter = checked(tokenizer._splitter())
    monkeypatch.setattr(tokenizer, "_tables", uncached)
    monkeypatch.setattr(tokenizer, "_splitter", lambda: splitter)
    monkeypatch.setattr(tokenizer, "_find", checked(tokenizer._find))
    assert tokenizer.split("don't") == ["do", "n't"]
    assert tokenizer.spans(*encode(["don't"])).ends.tolist() == [2, 5]
