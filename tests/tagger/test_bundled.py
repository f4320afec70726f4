import pickle

import pytest

import yinma
from yinma import Segmenter, Tagger, YinmaError
from yinma.bundled import BUNDLED
from yinma.text.codepoints import encode
from yinma.text.tagsets import UNIVERSAL_TAGS


def tags_of(text, **options):
    return " ".join(tag for _, tag in yinma.tag(text, **options))


def test_english():
    text = "I can't book a flight. The book was on the table."
    assert tags_of(text) == "PRON AUX PART VERB DET NOUN PUNCT DET NOUN AUX ADP DET NOUN PUNCT"
    assert tags_of(text, lang="en-penn") == "PRP MD RB VB DT NN . DT NN VBD IN DT NN ."
    assert tags_of("“I don’t,” she said.", lang="en-penn") == "`` PRP VBP RB , '' PRP VBD ."


def test_chinese():
    assert tags_of("他领导了改革") == tags_of("他領導了改革") == "PRON VERB AUX NOUN"
    assert tags_of(["他", "是", "我们", "的", "领导"]) == "PRON AUX PRON PART NOUN"


def test_tag_and_cut_give_the_same_words():
    text = "他在 北京大学\u3000读书，用 iPhone 15 看 https://example.org 👍\n"
    words = [word for word in yinma.cut(text) if not word.isspace()]
    tagger = Tagger.load("zh")
    assert [word for word, _ in yinma.tag(text)] == tagger.words(text) == words
    (starts, ends, _), ids = tagger.spans(*encode([text]))
    found = [(text[a:b], tagger.tags[tag]) for a, b, tag in zip(starts, ends, ids, strict=True)]
    assert found == yinma.tag(text) == yinma.tag(yinma.cut(text))


def test_a_segmenters_user_words_reach_the_tagger(tmp_path):
    path = tmp_path / "words.txt"
    path.write_text("云原生 5 nz\n打卡点 VERB\n5G套餐 PRODUCT\n小确幸\n", encoding="utf-8")
    tagger = Tagger.load("zh", segmenter=Segmenter.load("zh").with_words(path))
    for copy in tagger, pickle.loads(pickle.dumps(tagger)):
        tagged = dict(copy.tag("雲原生的打卡点有５ｇ套餐和小确幸"))
        assert [tagged[w] for w in ("雲原生", "打卡点", "５ｇ套餐")] == ["PROPN", "VERB", "PRODUCT"]
        assert "小确幸" in tagged
    assert "PRODUCT" not in Tagger.load("zh").tags


@pytest.mark.parametrize("name", BUNDLED["tagger"])
def test_each_model_says_which_column_its_tags_belong_in(name):
    tagger = Tagger.load(name)
    assert (set(tagger.tags) <= set(UNIVERSAL_TAGS)) == (tagger.metadata["column"] == "upos")


@pytest.mark.parametrize(
    ("given", "lang", "message"),
    [("a", "eng", "Did you mean 'en'"), (["a", 1], None, r"\[1\] is 1"), (None, None, "is None")],
)
def test_bad_input(given, lang, message):
    with pytest.raises(YinmaError, match=message):
        yinma.tag(given, lang=lang)
