from pathlib import Path

import pytest

from tests.command import refusal, run
from tests.samples import TAGGED, write
from yinma import HMM, Segmenter, Tagger


@pytest.mark.parametrize(("kind", "method"), [(Segmenter, "cut_many"), (Tagger, "tag_many")])
def test_eval_keeps_to_its_threads(kind, method, tagger_file, monkeypatch):
    asked, many = [], getattr(kind, method)
    monkeypatch.setattr(kind, method, lambda *a, threads: asked.append(threads) or many(*a))
    model = tagger_file if kind is Tagger else "zh"
    run("eval", kind.__name__.lower(), model, "-", "--threads", 3, input=TAGGED)
    assert asked == [3]


def test_a_counted_hmm_and_its_report():
    run("train", "hmm", "-", "-o", "m.json", "--smoothing", 0, input="a/X b/Y b/Y a/X\n")
    assert HMM.load("m.json").transitions.tolist() == [[0, 1], [0.5, 0.5]]
    assert "gold: " in refusal("eval", "hmm", "m.json", write(Path("gold"), "b/Y\n"))

    run("train", "hmm", "-", "-o", "m", input="the/D dog/N runs/V\nthe/D cat/N sleeps/V\n")
    assert run("decode", "m", "-t", "the fox runs") == "D N V\n"
    report = run("eval", "hmm", "m", "-", input="the/D fox/N runs/V\nthe/D dog/V\n")
    assert [" ".join(line.split()) for line in report.splitlines()] == [
        "accuracy 80.00%",
        "accuracy on unseen words 100.00%",
        "words 5",
        "unseen words 1",
        "",
        "commonest confusions (gold → predicted)",
        "1 V → N",
    ]
