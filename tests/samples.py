"""Small corpora and models, and the forms in which people save a text file."""

import gzip
from pathlib import Path

FEVER = str(Path(__file__).parents[1] / "examples" / "fever.json")
BOXES = str(Path(__file__).parents[1] / "examples" / "boxes.json")

TAGGED = """\
我们/r 在/p 公园/n 散步/v 。/w
他/r 在/p 北京/ns 工作/v 。/w
我们/r 喜欢/v 北京/ns 的/u 公园/n
他/r 的/u 工作/n 很/d 忙/a 。/w
"""
SENTENCES = [[tuple(token.split("/")) for token in line.split()] for line in TAGGED.splitlines()]
WORDS = [[word for word, _ in sentence] for sentence in SENTENCES]
SEGMENTED = "".join(" ".join(words) + "\n" for words in WORDS)
RAW = SEGMENTED.replace(" ", "")

CONLLU = """\
# sent_id = 1
# text = I don't like New York #
1\tI\tI\tPRON\tPRP\t_\t4\tnsubj\t_\t_
2-3\tdon't\t_\t_\t_\t_\t_\t_\t_\t_
2\tdo\tdo\tAUX\tVBP\t_\t4\taux\t_\t_
3\tn't\tnot\tPART\tRB\t_\t4\tadvmod\t_\t_
4\tlike\tlike\tVERB\tVB\t_\t0\troot\t_\t_
4.1\tlike\tlike\tVERB\tVB\t_\t_\t_\t4:conj\t_
5\tNew York\tNew York\tPROPN\tNNP\t_\t4\tobj\t_\t_
6\t#\t#\tSYM\tNFP\t_\t4\tdep\t_\tSpaceAfter=No

1\tGo\tgo\tVERB\tVB\t_\t0\troot\t_\t_

"""

# Each form gives a file's name, its bytes, and the encoding to name.
FORMS = {
    "bom": lambda text: ("a.txt", text.encode("utf-8-sig"), "utf-8"),
    "crlf": lambda text: ("a.txt", text.replace("\n", "\r\n").encode(), "utf-8"),
    "cr": lambda text: ("a.txt", text.replace("\n", "\r").encode(), "utf-8"),
    "unfinished": lambda text: ("a.txt", text.removesuffix("\n").encode(), "utf-8"),
    "gzip": lambda text: ("a.txt.gz", gzip.compress(text.encode()), "utf-8"),
    "name": lambda text: ("语料 [1].txt", text.encode(), "utf-8"),
    "gbk": lambda text: ("a.txt", text.encode("gbk"), "gbk"),
    "utf-16": lambda text: ("a.txt", text.replace("\n", "\r\n").encode("utf-16"), "utf-16"),
    "utf-16-be": lambda text: ("a.txt", ("\ufeff" + text).encode("utf-16-be"), "utf-16-be"),
}


def saved_as(form: str, text: str, folder: Path) -> tuple[Path, str]:
    """Write `text` in one of the forms, and give its path and encoding."""
    name, data, encoding = FORMS[form](text)
    (folder / name).write_bytes(data)
    return folder / name, encoding


def write(path: Path, text: str) -> str:
    """Write `text` exactly as it is."""
    path.write_bytes(text.encode())
    return str(path)
