"""Telling the pinyin beside a word, as input methods export it, from a Latin part of the word."""

import re
import unicodedata

#: One Chinese character.
HAN = re.compile("[\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af]")

_TONES_AND_BRACKETS = re.compile(r"[\u0300-\u030c:()\[\]（）]")
_SYLLABLE = r"(?:[zcs]h|[bpmfdtnlgkhjqxrzcsyw])?[aeiouv]++(?:ng|n|r)?[0-5]?"
_SYLLABLES = re.compile(rf"(?:['|,_ -]?(?>{_SYLLABLE}(?![aeiouv])))+['|]?")
_VOWELS = re.compile("[aeiou]+|(?<=[ln])v")


def count_syllables(text: str) -> int:
    """How many syllables of pinyin `text` is, with or without tones. 0 if it is anything else."""
    letters = _TONES_AND_BRACKETS.sub("", unicodedata.normalize("NFD", text)).lower()
    return len(_VOWELS.findall(letters)) if _SYLLABLES.fullmatch(letters) else 0


def is_reading(text: str, word: str) -> bool:
    """Whether `text` is pinyin with a syllable for each Chinese character of `word`."""
    return 0 < len(HAN.findall(word)) == count_syllables(text)
