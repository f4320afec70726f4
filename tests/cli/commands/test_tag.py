from pathlib import Path

import pytest

import yinma
from tests.command import cut_by_the_library, records, refusal, run
from tests.samples import CONLLU, write
from yinma import Segmenter, Tagger
from yinma.io import text as text_io

MIXED = "他在北京工作。\n\nI don't like New York.\n  \n2024\n我们喜欢 Python\n"
MIXED += "She ordered 饺子 and ate them.\n"


def tagged_by_the_library(text, delimiter=" "):
    lines = text.splitlines()
    return "".join(delimiter.join(map("/".join, yinma.tag(line))) + "\n" for line in lines)


def test_user_words_reach_cut_and_tag():
    words = write(Path("words.txt"), "园散 NOUN\nVisual Studio Code\tPROPN\n")
    soft = Segmenter.load().with_words(words, force=False)
    text = "我们在公园散步"
    assert run("cut", "-u", words, "--soft", "-t", text) == cut_by_the_library([text], soft.cut)
    tagged = run("tag", "-u", words, "-t", text, "-t", "I use Visual Studio Code.").splitlines()
    assert " 园散/NOUN " in tagged[0]
    assert " Visual Studio Code/PROPN " in tagged[1]


@pytest.mark.parametrize("delimiter", [" ", "\n"])
def test_each_line_gets_the_tagger_of_its_language(delimiter):
    assert run("tag", "-d", delimiter, input=MIXED) == tagged_by_the_library(MIXED, delimiter)


def test_tags_as_json_and_conllu():
    expected = [yinma.tag(line) for line in MIXED.splitlines()]
    found = records(run("tag", "--format", "json", input=MIXED))
    assert [
        [(each["text"][token["start"] : token["end"]], token["tag"]) for token in each["tokens"]]
        for each in found
    ] == expected
    conllu = run("tag", "--format", "conllu", input=MIXED)
    assert records(run("eval", "tagger", "zh", "-", "--format", "json", input=conllu))[0][
        "n_words"
    ] == sum(map(len, expected))
    assert run("tag", input=conllu) == conllu


@pytest.mark.parametrize(("model", "index"), [("en", 3), ("en-penn", 4)])
@pytest.mark.parametrize("block_bytes", [1, 18, 100, 2**18])
def test_conllu_keeps_all_but_its_tags(model, index, block_bytes, monkeypatch):
    monkeypatch.setattr(text_io, "BLOCK_BYTES", block_bytes)
    tagger = Tagger.load(model)
    tagged = tagger.tag(["I", "do", "n't", "like", "New York", "#"]) + tagger.tag(["Go"])
    given, expected = ([line.split("\t") for line in CONLLU.split("\n")] for _ in range(2))
    words = [(old, new) for old, new in zip(given, expected, strict=True) if old[0].isdigit()]
    for (old, new), (_, tag) in zip(words, tagged, strict=True):
        old[index], new[index] = "_", tag
    text = "\n".join(map("\t".join, given))
    assert run("tag", "-m", model, input=text) == "\n".join(map("\t".join, expected))
    assert run("tag", "-m", model, "--format", "text", input=text).split("\n")[1:] == [
        "/".join(tagged[-1]),
        "",
    ]
    assert "line 14:" in refusal("tag", "-m", model, input=text + "1\tshort\n")


def test_text_that_begins_like_a_comment_is_text():
    assert run("tag", "-t", "# x = 1") == tagged_by_the_library("# x = 1")


def test_explain_shows_the_trellis_and_the_answer(tagger_file):
    assert run("cut", "--explain", "-t", "他在").startswith(f"{Segmenter.load().explain('他在')}\n")
    assert run("tag", "-m", tagger_file, "--explain", "-t", "他在") == (
        f"{Tagger.load(tagger_file).explain('他在')}\n他/r 在/p\n\n"
    )


@pytest.mark.parametrize(("source", "split"), [("text", str), ("words", str.split)])
def test_confidences_are_the_librarys(source, split, tagger_file):
    lines = ["他 在 北京 工作。", "", "我们 很 忙"]
    command = ["tag", "-m", tagger_file, "--confidence", "--input", source]
    for line, record in zip(lines, records(run(*command, input="\n".join(lines))), strict=True):
        assert [(each["word"], each["tag"], each["confidence"]) for each in record["tokens"]] == [
            (word, tag, pytest.approx(probability, 1e-5))
            for word, tag, probability in Tagger.load(tagger_file).confidence(split(line))
        ]


def test_conllu_has_the_sentences_of_a_paragraph():
    def texts(*options):
        output = run("tag", "--format", "conllu", *options, input=paragraphs)
        return [line[9:] for line in output.splitlines() if line.startswith("# text = ")]

    paragraphs = "Dr. Lee came. We left.\n\n他来了。我们走了。\n"
    assert texts() == ["Dr. Lee came.", "We left.", "他来了。", "我们走了。"]
    assert texts("--no-sentences") == ["Dr. Lee came. We left.", "他来了。我们走了。"]
    assert run("tag", "--sentences", input=paragraphs) == tagged_by_the_library(
        "Dr. Lee came.\nWe left.\n\n他来了。\n我们走了。"
    )
    assert "raw text" in refusal("tag", "--sentences", "--input", "words", "-t", "a", status=2)
