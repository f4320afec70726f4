import pytest

from yinma.text.language import language_of


@pytest.mark.parametrize(
    "text",
    [
        "She ordered 饺子 and ate them.",
        "SHE ORDERED 饺子 AND ATE THEM",
        "I love 北京",
        "Welcome to 中华人民共和国",
        "The word 你好 means hello.",
        "Mao Zedong (毛泽东) was born in Hunan (湖南).",
        "Она заказала 饺子 и съела их.",
        "café",
        "",
    ],
)
def test_english_may_quote_chinese(text):
    assert language_of(text) == "en"


@pytest.mark.parametrize(
    "text",
    [
        "我喜欢 Taylor Swift",
        "Taylor Swift很棒",
        "打开Visual Studio Code",
        "我在读Harry Potter and the Goblet of Fire",
        "《The Lord of the Rings》很好看",
        "请运行 pip install numpy 命令",
        "iPhone 15 Pro Max 手机",
        "好",
    ],
)
def test_chinese_may_quote_english(text):
    assert language_of(text) == "zh"
