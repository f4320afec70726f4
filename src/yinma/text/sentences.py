"""Where sentences end, in Chinese and English.

Each run of stops and each line break is a candidate, and is judged by the text on either side.
"""

import re
from bisect import bisect_right
from itertools import pairwise

from yinma.checks import short_repr
from yinma.errors import YinmaError
from yinma.text.english.exceptions import ABBREVIATION, BEFORE_NUMBER, special_words
from yinma.text.language import has_han

#: A longer quotation is a passage with sentences of its own, or its marks do not belong together.
LONGEST_QUOTATION = 160
#: The shortest line that is taken to have been wrapped at a margin.
_WRAPPED_LINE = 50
#: How far back a rule looks.
_REACH = 24

_BREAKS = "\n\r\x0b\x0c\x85\u2028\u2029"
_WIDE_STOPS = frozenset("。｡！？")
_EMOJI = "\u2600-\u27bf\U0001f000-\U0001faff"
_CANDIDATE = re.compile(
    rf"""(?P<stops>[.．。｡!！?？…](?:[.．。｡!！?？…]|\ \.(?!\w))*)
         (?P<closers>(?:[”’」』）)\]】》〉]|["'＂](?![A-Za-z0-9]))*)
         (?:\[\d{{1,3}}\]|\ ?[{_EMOJI}][{_EMOJI}\ufe0f\u200d]*|\ [:;]-?[()DP](?!\w))*
         (?P<space>\s*)
       | [{_BREAKS}]\s*""",
    re.VERBOSE,
)
_LINE_BREAK = re.compile(f"\r\n|[{_BREAKS}]")
_PAIRS = ["“”", "‘’", "「」", "『』", "（）", "()", "《》", "【】", "＂＂"]
_INSIDE = f"{_BREAKS}]{{1,{LONGEST_QUOTATION}}}+"
_QUOTATION = re.compile(
    "|".join(f"{re.escape(pair[0])}[^{pair}{_INSIDE}{re.escape(pair[1])}" for pair in _PAIRS)
    + f'|"(?<![A-Za-z0-9.,!?]")(?! )[^"{_INSIDE}(?<! )"'
)

_WORD_BEFORE = re.compile(r"(?<![A-Za-z0-9'’])[A-Za-z]+(?:\.[A-Za-z]+)*\Z")
_INITIALS = re.compile(r"[a-z]|(?:[a-z]{1,2}\.)+[a-z]")
_ITEM_NUMBER = re.compile(r"\s*(?:\d{1,3}(?:\.\d+)*|[A-Za-z]|[IVX]+|[一二三四五六七八九十]+)")
_LIST_ITEM = re.compile(r"[-*•·#>]|\(?\w{1,2}[.)] ")
_SPECIAL_WORDS = special_words()
# These lead up to what follows, so no sentence ends with them.
_LEADING = frozenset(
    """mr mrs ms dr drs prof rev hon mt gen col lt sgt capt cmdr adm maj gov sen rep reps pres
    messrs vs v cf eg ie e.g i.e viz approx esp attn ps p.s""".split()  # noqa: SIM905
)
# With a capital, these begin sentences and are seldom names.
_OPENER = re.compile(
    r"""["“‘(]?(?:A|After|All|Also|An|And|Are|As|At|Because|But|Can|Did|Do|For|He|Her|Here|His
    |How|However|I|If|In|Is|It|Its|Let|Many|Most|My|No|Now|On|Our|Please|She|So|Some|Thanks?|That
    |The|Their|Then|There|These|They|This|Those|To|We|What|When|Where|While|Who|Why
    |Yes|You|Your)(?=[\s,'’])""",
    re.VERBOSE,
)
# Who said the quotation before it: “走吧！”他说。
_ATTRIBUTION = re.compile(
    r"""[^，。！？：“”「」"\s]{1,14}
        (?:(?<![小听據据传傳])[说說]|(?<![知味街难難报報频頻])道
          |[问問答喊叫嚷想]|表示)[着著]?[。，,]
      | (?:(?:I|[A-Z][\w.]+)\ ){1,3}(?:said|says|asked|asks|replied|cried|shouted|added)[.,]""",
    re.VERBOSE,
)


