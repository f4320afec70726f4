import io
import re
from functools import partial

import pytest

from tests.mutations import mutations
from tests.samples import CONLLU, FORMS, SEGMENTED, SENTENCES, TAGGED, WORDS, saved_as
from yinma import YinmaError
from yinma.text.corpora import read_segmented, read_tagged
from yinma.text.wordlists import read_words

COLUMNS = TAGGED.replace("\n", "\n\n").replace(" ", "\n").replace("/", "\t")
DAILY = "19980101-01-001-001/m  [中央/n  电视台/n]nt  [/w  报道/v  ]/w\n"
LAYOUTS = {
    "slash": TAGGED,
    "underscore": TAGGED.replace("/", "_"),
    "wide": TAGGED.replace(" ", " \t\u3000").replace("\n", " \n\n\n"),
    "columns": COLUMNS,
    "spaced columns": COLUMNS.replace("\t", "  "),
    "headed columns": "Word\tPOS\n" + COLUMNS,
    "quoted columns": re.sub(r"\S+", r'"\g<0>"', COLUMNS),
    "padded columns": COLUMNS.replace("\n", "\t\n"),
}


def file(text):
    return io.BytesIO(text.encode())


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("form", FORMS)
def test_every_layout_in_every_form(layout, form, tmp_path):
    path, encoding = saved_as(form, LAYOUTS[layout], tmp_path)
    assert read_tagged(path, encoding=encoding) == SENTENCES
    assert read_segmented(path, encoding=encoding) == WORDS


@pytest.mark.parametrize("gap", [" ", "   ", "\t", "\u3000"])
def test_any_white_space_separates_words(gap):
    assert read_segmented(file("\n" + SEGMENTED.replace(" ", gap))) == WORDS


@pytest.mark.parametrize(
    "text",
    [
        "我们 散步\n他 工作\n",
        "我们\t散步\n他\t工作\n",
        "用 TCP/IP 和 1/2 个 snake_case\nI/O km/h\n",
        "1\t我们\t在\t公园\t散步\t，\t他\t在\t工作\t。\n我们\t在\t散步\n他\t在\t工作\n",
        "中国\n",
    ],
)
def test_plain_words_are_not_taken_for_tags(text):
    assert read_segmented(file(text)) == [line.split() for line in text.splitlines()]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1/2/m //w a_b/n", [("1/2", "m"), ("/", "w"), ("a_b", "n")]),
        ("1/2_CD __SYM a_b_NN ,_,", [("1/2", "CD"), ("_", "SYM"), ("a_b", "NN"), (",", ",")]),
        (DAILY, [("中央", "n"), ("电视台", "n"), ("[", "w"), ("报道", "v"), ("]", "w")]),
        ("[[中国/ns 银行/n]nt 分行/n]/nt", [("中国", "ns"), ("银行", "n"), ("分行", "n")]),
        ("[偷笑]/e [北京/ns]ns a/b]/x", [("[偷笑]", "e"), ("北京", "ns"), ("a/b]", "x")]),
        (
            "New York\tPROPN\n#\tSYM\n1/2\tB_N",
            [("New York", "PROPN"), ("#", "SYM"), ("1/2", "B_N")],
        ),
        ('""""\tPUNCT\n"\t"', [('"', "PUNCT"), ('"', '"')]),
        ("0.2/0 4.8/1", [("0.2", "0"), ("4.8", "1")]),
        ("头晕\t发烧\n正常\t健康", [("头晕", "发烧"), ("正常", "健康")]),
        ("头晕/发烧 正常/健康", [("头晕", "发烧"), ("正常", "健康")]),
    ],
)
def test_awkward_tokens(text, expected):
    assert read_tagged(file(text)) == [expected]


def test_characters_tagged_by_position_are_joined():
    assert read_segmented(file("博\tB\n物\tM\n馆\tE\n大\tS\n")) == [["博物馆", "大"]]


@pytest.mark.parametrize(
    "text", [CONLLU, CONLLU.replace("\n\n", "\n"), CONLLU.replace("\n", "\t\n")]
)
def test_conllu_gives_the_syntactic_words(text):
    words = ["I", "do", "n't", "like", "New York", "#"]
    assert read_segmented(file(text)) == [words, ["Go"]]
    for column, tags in [
        ("upos", "PRON AUX PART VERB PROPN SYM"),
        ("xpos", "PRP VBP RB VB NNP NFP"),
    ]:
        first, _ = read_tagged(file(text), column=column)
        assert first == list(zip(words, tags.split(), strict=True))


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_tagged, TAGGED + "我们 散步\n", "line 5: '我们' is not word/TAG"),
        (read_tagged, TAGGED + "我们_r 散步_v\n", "line 5: '我们_r' is not word/TAG"),
        (read_tagged, TAGGED + "我们/\n", "line 5"),
        (read_tagged, SEGMENTED, "line 1: '我们' is not word/TAG"),
        (read_tagged, "我们 散步\n他 工作\n", "line 1"),
        (read_tagged, "a\tX\nb\tY\nthe/D dog/N\n", "line 3: .* another format"),
        (read_tagged, "a\tX\nb\tY\nc\tY\tZ\n", "line 3: .* another format"),
        (read_tagged, CONLLU + "1\tcut\tshort\n", "line 14: .* 3 tab-separated columns"),
        (read_tagged, CONLLU.replace("\t", " "), "line 3: .* 1 tab-separated columns"),
        (read_tagged, CONLLU.replace("AUX", "_"), "line 5: 'do' has no UPOS tag"),
        (read_tagged, "My corpus\n\n" + COLUMNS, "line 1: .* another format"),
        (read_segmented, re.sub(r"(.+)\t(.+)", r"\2\t\1", COLUMNS), "Swap the columns"),
        (read_tagged, "\n \n", "empty"),
        (partial(read_tagged, column="feats"), CONLLU, "column is 'feats'"),
        (
            partial(read_tagged, model_tags=["NOUN"]),
            "\n" + TAGGED,
            "line 2: the gold tags .* not the",
        ),
        (read_segmented, SEGMENTED + "我们/r 散步/v\n", "line 5: .* another format"),
        (read_segmented, SEGMENTED + CONLLU.splitlines()[2], "line 5: .* another format"),
        (read_segmented, TAGGED + "我们 散步\n", "line 5"),
        (read_segmented, "这是一行完全没有经过切分的很长的文字。\n", "not segmented"),
        (read_segmented, "", "empty"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(YinmaError, match=message):
        read(file(text))


@pytest.mark.parametrize("read", [read_segmented, read_tagged, read_words])
@pytest.mark.parametrize(
    "text", [TAGGED, SEGMENTED, COLUMNS, CONLLU, DAILY, "云计算 5 n\nC++\tnz\n"]
)
def test_damaged_files_give_their_own_words_or_our_error(read, text):
    for data in mutations(text.encode(), 150):
        try:
            result = list(read(io.BytesIO(data)))
        except YinmaError as error:
            assert ", line " in str(error)
            continue
        items = result if read is read_words else [each for row in result for each in row]
        for word in (each if isinstance(each, str) else each[0] for each in items):
            assert word.strip()
            assert word in data.decode()
