"""The headings that people give the columns of word lists and corpora."""

from collections.abc import Sequence

from yinma.io.layout import unquoted

_HEADINGS = {
    "word": "word words token form term keyword phrase 词 词语 词条 词汇 单词 关键词 术语 詞 詞語",
    "tag": "tag pos upos xpos label flag nature type category 词性 标签 类别 类型 詞性",
    "count": "count freq frequency 词频 频次 频率 频数 次数 詞頻",
    "other": "id lemma chunk ner weight score idf tfidf pinyin note 序号 权重 拼音 备注",
}
_ROLES = {heading: role for role, headings in _HEADINGS.items() for heading in headings.split()}


def column_roles(cells: Sequence[str]) -> list[str] | None:
    """Each column as "word", "tag", "count" or "other", if these cells are headings.

    They are if one names the words, and another is known too.
    """
    roles = [_ROLES.get(unquoted(cell.strip()).strip().lower()) for cell in cells]
    if "word" not in roles or not set(roles) - {"word", None}:
        return None
    return [role or "other" for role in roles]