def sentences(text: str) -> list[str]:
    """Split Chinese or English text into sentences.

    Parameters
    ----------
    text : str

    Returns
    -------
    list of str
        Each has the white space that follows it, so `"".join(sentences) == text`.

    Raises
    ------
    YinmaError
        If `text` is not a str.

    Examples
    --------
    >>> sentences("“走吧！”他说。票价是3.5元。")
    ['“走吧！”他说。', '票价是3.5元。']
    >>> sentences("Dr. Lee left the U.S. in May. Why?")
    ['Dr. Lee left the U.S. in May. ', 'Why?']
    """
    if not isinstance(text, str):
        raise YinmaError(f"text is {short_repr(text)}, not a str", "Give a str.")
    quotations = [bound for found in _QUOTATION.finditer(text) for bound in found.span()]
    bounds = [0]
    for found in _CANDIDATE.finditer(text, len(text) - len(text.lstrip())):
        end = found.end()
        if found["closers"]:
            end = _before_opening_quote(found, quotations)
        if end < len(text) and _ends_sentence(found, bounds[-1], quotations):
            bounds.append(end)
    return [text[start:end] for start, end in pairwise([*bounds, len(text)]) if text]


def _before_opening_quote(found: re.Match[str], quotations: list[int]) -> int:
    """The candidate's end, less a straight quotation mark that opens the next sentence."""
    last = found.end("closers") - 1
    place = bisect_right(quotations, last)
    return last if place % 2 and quotations[place - 1] == last else found.end()


def _ends_sentence(found: re.Match[str], start: int, quotations: list[int]) -> bool:
    """`quotations` has the start and the end of each, in order. The sentence began at `start`."""
    text, stops, at, end = found.string, found["stops"], found.start(), found.end()
    n_breaks = len(_LINE_BREAK.findall(found[0])) if len(found[0]) > 1 or not stops else 0
    if n_breaks > 1:
        return True
    if not stops:
        return not _is_wrapped(text, at, end)
    place = bisect_right(quotations, at)
    opening = quotations[place - 1] if place % 2 else None
    if opening is not None and quotations[place] > found.end("closers"):
        return False
    before, following = text[max(start, at - _REACH) : at], text[end]
    if not before.strip() or following in ",，、;；:：":
        return False
    if found["closers"] and not found["space"] and following in ".。!！?？":
        return False
    is_chinese = not _WIDE_STOPS.isdisjoint(stops) or has_han(before[-1] + following)
    if n_breaks and (is_chinese or stops != "."):
        return is_chinese or not following.islower() or not _is_wrapped(text, at, end)
    if found["closers"] and not n_breaks:
        if following.islower() and not is_chinese and stops != ".":
            return False
        if _ATTRIBUTION.match(text, end) and opening in (None, start):
            return False
        if is_chinese and opening is not None and _is_embedded(found, start, opening):
            return False
    if stops in (".", "．"):
        return _is_full_stop(found, start, before)
    if not stops.strip(".．… "):  # an ellipsis
        if is_chinese:
            return bool(found["closers"] or found["space"])
        return following.isupper() and bool(found["space"])
    if is_chinese:
        return not (stops == "?" and re.match(r"\w+=", text[end : end + _REACH], re.ASCII))
    return bool(found["space"] or _OPENER.match(text, end)) and not before.endswith("Yahoo")


def _is_wrapped(text: str, at: int, end: int) -> bool:
    """Whether a line break falls inside a sentence, and not after a heading or a list's item."""
    line = _LINE_BREAK.split(text[max(0, at - _WRAPPED_LINE) : at])[-1]
    last = line.rstrip()[-1:]
    if _LIST_ITEM.match(text, end):
        return False
    if last in (",", "，", "、"):
        return True
    return not has_han(last + text[end]) and (text[end].islower() or len(line) == _WRAPPED_LINE)


def _is_embedded(found: re.Match[str], start: int, opening: int) -> bool:
    """Whether a Chinese sentence goes on after a title, an aside or a quoted cry: 《谁？》一书."""
    text = found.string
    if text[opening] == "《" or text[found.end()] in "的之等和与與":
        return True
    is_introduced = opening <= start or text[opening - 1] in "：:，,说說道问問 "
    return not is_introduced and (found["stops"] != "。" or text[opening] in "（(")


def _is_full_stop(found: re.Match[str], start: int, before: str) -> bool:
    """Whether a point ends a sentence, and is not part of a number, a name or an abbreviation."""
    text, end = found.string, found.end()
    if found.start() - start <= _REACH and _ITEM_NUMBER.fullmatch(before):
        return False
    following, is_spaced = text[end], bool(found["space"] or found["closers"])
    if has_han(before[-1]):
        return is_spaced or not following.islower()  # 报告.pdf
    last_word = _WORD_BEFORE.search(before)
    word = last_word[0].lower() if last_word else ""
    flags = _SPECIAL_WORDS[word]
    if word in _LEADING or (flags & BEFORE_NUMBER and following.isdigit()):
        return False
    is_abbreviation = flags & ABBREVIATION or _INITIALS.fullmatch(word)
    if has_han(following):
        return not (is_abbreviation or (before[-1].isdigit() and not is_spaced))
    if is_abbreviation:
        return is_spaced and bool(_OPENER.match(text, end))
    return is_spaced or (before[-2:].islower() and bool(_OPENER.match(text, end)))
