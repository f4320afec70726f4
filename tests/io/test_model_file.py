import contextlib
import gzip
import pickle

import numpy as np
import pytest
import safetensors.numpy

from tests.mutations import mutations
from yinma import YinmaError, limits
from yinma.io import model_file

STRINGS = ["", "中", "\0", "\ud800", "\ud83d\ude00", '"\n']
ARRAYS = {
    "table": np.arange(6.0).reshape(2, 3).T,
    "empty": np.zeros((0, 2), np.int8),
    "names": model_file.pack_strings(STRINGS),
}


@pytest.fixture(params=[False, True], ids=["plain", "compressed"])
def path(request, tmp_path):
    path = tmp_path / "model.yinma"
    model_file.save(path, "hmm", ARRAYS, {"名": np.int64(1)}, compress=request.param)
    return path


def test_contents_come_back(path):
    saved = model_file.load(path, "hmm")
    table = saved.array("table", np.float64, 2)
    assert table.tolist() == ARRAYS["table"].tolist()
    assert table.flags.c_contiguous and table.flags.writeable
    assert saved.array("empty", np.int8, 2).shape == (0, 2)
    assert saved.strings("names") == STRINGS
    assert (saved.kind, saved.metadata) == ("hmm", {"名": 1})


def test_a_gzipped_model_opens(path):
    packed = path.with_suffix(".gz")
    packed.write_bytes(gzip.compress(path.read_bytes()))
    assert model_file.load(packed).strings("names") == STRINGS


def test_the_same_contents_give_the_same_bytes(tmp_path):
    model_file.save(tmp_path / "a", "hmm", ARRAYS, {"a": 1, "b": 2})
    model_file.save(tmp_path / "b", "hmm", dict(reversed(ARRAYS.items())), {"a": 1, "b": 2})
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_a_wrong_array_is_damage(path):
    saved = model_file.load(path)
    for wanted in [("absent", np.float64, 2), ("table", np.int64, 2), ("table", np.float64, 1)]:
        with pytest.raises(YinmaError, match=rf"model\.yinma is damaged: .*{wanted[0]}"):
            saved.array(*wanted)


def test_every_shortening_is_called_cut_short(path):
    data = path.read_bytes()
    for size in range(len(data)):
        path.write_bytes(data[:size])
        with pytest.raises(YinmaError, match="cut short"):
            model_file.load(path)


def test_every_changed_byte_is_called_damage(path):
    data = path.read_bytes()
    for place in range(len(data)):
        path.write_bytes(data[:place] + bytes([data[place] ^ 2]) + data[place + 1 :])
        with pytest.raises(YinmaError, match="is damaged"):
            model_file.load(path)


@pytest.mark.parametrize(
    "data",
    [
        b"hello\n",
        b"some words in a file of text\n" * 9,
        pickle.dumps(ARRAYS),
        safetensors.numpy.save({"weights": np.zeros(3)}),
    ],
    ids=["short", "text", "pickle", "safetensors"],
)
def test_another_kind_of_file_is_called_so(data, tmp_path):
    (tmp_path / "other").write_bytes(data)
    with pytest.raises(YinmaError, match="not a yinma model"):
        model_file.load(tmp_path / "other")


def test_another_kind_of_model_is_named(path):
    with pytest.raises(YinmaError, match="holds an HMM, not a tagger"):
        model_file.load(path, "tagger")


def test_a_newer_format_is_named(path, monkeypatch):
    with monkeypatch.context() as future:
        future.setattr(model_file, "FORMAT_VERSION", 3)
        model_file.save(path, "hmm", ARRAYS, {})
    with pytest.raises(YinmaError, match="is in a newer format, version 3"):
        model_file.load(path)


def test_a_small_file_cannot_unpack_past_the_limit(tmp_path, monkeypatch):
    model_file.save(tmp_path / "a", "hmm", {"zeros": np.zeros(10**6)}, {}, compress=True)
    model_file.save(tmp_path / "b.gz", "hmm", {"zeros": np.zeros(10**6)}, {})
    monkeypatch.setattr(limits, "MAX_MODEL_BYTES", 10**6)
    for name in ("a", "b.gz"):
        with pytest.raises(YinmaError, match="over the limit"):
            model_file.load(tmp_path / name)


def test_damage_under_a_right_checksum_gives_only_our_error(path):
    n_loaded = 0
    for data in mutations(path.read_bytes(), 600):
        forged = bytearray(data)
        forged[model_file._CHECKSUM] = model_file._checksum(data)
        path.write_bytes(forged)
        with contextlib.suppress(YinmaError):
            model_file.load(path).strings("names")
            n_loaded += 1
    assert 0 < n_loaded < 600
