"""The texts that the benchmarks run on. No bundled model was trained on any of them."""

from pathlib import Path

from yinma.text.corpora import read_segmented, read_tagged


def chinese_lines(data: Path) -> list[str]:
    """The PKU test set: news paragraphs."""
    return ["".join(words) for words in read_segmented(data / "research/pku/test.txt")]


def more_chinese_lines(data: Path) -> list[str]:
    """People's Daily: ten times as much."""
    return ["".join(words) for words in read_segmented(data / "research/pku/train.txt.gz")]


def treebank(data: Path, part: str, column: str = "upos") -> list[list[tuple[str, str]]]:
    return read_tagged(data / f"open/en-ewt/{part}.conllu.gz", column=column)


def english_sentences(data: Path) -> list[list[str]]:
    return [[word for word, _ in sentence] for sentence in treebank(data, "test")]


def mixed_lines(data: Path) -> list[str]:
    """Chinese with two English words after every ten characters."""
    words = [word for sentence in english_sentences(data) for word in sentence if word.isalpha()]
    text = "".join(chinese_lines(data))
    pieces = [
        f"{text[10 * n : 10 * n + 10]}{words[2 * n]} {words[2 * n + 1]}"
        for n in range(len(words) // 2)
    ]
    return ["".join(pieces[n : n + 5]) for n in range(0, len(pieces), 5)]
