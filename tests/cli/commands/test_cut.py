import random
from pathlib import Path

import pytest

import yinma
from tests.command import cut_by_the_library, records, refusal, run
from tests.samples import RAW, WORDS, write
from yinma import Segmenter


@pytest.mark.parametrize("threads", [1, 3])
def test_cut_gives_the_librarys_words_line_for_line(threads, small_blocks):
    rng = random.Random(0)
    parts = [*RAW.split(), *" \t\0\f\u2028\x85é😀", "a@b.cn", "3.5%", "野生动物园"]
    lines = ["".join(rng.choices(parts, k=rng.randrange(6))) for _ in range(300)]
    text = "\n".join(lines) + "\n"
    assert run("cut", "--threads", threads, input=text) == cut_by_the_library(lines)
    assert run("cut", "--search", "-d", "｜", input=text) == cut_by_the_library(
        lines, yinma.cut_for_search, "｜"
    )
    found = records(run("cut", "--format", "json", input=text))
    assert [each["text"] for each in found] == lines
    assert [[tuple(token.values()) for token in each["tokens"]] for each in found] == [
        yinma.tokenize(line) for line in lines
    ]


def test_new_conllu_keeps_text_in_its_columns():
    words = write(Path("words.txt"), "a\u2028bc\n")
    assert run("cut", "--format", "conllu", "-u", words, "-t", "#\t他a\u2028bc") == (
        "# sent_id = 1\n# text = # 他a bc\n"
        "1\t#\t_\t_\t_\t_\t_\t_\t_\t_\n"
        "2\t他\t_\t_\t_\t_\t_\t_\t_\tSpaceAfter=No\n"
        "3\ta bc\t_\t_\t_\t_\t_\t_\t_\t_\n\n"
    )


def test_sentences_are_numbered_through_all_the_files(small_blocks):
    text = write(Path("a"), RAW * 3 + "\n")
    output = run("cut", "--format", "conllu", text, text)
    ids = [line for line in output.splitlines() if line.startswith("# sent_id")]
    assert ids == [f"# sent_id = {number}" for number in range(1, 25)]


def test_a_word_list_has_an_encoding_of_its_own():
    Path("words").write_text("园散步\n", encoding="gbk")
    command = ["cut", write(Path("text"), "公园散步\n"), "-u", "words"]
    assert "with --words-encoding" in refusal(*command)
    assert run(*command, "--words-encoding", "gbk") == "公 园散步\n"
    with pytest.raises(yinma.EncodingError, match=r"read_words\(path, encoding="):
        Segmenter.load().with_words("words")


def test_confidences_are_the_librarys():
    lines = ["他在 北京工作。", "", "结婚的和尚未结婚的"]
    segmenter = Segmenter.train(WORDS, method="counts")
    segmenter.save("model")
    found = records(run("cut", "-m", "model", "--confidence", input="\n".join(lines)))
    for line, record in zip(lines, found, strict=True):
        expected = [(word, pytest.approx(p, 1e-5)) for word, p in segmenter.confidence(line)]
        assert [(token["word"], token["confidence"]) for token in record["tokens"]] == expected
    for other in (["--search"], ["--explain"], ["--format", "text"]):
        assert "--confidence" in refusal("cut", "--confidence", *other, status=2)
