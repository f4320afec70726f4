"""What the recipes share: options, a cache that lets a stopped run go on, and credits."""

import argparse
import csv
import json
from collections.abc import Iterable
from pathlib import Path

from yinma.text.characters import fold

ROOT = Path(__file__).parents[1]
MODELS = ROOT / "src" / "yinma" / "models"
LICENCE = "CC BY-SA 4.0"


def parse_options(description: str | None, *, lac: bool = False) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the folder that docs/corpora.md describes")
    parser.add_argument("--cache", type=Path, default=Path("build/labels"), help="a folder")
    parser.add_argument("-o", "--output", type=Path, default=MODELS, help="a folder")
    if lac:
        parser.add_argument("--lac-python", default="python", help="a Python that has LAC")
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    return options


def cached_lines(path: Path, lines: Iterable[str]) -> list[str]:
    """The lines of `path`. Only if it is missing are `lines` consumed, to write it."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".part")
        unfinished.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        unfinished.replace(path)
        print("Wrote", path, flush=True)
    return path.read_text(encoding="utf-8").split("\n")[:-1]


class HeldOut:
    """The sentences that models are judged on. A common one may well be in the open text too."""

    def __init__(self, sentences: Iterable[Iterable[str]]) -> None:
        cases = (ROOT / "tests" / "everyday.jsonl").read_bytes().splitlines()
        self._keys = set(
            map(self._key, [*sentences, *(json.loads(case)["text"] for case in cases)])
        )

    def __contains__(self, words: Iterable[str]) -> bool:
        return self._key(words) in self._keys

    @staticmethod
    def _key(words: Iterable[str]) -> str:
        return "".join(filter(str.isalnum, fold("".join(words))))


def text_sources(folder: Path) -> list[str]:
    """Each collection of raw text, with its origin and its licence."""
    with (folder / "SOURCES.tsv").open(encoding="utf-8", newline="") as table:
        rows = list(csv.reader(table, delimiter="\t"))[1:]
    return [
        f"{name} ({repository} {commit}): {licence}"
        for name, repository, commit, licence, *_ in rows
    ]
