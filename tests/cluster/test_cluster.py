"""A real cluster of processes on loopback must give the results of one machine."""

import gzip
import os
import signal
import socket
from dataclasses import dataclass
from pathlib import Path

import dask.bag
import dask.dataframe
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import yinma
from tests.command import refusal, run
from tests.samples import CONLLU, FEVER, RAW, SENTENCES, TAGGED, WORDS, write
from yinma import HMM, Gaussian, Segmenter, Tagger, YinmaError, cluster
from yinma.cluster import files as streaming
from yinma.jobs.base import Job

SYMPTOMS = "normal cold dizzy\n\ndizzy dizzy cold normal\ncold\n"


@pytest.fixture(scope="module")
def client():
    settings = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **settings) as workers,
        Client(workers) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def tagger():
    return Tagger.train(SENTENCES, method="counts", context=1)


@pytest.fixture(autouse=True)
def small_pieces_in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(streaming, "PIECE_BYTES", 200)
    monkeypatch.chdir(tmp_path)


def on(client):
    return "--scheduler", client.scheduler.address


def die_once(marker):
    """Kill the worker that this runs on, the first time only."""
    if not marker.exists():
        marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)


def test_commands_give_the_same_output(client, tagger):
    tagger.save("tagger")
    Path("b.gz").write_bytes(gzip.compress(RAW.encode()))
    texts = [write(Path("a"), ("\ufeff" + RAW).replace("\n", "\r\n") * 9), "b.gz"]
    texts += [write(Path("empty"), ""), write(Path("c"), RAW.replace("\n", "") * 9)]
    Path("wide").write_bytes((RAW * 9).encode("utf-16"))
    for arguments in [
        ["cut", *texts, "-u", write(Path("words"), "园散\n")],
        ["cut", "wide", "--encoding", "utf-16", "--format", "json"],
        ["tag", "-m", "tagger", *texts, write(Path("tree"), CONLLU * 3)],
        ["decode", FEVER, write(Path("symptoms"), SYMPTOMS * 20), "--nbest", 2],
    ]:
        expected = run(*arguments)
        assert run(*arguments, *on(client)) == expected


def test_files_from_python(client, tagger):
    text, symptoms = write(Path("a"), RAW * 9), write(Path("b"), SYMPTOMS * 9)
    tagger.save("tagger")
    cluster.cut_files(client, Path(text), "cut")
    cluster.tag_files(client, [text], "tagged", tagger=tagger)
    cluster.decode_files(client, symptoms, "decoded", hmm=HMM.load(FEVER))
    assert Path("cut").read_bytes().decode() == run("cut", text)
    assert Path("tagged").read_bytes().decode() == run("tag", "-m", "tagger", text)
    assert Path("decoded").read_bytes().decode() == run("decode", FEVER, symptoms)


