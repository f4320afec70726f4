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
    "titled columns": "My corpus\n\nword\ttag\n" + COLUMNS,
    "commented columns": "# id = 1\n" + COLUMNS,
    "swapped columns": re.sub(r"(.+)\t(.+)", r"\2\t\1", COLUMNS),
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
        "<unk>\n我们 <unk> 散步\n",
        "( 一 ) 总则\n( 二 ) 附则\n",
        "[ 注 ] 见 1/2 处\n",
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


@pytest.mark.parametrize("line", ["{}/{} ", "{}_{} ", "{}\t{}\n", "{} {}\n", "{} CN {}\n"])
@pytest.mark.parametrize("tags", ["B M E S B E", "b m e s b e", "B I I B B I", "B B2 E S B E"])
def test_characters_tagged_by_position_are_joined(line, tags):
    text = "".join(map(line.format, "博物馆很安静", tags.split()))
    assert read_segmented(file(text)) == [["博物馆", "很", "安静"]]


@pytest.mark.parametrize("line", ["{}/{} ", "{}\t{}\n", "{} {}\n"])
@pytest.mark.parametrize("tag", ["{}-{}", "{}_{}", "{1}-{0}", "{1}_{0}"])
def test_joint_tags_give_words_and_their_tags(line, tag):
    tags = list(map(tag.format, "BESBE", ["PN", "PN", "VV", "NN", "NN"]))
    text = "".join(map(line.format, "我们喝绿茶", tags))
    assert read_segmented(file(text)) == [["我们", "喝", "绿茶"]]
    assert read_tagged(file(text)) == [[("我们", "PN"), ("喝", "VV"), ("绿茶", "NN")]]
    as_written = [list(zip("我们喝绿茶", tags, strict=True))]
    assert read_tagged(file(text), join_characters=False) == as_written
    assert read_tagged(file(text), model_tags=tags) == as_written


def test_tags_that_only_resemble_positions_are_left_alone():
    assert read_segmented(file("三/m 男/b\n啊/e 五/m 家/s\n")) == [["三", "男"], ["啊", "五", "家"]]
    assert read_tagged(file("我/B 们/E 喝/S\n")) == [[("我", "B"), ("们", "E"), ("喝", "S")]]
    assert read_tagged(file("Our B-NP\ncat I-NP\n")) == [[("Our", "B-NP"), ("cat", "I-NP")]]
    names = "北 B-LOC\n京 I-LOC\n很 O\n安 O\n静 O\n"
    assert read_tagged(file(names))[0][0] == ("北", "B-LOC")
    with pytest.raises(YinmaError, match="do not show where all the words begin"):
        read_segmented(file(names))


@pytest.mark.parametrize(
    "text",
    [
        "Our PRP$ B-NP\ncat NN I-NP\nsleeps VBZ B-VP\n. . O\n\nBirds NNS B-NP\nsing VBP B-VP\n",
        "-DOCSTART- -X- -X- O\n\nOur PRP$ B-NP O\ncat NN I-NP B-PER\nsleeps VBZ B-VP O\n"
        ". . O O\n\nBirds NNS B-NP O\nsing VBP B-VP O\n",
        "1\tOur\tour\tPRP$\n2\tcat\tcat\tNN\n3\tsleeps\tsleep\tVBZ\n4\t.\t.\t.\n\n"
        "1\tBirds\tbird\tNNS\n2\tsing\tsing\tVBP\n",
        "tag\tword\nPRP$\tOur\nNN\tcat\nVBZ\tsleeps\n.\t.\n\nNNS\tBirds\nVBP\tsing\n",
        "<s>\nOur\tPRP$\ncat\tNN\nsleeps\tVBZ\n.\t.\n</s>\n<s>\nBirds\tNNS\nsing\tVBP\n</s>\n",
        "[ Our/PRP$ cat/NN ]\nsleeps/VBZ ./.\n[ Birds/NNS ]\nsing/VBP\n",
        "======\n\n[ Our/PRP$ cat/NN ]\n\nsleeps/VBZ ./.\n\n======\n[ Birds/NNS ]\nsing/VBP\n",
        "[NP Our/PRP$ cat/NN ] sleeps/VBZ ./.\n[NP Birds/NNS ] [VP sing/VBP ]\n",
        "( (S\n    (NP-SBJ (PRP$ Our) (NN cat) )\n    (VP (VBZ sleeps)\n"
        "      (NP (-NONE- *T*-1)))\n"
        "    (. .) ))\n(ROOT (S (NP (NNS Birds)) (VP (VBP sing))))\n",
        "<DOC>\n<DOCID>X 1</DOCID>\n<S ID=1>\nOur_PRP$ cat_NN sleeps_VBZ ._.\n</S>\n"
        '<S ID="2">Birds_NNS sing_VBP</S>\n</DOC>\n',
        "```text\nOur/PRP$ cat/NN sleeps/VBZ ./.\nBirds/NNS sing/VBP\n```\n",
    ],
)
def test_the_layouts_of_published_corpora(text):
    first = [("Our", "PRP$"), ("cat", "NN"), ("sleeps", "VBZ"), (".", ".")]
    assert read_tagged(file(text)) == [first, [("Birds", "NNS"), ("sing", "VBP")]]
    assert read_segmented(file(text)) == [["Our", "cat", "sleeps", "."], ["Birds", "sing"]]


def test_chinese_treebanks():
    tree = "<S ID=1>\n(IP (NP (PN 我们))\n    (VP (VV 喝) (NP (NN 绿茶))))\n</S>\n"
    assert read_tagged(file(tree)) == [[("我们", "PN"), ("喝", "VV"), ("绿茶", "NN")]]
    assert read_segmented(file("<S ID=1>\n我们 喝\n<S ID=2>\n绿茶\n")) == [["我们", "喝"], ["绿茶"]]
    assert read_tagged(file("(NP (-LRB- -LRB-) (CD 1\\/2))")) == [[("(", "-LRB-"), ("1/2", "CD")]]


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
        (read_tagged, "\n \n", "empty"),
        (read_tagged, "(S (NN a))\n(S (NN b)\n", "line 2: this tree is never closed"),
        (read_tagged, "(S (NN a))\n(S (NN b) c)\n", "line 2: 'c' is no part of a tree"),
        (read_tagged, "[ a/DT cat/NN ]\nsleeps\n", "line 2: 'sleeps' is not word/TAG"),
        (partial(read_tagged, column="feats"), CONLLU, "column is 'feats'"),
        (
            partial(read_tagged, model_tags=["NOUN"]),
            "\n" + TAGGED,
            "line 2: the gold tags",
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
    "text",
    [
        TAGGED,
        SEGMENTED,
        COLUMNS,
        CONLLU,
        DAILY,
        "(S (NN a)\n (VB b))",
        "[ a/DT ]\nb/NN",
        "云计算 5 n\nC++\tnz\n",
    ],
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
