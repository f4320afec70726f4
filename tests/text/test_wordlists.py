import io

import pytest

from yinma import YinmaError
from yinma.text.wordlists import Entry, read_words


@pytest.mark.parametrize(
    ("line", "entry"),
    [
        ("云计算", ("云计算",)),
        ("  云计算   5 ", ("云计算", 5)),
        ("云计算 5 n", ("云计算", 5, "n")),
        ("云计算\u30005\u3000n", ("云计算", 5, "n")),
        ("云计算\t5\tn", ("云计算", 5, "n")),
        ("云计算\t\tn", ("云计算", None, "n")),
        ("云计算\t5.0\tn", ("云计算", 5, "n")),
        ("云计算 n 5", ("云计算", 5, "n")),
        ("云计算 NOUN", ("云计算", None, "NOUN")),
        ("云计算 5 N", ("云计算", 5, "N")),
        ("云计算 tech", ("云计算", None, "tech")),
        ("第 5 大道", ("第 5 大道",)),
        ("云计算\t名词", ("云计算", None, "名词")),
        ("Visual Studio Code", ("Visual Studio Code",)),
        ("Visual Studio Code 9 nz", ("Visual Studio Code", 9, "nz")),
        ("Visual Studio Code PROPN", ("Visual Studio Code", None, "PROPN")),
        ("machine learning", ("machine learning",)),
        ("machine learning n", ("machine learning", None, "n")),
        ("café noir", ("café noir",)),
        ("Vitamin C", ("Vitamin C",)),
        ("苹果 iPhone", ("苹果 iPhone",)),
        ("C++", ("C++",)),
        ("C# 3 nz", ("C#", 3, "nz")),
        ("[偷笑]", ("[偷笑]",)),
        ("#话题#", ("#话题#",)),
        ("1,000", ("1,000",)),
        ("2008", ("2008",)),
        ("Python 3.11", ("Python 3.11",)),
        ("iPhone 15", ("iPhone", 15)),
        ("iPhone 15\t", ("iPhone 15",)),
        ("iPhone 15\tnz", ("iPhone 15", None, "nz")),
        ("iPhone 15 3 nz", ("iPhone 15", 3, "nz")),
        ("iPhone 15 Pro", ("iPhone 15 Pro",)),
    ],
)
def test_a_line_has_one_reading(line, entry):
    assert list(read_words(io.BytesIO(f"\n{line}\n \n".encode()))) == [Entry(*entry)]


@pytest.mark.parametrize(
    "line",
    [
        "云计算 -5 n",
        "云计算 1,000 n",
        "云计算\t0.5",
        "云计算\t5\t6",
        "a\tn\tv",
        "云计算,5,n",
        "云计算,5",
        "云计算;nz",
    ],
)
def test_a_line_that_would_be_misread_is_refused(line):
    with pytest.raises(YinmaError, match=r"line 2: .*tab"):
        list(read_words(io.BytesIO(f"词\n{line}\n".encode())))


def test_headings_are_not_a_word():
    assert list(read_words(io.BytesIO(b"Word\tfreq\tPOS\nC#\t2\n"))) == [Entry("C#", 2)]
