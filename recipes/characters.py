"""Rebuild src/yinma/models/characters.json: each code point's kind, and the folding table.

    python recipes/characters.py DATA

DATA is the corpus folder that docs/corpora.md describes. Kinds, cases and widths come from the
Unicode Character Database; traditional characters from the paired spellings of CC-CEDICT.
"""

import argparse
import json
import sys
import unicodedata
from collections import Counter
from pathlib import Path

import numpy as np
import regex
from lexicons_zh import cedict_entries

OUTPUT = Path(__file__).parents[1] / "src" / "yinma" / "models" / "characters.json"

# The numbers are those of `yinma.text.characters.Kind`, which cannot load without this output.
# A later pattern overrides an earlier one.
PATTERNS = [
    (3, r"(?s)."),
    (7, r"[\p{L}\p{M}\p{Pc}]"),
    (0, r"[[\p{Han}\p{Ideographic}]&&[\p{L}\p{Nl}]]|[\p{Radical}\p{Co}\U00020000-\U0003FFFD]"),
    (1, "[〇○零一二两三四五六七八九十廿百千万亿]"),
    (2, "[年月日时分秒]"),
    (4, r"[\p{Ps}\p{Pe}\p{Pi}\p{Pf}\"<>＂＜＞,:;!?，：；！？。、｡､\p{GCB=Control}\p{Cs}]"),
    (6, r"[\p{Nd}⁰¹²³⁴-⁹₀-₉]"),
    (9, r"\p{Extended_Pictographic}"),
    (8, r"[\p{GCB=Extend}\p{GCB=SpacingMark}\p{GCB=ZWJ}]"),
    (10, r"\p{GCB=Regional_Indicator}"),
    (11, r"\p{GCB=Prepend}"),
    (5, r"[\s\x1c-\x1f]"),
]


def simplifications(data: Path) -> dict[str, str]:
    """The usual simplified form of each character, unless it is in use as it stands (著, 乾)."""
    pairs = Counter(
        pair for entry in cedict_entries(data) for pair in zip(*entry[:2], strict=False)
    )
    in_use = Counter(new for _, new in pairs.elements())
    table: dict[str, str] = {}
    for (old, new), count in pairs.most_common():
        if old != new and in_use[old] <= max(1, count / 8):
            table.setdefault(old, new)
    return table


def standard_form(character: str, simplified: dict[str, str]) -> str:
    is_radical = "\u2e80" <= character <= "\u2fdf"
    if is_radical or unicodedata.decomposition(character).startswith(("<wide>", "<narrow>")):
        character = unicodedata.normalize("NFKC", character)[-1]
    elif "CJK COMPATIBILITY IDEOGRAPH" in unicodedata.name(character, ""):
        character = unicodedata.normalize("NFC", character)
    for _ in range(3):  # a variant may lead to a traditional form first
        character = simplified.get(character, character)
    return character.lower() if len(character.lower()) == 1 else character


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    simplified = simplifications(parser.parse_args().data)
    everything = "".join(map(chr, range(sys.maxunicode + 1)))
    kinds = np.zeros(len(everything), np.uint8)
    for kind, pattern in PATTERNS:
        for run in regex.finditer(f"(?:{pattern})+", everything, regex.V1):
            kinds[run.start() : run.end()] = kind
    folded = {each: standard_form(each, simplified) for each in everything}
    variants = {each: form for each, form in folded.items() if each != form == folded[form]}
    for variant, form in variants.items():
        if kinds[ord(variant)] == 0 and kinds[ord(form)] <= 2:  # 萬 is a numeral like 万
            kinds[ord(variant)] = kinds[ord(form)]
    starts = np.flatnonzero(np.diff(kinds, prepend=-1))
    tables = {
        "run_starts": starts.tolist(),
        "run_kinds": kinds[starts].tolist(),
        "variants": "".join(variants),
        "standards": "".join(variants.values()),
    }
    text = json.dumps(tables, ensure_ascii=False, separators=(",", ":"))
    OUTPUT.write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
