"""Telling Chinese text from English, where either may quote the other."""

import re

_HAN = "〇\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_HAN_CHARACTER, _HAN_RUN = re.compile(f"[{_HAN}]"), re.compile(f"[{_HAN}]+")
_OTHER_PHRASE = re.compile(r"[^\W\d\u2e80-\U0010ffff][^\u2e80-\U0010ffff]*")
# Function words carry a sentence's grammar, so they show which language does the quoting.
_CHINESE_FUNCTION_WORD = re.compile("[的了是在我你他她它这這那不没沒很也都就把被吗嗎呢吧请請]")
_ENGLISH_FUNCTION_WORDS = frozenset(
    """a an the this that i you he she it we they my your his her our their me him them is are was
    were be am do does did have has had can will would not and or but if of to in on at for with
    from by as what how""".split()  # noqa: SIM905
)
_CHARACTERS_A_WORD, _MOSTLY_CHINESE_BYTES = 1.5, 2.2
_LONGEST_QUOTED_NAME = 2.0  # in words
_FUNCTION_WORD, _CAPITALISED_WORD = 2.0, 0.3  # in ordinary words


def has_han(text: str) -> bool:
    """Whether there is a Chinese character in `text`."""
    return not text.isascii() and _HAN_CHARACTER.search(text) is not None


def is_han(text: str) -> bool:
    """Whether `text` is one or more Chinese characters, and nothing else."""
    return _HAN_RUN.fullmatch(text) is not None


def language_of(text: str) -> str:
    """Whether a text is mostly Chinese, "zh", or not, "en". Give words with spaces between them.

    >>> language_of("She ordered 饺子 and ate them."), language_of("我喜欢 Taylor Swift")
    ('en', 'zh')
    """
    if not has_han(text):
        return "en"
    # A Chinese character takes three bytes, and a Latin letter one.
    if len(text.encode("utf-8", "surrogatepass")) > _MOSTLY_CHINESE_BYTES * len(text):
        return "zh"
    chinese = sum(map(_chinese_words, _HAN_RUN.findall(text)))
    english = sum(map(_english_words, _OTHER_PHRASE.finditer(text)))
    return "zh" if chinese >= english else "en"


def _chinese_words(run: str) -> float:
    n_words = len(run) / _CHARACTERS_A_WORD
    if _CHINESE_FUNCTION_WORD.search(run):
        return n_words + _FUNCTION_WORD
    # Without grammar, a run of a few characters may be one name.
    return n_words if n_words > 3 * _LONGEST_QUOTED_NAME else min(n_words, _LONGEST_QUOTED_NAME)


def _english_words(phrase: re.Match[str]) -> float:
    words = [word.strip(".,;:!?\"'()") for word in phrase[0].split()]
    n_words = sum(
        _FUNCTION_WORD
        if word.lower() in _ENGLISH_FUNCTION_WORDS
        else 1.0
        if word.islower()
        else _CAPITALISED_WORD
        for word in words
    )
    # Chinese runs straight into a title that it quotes, or brackets it. English leaves a space.
    before = phrase.string[max(phrase.start() - 1, 0) : phrase.start()]
    return min(n_words, 1.0) if has_han(before) or before in set("《「『") else n_words