def test_faults_on_workers_name_their_line(client):
    symptoms = write(Path("symptoms"), SYMPTOMS * 200 + "sneezy\n")
    assert "symptoms, line 801:" in refusal("decode", FEVER, symptoms, "-o", "out", *on(client))
    assert "cannot read" in refusal("cut", "absent", "-o", "out", *on(client))
    assert not Path("out").exists()
    for call, message in [
        (lambda: cluster.cut_files(None, symptoms, "out"), "client is None"),
        (lambda: cluster.cut_files(client, symptoms, symptoms), "is an input"),
        (lambda: cluster.cut_files(client, symptoms, "out", segmenter="zh"), "Give a Segmenter"),
        (lambda: cluster.train_tagger(client, []), "paths is empty"),
        (lambda: cluster.cut(["他"]), "Give a Dask bag"),
    ]:
        with pytest.raises(YinmaError, match=message):
            call()


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr(cluster.tasks, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{not_listening.getsockname()[1]}"
        message = refusal("decode", FEVER, "symptoms", "--scheduler", address)
    assert f"cannot reach a Dask scheduler at {address!r}" in message


def test_collections(client, tagger):
    lines, hmm = RAW.splitlines(), HMM.load(FEVER)
    bag = dask.bag.from_sequence(lines, npartitions=3)
    assert cluster.cut(bag).compute() == list(map(yinma.cut, lines))
    assert cluster.tag(bag, tagger).compute() == tagger.tag_many(lines)
    sequences = [line.split() for line in SYMPTOMS.splitlines()]
    paths = cluster.decode(dask.bag.from_sequence(sequences, npartitions=2), hmm).compute()
    assert [path.states for path in paths] == [hmm.decode(each).states for each in sequences]

    column = pd.Series([*lines, None], index=range(10, 15), dtype="string[pyarrow]")
    words = cluster.cut(dask.dataframe.from_pandas(column, npartitions=2)).compute()
    pd.testing.assert_series_equal(words, Segmenter.load().cut_many(column))


@pytest.mark.parametrize("kind", ["segmenter", "tagger", "hmm"])
def test_counting_gives_the_same_file(kind, client):
    parts = [write(Path(f"part{n}"), line) for n, line in enumerate(TAGGED.splitlines())]
    run("train", kind, *parts, "--method", "counts", "-o", "here")
    run("train", kind, *parts, "--method", "counts", "-o", "there", *on(client))
    assert Path("there").read_bytes() == Path("here").read_bytes()


def test_counting_a_bag(client):
    bag = dask.bag.from_sequence(WORDS, npartitions=4).filter(lambda words: "他" in words)
    cluster.train_segmenter(client, bag, context=1).save("there")
    Segmenter.train(WORDS[1::2], method="counts", context=1).save("here")
    assert Path("there").read_bytes() == Path("here").read_bytes()


def test_baum_welch_from_the_command_line(client):
    rng = np.random.default_rng(0)
    rows = rng.normal(np.repeat([0, 5], 10), 0.5, (2, 20))
    parts = [write(Path(f"part{n}"), " ".join(map(str, row))) for n, row in enumerate(rows)]
    arguments = ["train", "hmm", *parts, "--states", 2, "--family", "gaussian", "--restarts", 2]
    run(*arguments, "-o", "here")
    run(*arguments, "-o", "there", *on(client))
    here, there = yinma.load("here"), yinma.load("there")
    assert there.emissions.means == pytest.approx(here.emissions.means)
    assert there.transitions == pytest.approx(here.transitions)


@pytest.mark.parametrize("family", [yinma.Gamma, yinma.Bernoulli, yinma.NegativeBinomial])
def test_a_zero_on_one_worker_and_repeated_rows_fit_as_on_one_machine(client, family):
    rng, states = np.random.default_rng(0), np.tile(np.repeat([0, 1], 50), (3, 25))
    truth = {"Gamma": [[1, 9], 1], "Bernoulli": [[0.1, 0.8]], "NegativeBinomial": [[1, 9], 3]}
    sequences = [family(*truth[family.__name__]).sample(path, rng) for path in states]
    sequences[2][7] = 0
    options = {"family": family, "restarts": 1, "max_iter": 4}
    bag = dask.bag.from_sequence(sequences, npartitions=3)
    there = cluster.fit_unsupervised(client, bag, 2, **options)
    assert there.history == pytest.approx(yinma.fit_unsupervised(sequences, 2, **options).history)


def test_a_model_reaches_each_worker_once_and_outlives_one(client, tmp_path):
    @dataclass
    class Echo(Job):
        def convert(self, block):
            if "last" in block.text:
                die_once(tmp_path / "killed")
            return block.text.encode()

        def __setstate__(self, state):
            with (tmp_path / "arrivals").open("a") as file:
                print(os.getpid(), file=file)

        def __getstate__(self):
            return True

    text = RAW * 30 + "last\n" + RAW * 30
    pieces = streaming.run_job(client, Echo(), write(Path("a"), text), "utf-8")
    assert b"".join(pieces).decode() == text
    assert Path("killed").exists()
    arrivals = Path("arrivals").read_text().split()
    assert len(arrivals) == len(set(arrivals)) >= 2


def test_baum_welch_outlives_a_worker(client, monkeypatch):
    client.wait_for_workers(2)
    start = HMM([0.5, 0.5], [[0.5, 0.5], [0.5, 0.5]], Gaussian([1, 2], [4, 4]))
    sequences = list(np.random.default_rng(0).normal(np.repeat([0, 5], 10), 0.5, (6, 20)))
    share, rounds = cluster.tasks.share, []

    def share_and_kill(client, model):
        rounds.append(model)
        if len(rounds) == 3:
            fullest, _ = max(client.has_what().items(), key=lambda each: len(each[1]))
            os.kill(client.run(os.getpid, workers=[fullest])[fullest], signal.SIGKILL)
        return share(client, model)

    monkeypatch.setattr(cluster.tasks, "share", share_and_kill)
    bag = dask.bag.from_sequence(sequences, npartitions=3)
    there = cluster.fit_unsupervised(client, bag, initial=start)
    here = yinma.fit_unsupervised(sequences, initial=start)
    assert len(rounds) > 3
    assert there.history == pytest.approx(here.history)
    assert there.model.emissions.means == pytest.approx(here.model.emissions.means)
