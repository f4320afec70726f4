import json
from pathlib import Path

import pytest

import yinma
from tests.command import refusal, run
from tests.samples import CONLLU, FEVER, FORMS, RAW, SEGMENTED, TAGGED, saved_as, write
from yinma import HMM, Segmenter, Tagger


def scores(*arguments):
    return json.loads(run("eval", *arguments, "--format", "json"))


@pytest.mark.parametrize("method", ["counts", "perceptron"])
def test_a_trained_segmenter_and_tagger_know_their_corpus(method):
    corpus = write(Path("corpus.txt"), TAGGED * 5)
    run("train", "segmenter", corpus, "-o", "s.yinma", "--method", method)
    run("train", "tagger", corpus, "-o", "t.yinma", "--method", method)
    assert run("cut", "-m", "s.yinma", input=RAW) == SEGMENTED
    assert run("tag", "-m", "t.yinma", "--segmenter", "s.yinma", input=RAW) == TAGGED
    assert scores("segmenter", "s.yinma", corpus)["f1"] == 1
    assert scores("tagger", "t.yinma", corpus)["accuracy"] == 1
    for name, kind in [("s.yinma", Segmenter), ("t.yinma", Tagger)]:
        assert isinstance(yinma.load(Path(name)), kind)
        facts = json.loads(run("inspect", name, "--format", "json"))
        assert (facts["method"], facts["sources"]) == (method, ["corpus.txt"])


@pytest.mark.parametrize("kind", ["segmenter", "tagger", "hmm"])
def test_training_and_scoring_read_every_form(kind, tmp_path):
    run("train", kind, "-", "-o", "clean", "--method", "counts", input=TAGGED)
    expected = scores(kind, "clean", write(Path("gold"), TAGGED))
    for form in FORMS:
        path, encoding = saved_as(form, TAGGED, tmp_path)
        run("train", kind, path, "-o", "model", "--method", "counts", "--encoding", encoding)
        assert scores(kind, "model", path, "--encoding", encoding) == expected


@pytest.mark.parametrize(("kind", "method"), [(Segmenter, "cut_many"), (Tagger, "tag_many")])
def test_eval_keeps_to_its_threads(kind, method, tagger_file, monkeypatch):
    asked, many = [], getattr(kind, method)
    monkeypatch.setattr(kind, method, lambda *a, threads: asked.append(threads) or many(*a))
    model = tagger_file if kind is Tagger else "zh"
    run("eval", kind.__name__.lower(), model, "-", "--threads", 3, input=TAGGED)
    assert asked == [3]


def test_the_column_is_remembered():
    corpus = write(Path("a.conllu"), CONLLU)
    run("train", "tagger", corpus, "-o", "model", "--method", "counts", "--column", "xpos")
    assert scores("tagger", "model", corpus)["accuracy"] == 1
    assert run("tag", "-m", "model", corpus) == CONLLU
    message = refusal("eval", "tagger", "model", corpus, "--column", "upos")
    assert "a.conllu, line 3: the gold tags ('PRON'" in message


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


def test_baum_welch_on_symbols_and_on_numbers():
    lines = "a b a b a b a b\n\nb a b a b a\n"
    run("train", "hmm", "-", "--states", 2, "-o", "m", input=lines)
    assert run("decode", "m", "-t", "a b a") in ("0 1 0\n", "1 0 1\n")
    run("train", "hmm", "-", "--initial", "m", "--characters", "-o", "n", input="abab\n")

    numbers = write(Path("numbers.txt"), "0 0.1 -0.1 0.0 5.0 5.1 4.9 5 " * 5)
    assert "--family gaussian" in refusal("train", "hmm", numbers, "--states", 2, "-o", "m")
    run("train", "hmm", numbers, "--states", 2, "--family", "gaussian", "-o", "m")
    assert yinma.load("m").emissions.means.ravel() == pytest.approx([0, 5], abs=1e-3)
    assert scores("hmm", "m", write(Path("gold"), "0.2/0 4.8/1\n"))["accuracy"] == 1


def test_inspect():
    bundled = [json.loads(line) for line in run("inspect", "--format", "json").splitlines()]
    assert {(each["kind"], each["model"]) for each in bundled} == {
        ("segmenter", "zh"),
        *(("tagger", name) for name in ("zh", "en", "en-penn")),
    }
    assert run("inspect", "zh").count("\nlicence ") == 2
    assert "healthy, fever" in run("inspect", FEVER, "--plot", "states.svg")
    assert "healthy" in Path("states.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "text", "status", "message"),
    [
        (["tagger"], TAGGED + "他 在\n", 1, "corpus, line 5"),
        (["segmenter"], "\n", 1, "empty"),
        (["hmm"], "a b c\n", 1, "--states N"),
        (["hmm", "--states", 2], "", 1, "empty"),
        (["hmm", "--states", 2, "--family", "poisson"], "1 2\n3 x\n", 1, "corpus, line 2: 'x'"),
        (["hmm", "--states", 2], "a\nb\na\n", 1, "a single step"),
        (["hmm", "--states", 10**6], "a\n", 2, "10000"),
        (["hmm", "--restarts", 2], TAGGED, 2, "--states N"),
        (["tagger", "--context", 3], TAGGED, 2, "--context"),
        (["tagger", "--scheduler", "unused://"], TAGGED, 2, "--method counts"),
    ],
)
def test_a_failed_training_leaves_the_old_model(arguments, text, status, message):
    corpus, model = write(Path("corpus"), text), write(Path("model"), "old")
    assert message in refusal("train", *arguments, corpus, "-o", model, status=status)
    assert Path(model).read_bytes() == b"old"


def test_every_command_names_a_bad_model(tagger_file):
    gold = write(Path("gold"), TAGGED)
    Path("short").write_bytes(Path(tagger_file).read_bytes()[:-1])
    for before, after in [
        (["cut", "-m"], ["-t", "他"]),
        (["tag", "-m"], ["-t", "他"]),
        (["decode"], ["-t", "他"]),
        (["inspect"], []),
        *((["eval", kind], [gold]) for kind in ("segmenter", "tagger", "hmm")),
    ]:
        assert "short is damaged: it is cut short" in refusal(*before, "short", *after)
        assert "gold is not a yinma model" in refusal(*before, gold, *after)
    assert "holds a tagger, not a segmenter" in refusal("cut", "-m", tagger_file, "-t", "他")
