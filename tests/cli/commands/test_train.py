import json
from pathlib import Path

import pytest

import yinma
from tests.command import refusal, run, scores
from tests.samples import CONLLU, FORMS, RAW, SEGMENTED, SENTENCES, TAGGED, WORDS, saved_as, write
from yinma import Segmenter, Tagger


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


def test_the_column_is_remembered():
    corpus = write(Path("a.conllu"), CONLLU)
    run("train", "tagger", corpus, "-o", "model", "--method", "counts", "--column", "xpos")
    assert scores("tagger", "model", corpus)["accuracy"] == 1
    assert run("tag", "-m", "model", corpus) == CONLLU
    message = refusal("eval", "tagger", "model", corpus, "--column", "upos")
    assert "a.conllu, line 3: the gold tags ('PRON'" in message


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


@pytest.mark.parametrize(("model", "sentences"), [(Segmenter, WORDS), (Tagger, SENTENCES)])
def test_training_goes_on_from_a_model(model, sentences):
    kind = model.__name__.lower()
    *known, new = TAGGED.splitlines(keepends=True)
    run("train", kind, "-", "-o", "first", input="".join(known))
    run("train", kind, "-", "-o", "second", "--initial", "first", input=new)
    expected = model.train(sentences[-1:], initial=model.load("first"))
    expected.with_metadata(sources=["-"]).save("expected")
    assert Path("second").read_bytes() == Path("expected").read_bytes()
    again = ["train", kind, "-", "--initial", "first", "-o"]
    assert "would overwrite" in refusal(*again, "first", status=2)
    assert "perceptron" in refusal(*again, "third", "--method", "counts", status=2)
