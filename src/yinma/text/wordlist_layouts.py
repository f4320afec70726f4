"""Settling the layout of a word list, and parting each line into its word and further cells."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest

from yinma.errors import FormatError
from yinma.io.layout import TITLE_LINES, most
from yinma.text.headings import column_roles
from yinma.text.pinyin import HAN, count_syllables, is_reading
from yinma.text.tagsets import UNIVERSAL_OF_JIEBA, UNIVERSAL_TAGS

# Capitals that often end a name are left out: Model X, Vitamin C, Windows NT.
_CAPITAL_TAGS = "NN NNS NNP NNPS NR NS NZ JJ VB VN PER LOC ORG TIME Ag Bg Dg Mg Ng Rg Tg Vg Yg"
# HanLP's finer kinds of noun and term, and the tag that ansj gives to users' words.
_FINER_TAGS = (
    "nb nba nbc nbp nf nh nhd nhm ni nic nis nit nm nmc nn nnd nnt nr1 nr2 nrf nrj nsf ntc ntcb "
    "ntcf ntch nth nto nts ntu gb gbc gc gg gi gm gp userDefine"
)
#: What is taken for a tag even after a word that is not Chinese.
FAMILIAR_TAGS = frozenset(
    {*UNIVERSAL_OF_JIEBA, *UNIVERSAL_TAGS, *_CAPITAL_TAGS.split(), *_FINER_TAGS.split()} - {"X"}
)
NUMBER = re.compile(r"[-+]?(?:\d[\d.,]*|\.\d+)(?:[eE][-+]?\d+|%)?")

_ANY_TAG = re.compile(r"[a-z][a-z0-9_-]*|[A-Z][A-Z0-9_$-]*")
# Without a count to show where the word ends, P30 and the C of 维生素 C belong to the word.
_LETTER_TAG = re.compile(r"[a-z][a-z_-]*|[A-Z][A-Z_$-]+")
_CHINESE_TAG = re.compile(r"[名动形副数量代介连助叹]容?词|专有名词|[人地]名|机构名?")
_VERSION = re.compile(r"[1-9]\d?\.\d\d?|[\d.]+\.\d+\.\d+")
_BULLET = re.compile(r"\s*(?:[-*•·]\s+|\d+(?:[.)]\s+|[、）]\s*|\.(?=[\u3400-\u9fff])))(?=\S)")
_SLASH_TAG = re.compile(r"(.+)/([A-Za-z][A-Za-z0-9_-]*)")
# After a slash these are more likely units, as in 公里/h.
_UNITS = frozenset(["d", "g", "h", "kg", "km", "l", "L", "m", "mg", "min", "ml", "s", "t", "ug"])
_SMALL_VOWEL = re.compile("[aeiouà-ǜ]|[ln]v")
_SEPARATORS = ",;|，；:：="
_BETWEEN_WORDS = re.compile(r"(?<=[\u3400-\u9fff])[\s,;|/、，；]+(?=[\u3400-\u9fff])")
_TRANSLATED = re.compile(r"[\u3400-\u9fff]\s+[a-z]{3,}\s+[a-z]{3,}")
_ANNOTATED = re.compile(r"[\u3400-\u9fff](?:[_(（](?:n[rstz]?|v)[)）]?$|/[a-z]+/\d+$|\s+[ㄅ-ㄩ])")
_PROGRAM_DATA = re.compile(r"""\s*(?:[\[{(]+\s*["']|"[^"]*":|[\[\]{}],?\s*$)""")
_NO_BREAK_IN_NUMBER = re.compile(r"(?<=\d)[\xa0\u202f](?=\d{3})")
_ONE_TO_A_LINE = (
    "Write one `word [count] [tag]` to a line, with a tab after a word that has spaces."
)


@dataclass(frozen=True)
class Columns:
    """A table: cells between tabs, commas or the like."""

    separator: str
    word: int = 0
    ignored: frozenset[int] = frozenset()

    def split(self, line: str) -> tuple[str, list[str]]:
        """The word, and the counts and tags beside it."""
        cells = _cells(line, self.separator)
        if self.word or self.ignored:
            word = "".join(cells[self.word : self.word + 1])
            cells = [word, *(each for at, each in enumerate(cells) if at not in self.ignored)]
        elif not cells[0]:  # an indented line, unless it is a row whose word was left out
            cells = list(filter(None, cells))
            if not cells or NUMBER.fullmatch(cells[0]):
                return "", []
        return cells[0], _NO_BREAK_IN_NUMBER.sub("", " ".join(cells[1:])).split()


@dataclass(frozen=True)
class Spaced:
    """Lines in which only spaces part the word from the rest, so they are read from the end."""

    bullets: bool = False  # 1. word
    readings: bool = False  # word pin yin
    tag_first: bool = False  # word tag count [tag count]...
    weights: bool = False  # word 1.5
    capital_tags: bool = False  # word BRAND

    def split(self, line: str) -> tuple[str, list[str]]:
        """The word, and the counts and tags after it."""
        if self.bullets and (bullet := _BULLET.match(line)):
            line = line[bullet.end() :]
        if self.readings or _has_reading(line):
            line = _without_reading(line)
        fields = line.split()
        n_extras = self._count_extras(fields) if len(fields) > 1 else 0
        return line.rsplit(None, n_extras)[0].strip(), fields[len(fields) - n_extras :]

    def _count_extras(self, fields: list[str]) -> int:
        before, last = fields[-2:]
        if n_pairs := _count_tagged_pairs(fields, any_tag=self.tag_first):
            return 2 * n_pairs
        if (
            len(fields) > 2
            and before in FAMILIAR_TAGS
            and HAN.search(fields[-3])
            and self._is_amount(last, fields[-3])
        ):
            return 2
        is_tag = last in FAMILIAR_TAGS or bool(_CHINESE_TAG.fullmatch(last))
        if len(fields) > 2 and self._is_amount(before, fields[0]):
            if is_tag or _ANY_TAG.fullmatch(last) or _is_weight(last):
                return 2
        elif HAN.search(before) and (_LETTER_TAG.fullmatch(last) or re.fullmatch("[A-Z]", last)):
            is_tag = is_tag or last.islower() or self.capital_tags
        return 1 if is_tag or self._is_amount(last, before) else 0

    def _is_amount(self, field: str, word: str) -> bool:
        """Whether a field is a count or a weight, and not the 2.0 of Web 2.0."""
        if not NUMBER.fullmatch(field):
            return False
        if "." not in field or self.weights:
            return True
        return _is_weight(field) and bool(HAN.search(word))


def words_begin(lines: Sequence[str]) -> tuple[int, Columns | None]:
    """The index of the first line after any heading, and the columns that a heading names."""
    first = next((line.strip() for line in lines if line.strip() and line[0] != "#"), "")
    stripped = map(str.strip, lines)
    if (first == "---" or first.startswith("name:")) and "..." in (head := list(stripped)):
        end = head.index("...")
        return end + 1, _rime_columns("\n".join(head[:end]))
    for index, line in enumerate(islice(lines, TITLE_LINES)):
        for separator in "\t,;":
            if separator in line and (roles := column_roles(line.split(separator))):
                kept = {roles.index(role) for role in ("count", "tag") if role in roles}
                ignored = frozenset(range(len(roles))) - kept
                return index + 1, Columns(separator, roles.index("word"), ignored)
    if not lines:
        return 0, None
    # A spreadsheet's title fills one cell of its row, and has an empty row under it.
    is_title = len(lines) > 2 and lines[0].endswith("\t") and set(lines[1]) == {"\t"}
    return int(is_title or column_roles(lines[0].split()) is not None), None


def _rime_columns(yaml: str) -> Columns:
    """A Rime dictionary has a word, its code and its weight, unless its YAML lists others."""
    names = re.findall(r"^\s*- *(text|code|weight|stem)\b", yaml, re.MULTILINE)
    names = names if "text" in names else ["text", "code", "weight", "stem"]
    ignored = frozenset(at for at, name in enumerate(names) if name != "weight")
    return Columns("\t", names.index("text"), ignored)


def refuse_program_data(sample: list[str]) -> None:
    """Refuse JSON, or what Python prints."""
    ends = "".join(line.strip() for line in sample[:1] + sample[-1:])
    if most(map(_PROGRAM_DATA.match, sample)) or ends in ("[]", "{}") or ends.startswith('["'):
        raise FormatError("this looks like JSON or Python", _ONE_TO_A_LINE)


def columns_of(sample: list[str]) -> Columns:
    """The sample's columns. Where it shows none, a tab still ends a word."""
    separator = next((each for each in _SEPARATORS if _is_separator(each, sample)), "\t")
    if most(line.startswith('"') and '" ' in line and separator not in line for line in sample):
        separator = " "
    rows = [_cells(line, separator) for line in sample if separator in line]
    if 2 * len(rows) <= len(sample):
        return Columns(separator)
    columns = list(zip_longest(*rows, fillvalue=""))
    word = next((at for at in range(len(columns)) if _holds_words(at, columns)), 0)
    ignored = {at for at, each in enumerate(columns) if most(map(is_reading, each, columns[word]))}
    if word or ignored:
        ranks = (at for at in range(word) if most(map(str.isdecimal, columns[at])) and at == 0)
        ignored |= {word, *ranks}
    return Columns(separator, word, frozenset(ignored))


def spacing_of(sample: list[str]) -> Spaced:
    """The layout of lines that have no columns."""
    bullets = most(map(_BULLET.match, sample))
    lines = [_BULLET.sub("", line, 1) for line in sample] if bullets else sample
    n_readings = len({" ".join(_reading_fields(line)[0]) for line in lines} - {""})
    readings = most(_has_reading(line, n_readings) for line in lines)
    every_row = [(_without_reading(line) if readings else line).split() for line in lines]
    rows = [row for row in every_row if len(row) > 1]
    # The number is last, or before a tag.
    amounts = [next(filter(NUMBER.fullmatch, row[:0:-1][:2]), "") for row in rows]
    layout = Spaced(
        bullets,
        readings,
        tag_first=_has_tags_first(rows),
        weights=most(amounts) and any(map(_is_weight, amounts)),
        capital_tags=most(_LETTER_TAG.fullmatch(row[-1]) or row[-1] in ("N", "V") for row in rows)
        and 2 * len(rows) > len(every_row),
    )
    if rows and not layout.weights and len(rows) == len(every_row):
        _refuse_ambiguous(rows, amounts)
    _refuse_other_layouts(
        list(map(" ".join, every_row)), [layout.split(line)[0] for line in sample]
    )
    return layout


def slash_tags_of(words: list[str]) -> frozenset[str] | None:
    """The tags of a list of `word/TAG`, in which some words may have none. None for other lists."""
    pairs = [found.groups() for word in words if (found := _SLASH_TAG.fullmatch(word))]
    tags = [tag for word, tag in pairs if HAN.search(word) or _is_sure_tag(tag)]
    n_sure = sum(tag not in _UNITS and _is_sure_tag(tag) for tag in tags)
    is_tagged = 4 * n_sure >= len(words) or 2 * sum(tag not in _UNITS for tag in tags) > len(words)
    return frozenset(tags) if tags and is_tagged else None


def split_slash(word: str, tags: frozenset[str] | None) -> tuple[str, str | None]:
    """A word without the tag after its slash, and that tag. TCP/IP has none."""
    if found := _SLASH_TAG.fullmatch(word):
        is_chinese, is_sure = HAN.search(found[1]), _is_sure_tag(found[2])
        if (
            (is_chinese and is_sure)
            if tags is None
            else (is_chinese or is_sure or found[2] in tags)
        ):
            return found[1].strip(), found[2]
    return word, None


def _is_sure_tag(tag: str) -> bool:
    return tag in FAMILIAR_TAGS and tag not in _UNITS and (len(tag) > 1 or tag in "nv")


def _is_weight(field: str) -> bool:
    return "." in field and bool(NUMBER.fullmatch(field)) and not _VERSION.fullmatch(field)


def _cells(line: str, separator: str) -> list[str]:
    if '"' in line:
        try:
            reader = csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True)
            return list(map(str.strip, next(reader)))
        except csv.Error:
            pass  # the quotation mark is a word, or a part of one
    return list(map(str.strip, line.split(separator)))


def _is_separator(mark: str, sample: list[str]) -> bool:
    """Whether most lines have only counts, tags or pinyin beside their word at this mark."""

    def is_row(line: str) -> bool:
        cells = _cells(line, mark)
        if len(cells) < 2 or "\t" in line or NUMBER.fullmatch(line.split()[-1].strip(mark)):
            return False  # the comma is inside 1,000
        word = max(cells, key=lambda cell: (bool(HAN.search(cell)), not NUMBER.fullmatch(cell)))
        if mark != "," and mark != ";" and not HAN.search(word):
            return False  # 16:9
        cells.remove(word)
        return not re.search(r"\s\d+$", word) and all(
            not cell
            or NUMBER.fullmatch(cell)
            or cell in FAMILIAR_TAGS
            or _CHINESE_TAG.fullmatch(cell)
            or (HAN.search(word) and (_ANY_TAG.fullmatch(cell) or is_reading(cell, word)))
            for cell in cells
        )

    return most(mark in line for line in sample) and most(map(is_row, sample))


def _holds_words(at: int, columns: list[tuple[str, ...]]) -> bool:
    cells = columns[at]
    if any(most(map(is_reading, cells, other)) for other in columns):
        return False
    if len(cells) == 1:  # 120⇥急救
        return bool(cells[0])
    return most(
        cell and cell not in FAMILIAR_TAGS and not NUMBER.fullmatch(cell) for cell in cells
    ) and (at == 0 or 2 * len(set(cells)) > len(cells))


def _reading_fields(line: str) -> tuple[list[str], list[str]]:
    """A line's fields that could be pinyin, and the others."""
    fields = re.sub(r"[(（\[]([^()\[\]]*)[)）\]]", r" \1 ", line).split()
    reading = [field for field in fields if count_syllables(field)]
    return reading, [field for field in fields if field not in reading]


def _has_reading(line: str, n_readings: int = 0) -> bool:
    """Whether a line has pinyin. Where a file has many different readings, a weak sign will do."""
    if line.isascii() or not _SMALL_VOWEL.search(line):
        return False
    reading, others = _reading_fields(line)
    text = " ".join(reading)
    # Two syllables in one plain field may as well be a tag, or the Mate of 华为 Mate.
    is_weak = text.isascii() and text.isalpha() and count_syllables(text) < 3
    if text in FAMILIAR_TAGS or (is_weak and n_readings < (2 if text.islower() else 3)):
        return False
    return is_reading(text, "".join(others))


def _without_reading(line: str) -> str:
    _, fields = _reading_fields(line)
    word = "".join(filter(HAN.search, fields)).lower()
    others = [
        each for each in fields if not (each.isascii() and each.isalpha() and each.lower() in word)
    ]  # the t of T恤
    return " ".join(others) if any(map(HAN.search, others)) else line


def _count_tagged_pairs(fields: list[str], any_tag: bool) -> int:
    """How many times `tag count` follows the word, as in HanLP's lists."""
    n_pairs = 0
    for at in range(len(fields) - 2, 0, -2):
        tag, count = fields[at : at + 2]
        if not count.isdecimal() or NUMBER.fullmatch(tag):
            break
        if not (tag in FAMILIAR_TAGS or (any_tag and (not n_pairs or _ANY_TAG.fullmatch(tag)))):
            break
        n_pairs += 1
    is_sure = n_pairs and (any_tag or HAN.search(fields[-2 * n_pairs - 1]))
    return n_pairs if is_sure else 0


def _has_tags_first(rows: list[list[str]]) -> bool:
    candidates = [row for row in rows if len(row) > 2 and row[-1].isdecimal()]
    n_sure = sum(
        row[-2] in FAMILIAR_TAGS or bool(HAN.search(row[-3]) and _LETTER_TAG.fullmatch(row[-2]))
        for row in candidates
    )
    tags = {row[-2] for row in candidates if not NUMBER.fullmatch(row[-2])}
    # Tags of any other kind show themselves by recurring after different words.
    recur = tags and not any(map(str.istitle, tags))
    recur = recur and 2 * len(tags) <= len({row[0] for row in candidates if HAN.search(row[0])})
    return 2 * (len(candidates) if recur else n_sure) > len(rows)


def _refuse_ambiguous(rows: list[list[str]], amounts: list[str]) -> None:
    is_chinese = all(HAN.search(row[0]) for row in rows)
    has_tags = any(row[-1] in FAMILIAR_TAGS for row in rows)
    if is_chinese and len(rows) > 1 + has_tags and all(map(_VERSION.fullmatch, amounts)):
        raise FormatError(
            f"the {amounts[0]} of {' '.join(rows[0])[:60]!r} may be a weight or a part of the word",
            "Put a tab after each word.",
        )
    if len(rows) > 2 and all(row[0].isdecimal() and HAN.search(row[1]) for row in rows):
        raise FormatError(
            f"a number stands before each word, as in {' '.join(rows[0])[:60]!r}", _ONE_TO_A_LINE
        )


def _refuse_other_layouts(lines: list[str], words: list[str]) -> None:
    """Refuse layouts whose lines would load as words that no text holds."""
    gaps = [_BETWEEN_WORDS.findall(word) for word in words]
    # One gap alone is common in a saying, or in the odd name.
    is_one_gap_enough = len(words) > 1
    if most(len(each) > 1 or (is_one_gap_enough and each and each != ["，"]) for each in gaps):
        problem = f"{next(filter(_BETWEEN_WORDS.search, words))[:60]!r} looks like several words"
    elif len(lines) > 1 and most(map(_TRANSLATED.search, lines)):
        problem = f"{lines[0][:60]!r} looks like a word and its translation"
    elif most(map(_ANNOTATED.search, words)):
        problem = f"{words[0][:60]!r} looks like a word with a tag or a reading joined to it"
    else:
        return
    raise FormatError(problem, _ONE_TO_A_LINE)
