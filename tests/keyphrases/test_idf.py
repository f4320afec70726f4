import math

import pytest

from yinma import IDF, Segmenter, YinmaError, keywords


def test_counting_takes_each_text_once():
    idf = IDF.count(iter(["熊猫，熊猫，竹子", "熊貓", "", "The Cat and the cat"]))
    once = 1 + math.log(4 / 2)
    assert idf == {"熊猫": 1 + math.log(4 / 3), "竹子": once, "the": once, "cat": once, "and": once}
    assert idf.unseen == 1 + math.log(4)
    assert list(IDF.count(["熊猫，竹子", "熊猫"], min_texts=2)) == ["熊猫"]


def test_a_word_that_every_text_has_sinks():
    text = "手机，手机，屏幕"
    assert keywords(text)[0][0] == "手机"
    assert keywords(text, idf=IDF.count(["手机"] * 200))[0][0] == "屏幕"


@pytest.mark.parametrize("name", ["idf.txt", "idf.txt.gz"])
def test_a_saved_table_opens_exactly(name, tmp_path):
    mine = Segmenter.load().with_words(["Web 2.0"])
    idf = IDF.count(["我喜欢Web 2.0", "我在2020年"], segmenter=mine)
    idf.save(tmp_path / name)
    opened = IDF.load(tmp_path / name)
    assert (opened, opened.unseen) == (idf, idf.unseen)
    assert "web 2.0" in opened


def test_jiebas_layout_as_people_save_it(tmp_path):
    (tmp_path / "idf.txt").write_text("熊猫 9.5\r\n\r\n竹子\t3\r\n森林  1 \r\n", "utf-8-sig")
    idf = IDF.load(tmp_path / "idf.txt")
    assert (idf, idf.unseen) == ({"熊猫": 9.5, "竹子": 3, "森林": 1}, 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [("a 1\nb\n", "line 2"), ("a 1\nb nan\n", "IDF of 'b'"), ("a -1", "at least 0"), ("", "table")],
)
def test_a_bad_file_is_named(text, message, tmp_path):
    (tmp_path / "idf.txt").write_text(text)
    with pytest.raises(YinmaError, match=f"idf.txt.*{message}"):
        IDF.load(tmp_path / "idf.txt")


@pytest.mark.parametrize(
    ("texts", "message"), [("一篇", "documents"), ([1], r"\[0\]"), ([], "no word")]
)
def test_bad_texts_are_named(texts, message):
    with pytest.raises(YinmaError, match=message):
        IDF.count(texts)
