import pytest

from yinma import YinmaError, jieba
from yinma.jieba import analyse
from yinma.jieba.posseg import pair

TEXT = "我们在四川看熊猫。 熊猫吃竹子，游客用iPhone拍熊猫。"


@pytest.mark.parametrize("extract", [analyse.extract_tags, analyse.textrank])
def test_the_shapes_of_results(extract):
    weighted = extract(TEXT, topK=None, withWeight=True)
    assert extract(TEXT, 2) == [word for word, _ in weighted[:2]]
    assert weighted[0][0] == "熊猫"
    assert extract(TEXT, allowPOS=["ns"], withFlag=True) == [pair("四川", "ns")]
    assert extract(TEXT, 5, True, ("eng", "i"), True)[0][0] == pair("iPhone", "eng")
    assert extract(TEXT, allowPOS=["r"]) == ["我们"]
    assert extract("") == []
    with pytest.raises(YinmaError, match="no word can have"):
        extract(TEXT, allowPOS=["NOUN"])


def test_a_users_files_and_words(tmp_path):
    (tmp_path / "stop.txt").write_text("熊猫\n", "utf-8")
    (tmp_path / "idf.txt").write_text("游客 50\n四川 1\n天 2\n", "utf-8")
    assert "熊猫" in analyse.extract_tags(TEXT)
    analyse.set_stop_words(tmp_path / "stop.txt")
    assert "熊猫" not in analyse.extract_tags(TEXT) + analyse.textrank(TEXT)
    analyse.set_idf_path(tmp_path / "idf.txt")
    assert analyse.extract_tags(TEXT, 1) == ["游客"]
    assert analyse.TFIDF().extract_tags(TEXT, 1) == ["熊猫"]
    jieba.add_word("吃竹子", tag="habit")
    assert analyse.extract_tags(TEXT, allowPOS=["habit"]) == ["吃竹子"]
