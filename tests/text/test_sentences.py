import random

import pytest

import yinma

# A bar stands where one sentence ends and the next begins.
CASES = [
    "今天下雨。|你带伞了吗？！|没有",
    "他说：“今天下雨。明天再去。”|我同意了。",
    "“走吧！”他说。|“好。”|我们出发了。",
    "“你去吗？”|妈妈问：“去哪儿？”",
    "他大喊“救命！”然后跑了。|没人听见。",
    "《谁动了我的奶酪？》很畅销。|我读过。",
    "他问：“真的吗？”。|是的。",
    '他来了。|"你好。"|我没理他。',
    "他说：「好。」|她笑了。",
    "他说：“没有结尾的引号。|下一句。",
    "价格是3.5元，见v2.1版和报告.pdf。|好。",
    "建立了模型.|结果表明,方法有效. |完",
    "见https://example.com/搜索?q=1。|好吗?|好",
    "我想……还是算了。|好吃！😀|再来",
    "1. 打开电源。|2. 按下开关。",
    "标题\n|正文有逗号，\n所以没完。\r\n|下一行",
    "Dr. Lee met Mr. J. K. Smith at 3 p.m. on Monday. |They talked.",
    "She lives in the U.S. |He does not. |The U.S. Army does.",
    "It costs $3.50, e.g. at example.com. |See Fig. 2 and No. 5. |I said no. |Then we left.",
    "Apples, pears, etc. are fruit. |Acme Inc. sells them.",
    '"Stop!" he said. |"Why?" Ann asked. |"Because."',
    'He said, "Go home. Now." |We went.',
    "It works (really!) well. |Wait... what? |Yes!!! |ok then. |bye",
    "It was found in 1990.[1] |It is rare.",
    "It ended.|Then we left.",
    "A heading\n|The text is wrapped at a margin, and a line ends in\nParis and goes\non.\n\n|new",
    "Buy:\n|- milk\n|- eggs",
    "  \n Space leads.  |And trails. \n",
    "他走了。|He left. |好。",
]


@pytest.mark.parametrize("case", CASES)
def test_sentences_end_where_a_reader_would_end_them(case):
    assert yinma.sentences(case.replace("|", "")) == case.split("|")


def test_a_long_quotation_has_sentences_of_its_own():
    assert len(yinma.sentences("他说：“" + "今天天气很好。" * 40 + "”")) == 40


def test_any_text_joins_back():
    chance = random.Random(0)
    for _ in range(3000):
        text = "".join(
            chance.choices("。.!?…“”\"'()《》 \n\r，aA1好说😀\ud800", k=chance.randrange(12))
        )
        found = yinma.sentences(text)
        assert "".join(found) == text
        assert all(map(str.strip, found)) or found == [text]
    assert yinma.sentences("") == []


def test_bytes_are_refused():
    with pytest.raises(yinma.YinmaError, match="not a str"):
        yinma.sentences(b"Hi.")
