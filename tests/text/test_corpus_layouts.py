"""Corpora in layouts that yinma does not read are refused, not learned as text."""

import pytest

from tests.samples import write
from yinma import YinmaError
from yinma.text.corpora import read_segmented, read_tagged


@pytest.mark.parametrize("read", [read_segmented, read_tagged])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("noun\t猫\nverb\t跑\nnoun\t狗\n", "Swap the columns"),
        ('<w pos="r">我们</w> <w pos="p">在</w>\n', "XML"),
        ("我B 们E 喝S\n", "runs into its tag"),
        ("word,tag\n我们,r\n在,p\n", "CSV"),
        ("我们/在/公园\n", "between the words"),
        ("我们/ 在/ 公园\n", "between the words"),
        ("我们 | 在 | 公园\n", "between the words"),
        ('{"words": ["我们", "在"]}\n', "JSON"),
    ],
)
def test_another_layout_is_named(read, text, message, tmp_path):
    with pytest.raises(YinmaError, match=f"line 1: .*{message}"):
        read(write(tmp_path / "corpus", text))


@pytest.mark.parametrize(
    "text",
    [
        "床前 明月 光\n疑是 地上 霜\n举头 望 明月\n",
        "the dog runs\na cat sleeps\nmy bird sings\n",
        "选 甲 / 乙 / 丙 之一\n",
    ],
)
def test_words_that_only_resemble_one_are_read(text, tmp_path):
    expected = [line.split() for line in text.splitlines()]
    assert read_segmented(write(tmp_path / "corpus", text)) == expected


def test_chinese_tags_are_not_marks_between_words(tmp_path):
    sentences = read_tagged(write(tmp_path / "corpus", "走/晴 睡/雨 走/晴 睡/雨\n"))
    assert sentences == [[("走", "晴"), ("睡", "雨")] * 2]
