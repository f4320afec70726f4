from pathlib import Path

import pytest

from tests.command import refusal, run
from tests.samples import TAGGED, write


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
def test_a_model_typed_in_another_encoding(encoding):
    model = '{"start": {"晴": 1}, "transitions": {"晴": {"晴": 1}}, "emissions": {"晴": {"走": 1}}}'
    Path("m.json").write_text(model, encoding=encoding)
    assert "--model-encoding" in refusal("decode", "m.json", input="走")
    assert run("decode", "m.json", "--model-encoding", encoding, input="走") == "晴\n"
    assert run("decode", "m.json", "--encoding", encoding, "-t", "走") == "晴\n"
    assert "晴" in run("inspect", "m.json", "--encoding", encoding)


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
