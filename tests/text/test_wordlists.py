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
        ("云计算 1,000 n", ("云计算", 1000, "n")),
        ("云计算\t0.5", ("云计算",)),
        ("云计算 5 名词", ("云计算", 5, "名词")),
        ("云计算\t5\tN,V,", ("云计算", 5, "N")),
        ("Web 2.0 nz", ("Web 2.0", None, "nz")),
        ("蓝牙 5.3 nz", ("蓝牙 5.3", None, "nz")),
        ("蓝牙 5.3", ("蓝牙 5.3",)),
        ("蓝牙 5.3 7 nz", ("蓝牙 5.3", 7, "nz")),
        ("华为 P30", ("华为 P30",)),
        ("华为 P30 5", ("华为 P30", 5)),
        ("华为 Mate", ("华为 Mate",)),
        ("维生素 C", ("维生素 C",)),
        ("TCP/IP", ("TCP/IP",)),
        ("公里/h", ("公里/h",)),
        ("A/B测试", ("A/B测试",)),
        ("16:9", ("16:9",)),
        ("120\t急救", ("120", None, "急救")),
        ("一不做，二不休", ("一不做，二不休",)),
        ("# 3 x", ("#", 3, "x")),
        ("云岭茶业 ntc 2", ("云岭茶业", 2, "ntc")),
        ("慢充桩\tn\t3\tv\t1", ("慢充桩", 4, "n")),
        ("慢充桩 v 1 n 3", ("慢充桩", 4, "n")),
        ("云岭茶业/ORG", ("云岭茶业", None, "ORG")),
        ("云岭茶业  yun2 ling3 cha2 ye4", ("云岭茶业",)),
        ("云岭茶业 0.82", ("云岭茶业",)),
        ('"云岭茶业"\t"5"\t"nz"', ("云岭茶业", 5, "nz")),
    ],
)
def test_a_line_has_one_reading(line, entry):
    assert list(read_words(io.BytesIO(f"\n{line}\n \n".encode()))) == [Entry(*entry)]


