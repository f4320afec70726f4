from pathlib import Path

import pytest

import yinma
from tests.command import records, refusal, run

LINES = ["熊猫在四川吃竹子，游客喜欢熊猫。", "", "Solar panels cover the roof of the school."]
TEXT = "\n".join(LINES) + "\n"


def by_the_library(texts, *arguments, **options):
    found = (yinma.keywords(text, *arguments, **options) for text in texts)
    return "".join("\t".join(keyword for keyword, _ in each) + "\n" for each in found)


@pytest.mark.parametrize(
    ("given", "options"),
    [
        ([], {}),
        (["-n", 1], {"n": 1}),
        (["--method", "textrank", "--no-phrases"], {"method": "textrank", "phrases": False}),
        (["--tags", "ns,VERB"], {"tags": ["ns", "VERB"]}),
    ],
)
def test_each_line_gets_its_keywords(given, options):
    assert run("keywords", *given, input=TEXT) == by_the_library(LINES, **options)


def test_json_has_the_weights():
    found = records(run("keywords", "--format", "json", input=TEXT))
    assert [[tuple(each.values()) for each in line["keywords"]] for line in found] == [
        yinma.keywords(line) for line in LINES
    ]


def test_whole_files():
    Path("a.txt").write_text(TEXT, "utf-8")
    Path("b.txt").touch()
    assert run("keywords", "--whole", "a.txt", "b.txt") == by_the_library([TEXT, ""])


def test_a_users_lists_in_another_encoding():
    for name, text in {
        "stop": "熊猫\r\n",
        "words": "吃竹子\n",
        "idf": "游客 99\n四川 1\n天 2",
    }.items():
        Path(name).write_text(text, "gbk")
    command = ["keywords", "--stop-words", "stop", "-u", "words", "--idf", "idf", "-t", LINES[0]]
    assert run(*command, "--words-encoding", "gbk", "-d", ",") == "游客,吃竹子,四川\n"
    assert "--words-encoding" in refusal(*command)
    assert "overwrite" in refusal(*command, "-o", "stop", status=2)
