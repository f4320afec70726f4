import io
import random
from types import GeneratorType

import pytest

import yinma
from yinma import YinmaError, jieba
from yinma.jieba import dictionary

TEXT = "我来到北京清华大学，COVID-19疫苗3.5元"


def test_the_modes_give_yinmas_words_in_jiebas_types():
    for call in jieba.cut, jieba.cut_for_search, jieba.tokenize, jieba.posseg.cut:
        assert isinstance(call(TEXT), GeneratorType)
        assert list(call("")) == []
    assert list(jieba.cut(TEXT)) == jieba.lcut(TEXT.encode()) == yinma.cut(TEXT)
    assert list(jieba.cut_for_search(TEXT)) == yinma.cut_for_search(TEXT)
    assert list(jieba.tokenize(TEXT, mode="search")) == yinma.tokenize(TEXT, search=True)


def test_white_space_comes_singly():
    text, words = "你好  \r\n\n世界", ["你好", " ", " ", "\r\n", "\n", "世界"]
    assert jieba.lcut(text) == jieba.lcut(text, True) == words
    assert list(filter(str.isspace, jieba.lcut_for_search(text))) == words[1:-1]
    assert [text[start:end] for _, start, end in jieba.tokenize(text)] == words


def test_full_mode_has_every_known_word_and_loses_nothing():
    words = jieba.lcut(TEXT, cut_all=True)
    expected = ["我", "来到", "北京", "清华", "清华大学", "大学", "，", "COVID-19", "疫苗", "3.5"]
    assert [word for word in words if word in expected] == expected
    assert "清" not in words


def test_without_hmm_no_new_word_is_found(mine):
    text = "王翀骁买了iPhone15"
    assert mine.lcut(text)[0] == "王翀骁"
    assert mine.lcut(text, HMM=False) == ["王", "翀", "骁", "买", "了", "iPhone15"]
    assert "王翀骁" not in mine.lcut_for_search(text, HMM=False)
    mine.add_word("翀骁买")
    assert mine.lcut(text, HMM=False) == ["王", "翀骁买", "了", "iPhone15"]


def test_dictionaries_are_apart(mine):
    text = "提供情绪价值"
    before = yinma.cut(text)
    jieba.add_word("供情绪")
    assert "供情绪" in jieba.lcut(text)
    assert yinma.cut(text) == mine.lcut(text) == before
    jieba.del_word("供情绪")
    assert jieba.lcut(text) == before


def test_a_deleted_word_is_gone_from_every_mode_and_longer_ones_stay(mine):
    mine.add_word("大学", freq=0)
    text = "大学里有北京大学"
    for words in mine.lcut(text), mine.lcut(text, True), mine.lcut_for_search(text):
        assert "大学" not in words
        assert {"大", "北京大学"} <= set(words)
    assert all(text[start:end] == word for word, start, end in mine.tokenize(text, "search"))
    mine.add_word("大学")
    assert mine.lcut(text)[0] == "大学"


def test_suggest_freq_changes_nothing_unless_tuned(mine):
    assert (mine.suggest_freq(("北京", "大学")), mine.suggest_freq("在北")) == (0, 1)
    assert mine.lcut("在北京大学") == ["在", "北京大学"]
    mine.suggest_freq(("北", "京大学"), True)
    assert mine.lcut("在北京大学") == ["在", "北", "京大学"]
    mine.suggest_freq("在北", True)
    assert mine.lcut("在北京大学")[0] == "在北"


def test_one_character_does_not_break_words(mine):
    mine.add_word("云", tag="n")
    assert mine.lcut("我去云南") == ["我", "去", "云南"]


@pytest.mark.parametrize("form", ["path", "text", "binary", "lines"])
def test_a_user_dictionary(form, mine, tmp_path):
    content = "供情绪 3 nz\r\nEdu Trust认证 2000\r\n北京大学 0\r\n和服 5 n\r\n"
    path = tmp_path / "words.txt"
    path.write_bytes(content.encode("utf-8-sig"))
    forms = {"path": path, "text": io.StringIO(content), "binary": io.BytesIO(path.read_bytes())}
    mine.load_userdict(forms.get(form, content.splitlines()))
    assert "/".join(mine.cut("提供情绪，Edu Trust认证，北京大学，产品和服务")) == (
        "提/供情绪/，/Edu Trust认证/，/北京/大学/，/产品/和/服务"
    )


def test_a_general_dictionary_is_not_forced(tmp_path):
    (tmp_path / "main.txt").write_text("的 900 uj\n品和 2 n\n服务 50 vn\n", "utf-8")
    mine = jieba.Tokenizer(tmp_path / "main.txt")
    assert mine.lcut("我们的产品和服务") == ["我们", "的", "产品", "和", "服务"]
    assert mine.lcut("产品和服务", HMM=False) == ["产", "品", "和", "服务"]


def test_changing_and_cutting_in_turn_compiles_little_and_cuts_alike(mine, monkeypatch):
    chance, letters = random.Random(0), "天地人和山水风云國国Ａa1é"
    words = ["".join(chance.choices(letters, k=chance.randint(3, 6))) for _ in range(3000)]
    for word in words:
        mine.add_word(word)
    sizes, compile_models = [], dictionary.Models
    monkeypatch.setattr(
        dictionary, "Models", lambda entries: sizes.append(len(entries)) or compile_models(entries)
    )
    for number in range(20):
        words.append(f"新词{number}号")
        mine.add_word(words[-1])
        text = "".join(chance.choices([*letters, "e\u0301"], k=40)) + words[-1]
        assert mine.lcut(text) == yinma.Segmenter.load().with_words(words).cut(text)
    assert max(sizes) < 100
    for _ in range(50):
        mine.lcut(text)
    assert sizes[-1] == len(set(words))
    assert len(sizes) < 30


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: jieba.cut(None), "not a str"),
        (lambda: jieba.cut("北京".encode("gbk")), "not UTF-8"),
        (lambda: jieba.cut("北京", use_paddle=True), "no paddle"),
        (jieba.enable_paddle, "no paddle"),
        (lambda: jieba.tokenize("北京", mode="all"), "mode"),
        (lambda: jieba.add_word("北京", "ns"), "tag="),
        (lambda: jieba.add_word("长" * 256), "255"),
        (lambda: jieba.load_userdict("missing.txt"), "cannot read"),
        (lambda: jieba.load_userdict(io.BytesIO("北京".encode("gbk"))), "encoding="),
    ],
)
def test_what_cannot_be_honoured_is_an_error(call, message):
    with pytest.raises(YinmaError, match=message):
        call()


def test_frequencies_are_explained():
    for owner, name in (jieba, "get_FREQ"), (jieba.dt, "FREQ"):
        with pytest.raises(AttributeError, match="no word frequencies"):
            getattr(owner, name)