@pytest.mark.parametrize(
    "line",
    [
        "云计算 -5 n",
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


def entries(text):
    return list(read_words(io.BytesIO(text.encode())))


@pytest.mark.parametrize(
    ("text", "count", "tag"),
    [
        ("云岭茶业 brand 2\n松果出行 nto 5\n", 2, "brand"),
        ("云岭茶业 品牌 2\n松果出行 品牌 5\n", 2, "品牌"),
        ("云岭茶业 myTag 2\n松果出行 myTag 5\n", 2, "myTag"),
        ("云岭茶业\tuserDefine\t2\n松果出行\tuserDefine\t5\n", 2, "userDefine"),
        ("云岭茶业/BRAND\n松果出行/APP\n", None, "BRAND"),
        ("云岭茶业/ORG\n松果出行\n", None, "ORG"),
        ("云岭茶业/nz 松果出行/nt\n", None, "nz"),
        ("云岭茶业 yun ling cha ye 7\n松果出行 song guo chu xing 9\n", 7, None),
        ("云岭茶业 Yún lǐng cháyè\n松果出行 sōngguǒ chūxíng\n", None, None),
        ("云岭茶业 yunlingchaye\n松果出行 songguochuxing\n", None, None),
        ("'yun'ling'cha'ye 云岭茶业\n'song'guo'chu'xing 松果出行\n", None, None),
        ("云岭茶业(yun|ling|cha|ye) 7\n松果出行(song|guo|chu|xing) 9\n", 7, None),
        ("yun'ling'cha'ye\t云岭茶业\t7\nsong'guo'chu'xing\t松果出行\t9\n", 7, None),
        ("云岭茶业\t7\tyun ling cha ye\n松果出行\t9\tsong guo chu xing\n", 7, None),
        (
            '# Rime\n---\nname: a\nversion: "1"\n...\n\n云岭茶业\tyun ling cha ye\t10\n'
            "# apps\n松果出行\tsong guo chu xing\n",
            10,
            None,
        ),
        ("云岭茶业 1.0\n松果出行 0.5\n", None, None),
        ("云岭茶业 2.5 nz\n松果出行 1.375 nz\n", None, "nz"),
        ("云岭茶业\t3.000\n松果出行\t12\n", 3000, None),
        ("云岭茶业\tNaN\tnz\n松果出行\t3.0\tnz\n", None, "nz"),
        ('"云岭茶业"\n"松果出行"\n', None, None),
        ('"云岭茶业",\n"松果出行",\n', None, None),
        ('"云岭茶业" 5 "nz"\n"松果出行" 3 "nt"\n', 5, "nz"),
        ("云岭茶业,5,nz\n松果出行,,nt\n", 5, "nz"),
        ("云岭茶业：5\n松果出行：3\n", 5, None),
        ("Brands\n\nid;词性;词语;备注\n1;nz;云岭茶业;new one\n2;nt;松果出行;\n", None, "nz"),
        ("1\t云岭茶业\t5\n2\t松果出行\t3\n", 5, None),
        ("nz\t5\t云岭茶业\nnt\t3\t松果出行\n", 5, "nz"),
        ("---\nname: wubi\n...\n云岭茶业\tfmao\t10\n松果出行\tsjbt\t5%\n", 10, None),
        ("---\ncolumns:\n  - text\n  - weight\n...\n云岭茶业\t10\n松果出行\t5\n", 10, None),
        ("My brands\t\t\n\t\t\n云岭茶业\t5\tｎｚ\n松果出行\t3\tnt\nTotal\t8\t\n", 5, "nz"),
        ("云岭茶业 nz 0.5\n松果出行 nt 0.25\n", None, "nz"),
        ("云岭茶业 N\n松果出行 V\n", None, "N"),
        ("1. 云岭茶业\n2. 松果出行\n", None, None),
        ("```\n- 云岭茶业\n- 松果出行\n```\n", None, None),
    ],
)
def test_each_word_comes_out_whole_in_any_layout(text, count, tag):
    first, second = entries(text)
    assert (first, second.word) == (("云岭茶业", count, tag), "松果出行")


def test_the_rest_of_the_file_settles_a_line():
    assert entries("云岭茶业 ntc 2\nVisual Studio brand 3\n松果出行 nto 5\n")[1] == (
        "Visual Studio",
        3,
        "brand",
    )
    assert entries("云计算 5 n\n华为 mate 60\n大数据 3 n\n")[1] == ("华为 mate", 60, None)
    assert entries("小米 14 Pro\n华为 Mate 60\n华为 Mate 70\n")[1] == ("华为 Mate", 60, None)
    assert entries("云岭 yun ling\nT恤 t xu\n松果 song guo\n")[1] == Entry("T恤")
    assert entries("云计算\n比亚迪 DM\n大数据\n")[1] == Entry("比亚迪 DM")
    assert entries("云岭茶业/ORG\nNew York/LOC\nTCP/IP\n")[1:] == [
        ("New York", None, "LOC"),
        Entry("TCP/IP"),
    ]
    assert entries("Web 2.0 nz\n蓝牙 5.3 nz\n华为 P30\n") == [
        ("Web 2.0", None, "nz"),
        ("蓝牙 5.3", None, "nz"),
        Entry("华为 P30"),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("云岭茶业 1.5\n松果出行 2.5\n", "may be a weight or a part of the word"),
        ("云计算_n\n大数据_n\n", "joined to it"),
        ("苹果，香蕉，橘子\n", "several words"),
        ("世態 世态 [shi4 tai4] /the world/\n學 学 [xue2] /to learn/\n", "several words"),
        ("云计算 cloud computing\n大数据 big data\n", "translation"),
        ("  12 云计算\n   7 大数据\n   3 区块链\n", "a number stands before"),
        ('["云计算", "大数据"]\n', "JSON"),
        ('[\n  "云计算",\n  "大数据",\n  "区块链"\n]\n', "JSON"),
        ("('云计算', 0.8)\n('大数据', 0.5)\n", "JSON or Python"),
    ],
)
def test_a_list_never_loads_as_words_that_cannot_occur(text, message):
    with pytest.raises(YinmaError, match=f"line 1: .*{message}"):
        entries(text)


def test_headings_are_not_a_word():
    assert list(read_words(io.BytesIO(b"Word\tfreq\tPOS\nC#\t2\n"))) == [Entry("C#", 2)]
