"""Calls that have no peer: their time and memory at a usual size, and at ten times that."""

import sys
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

import yinma
from benchmarks import corpora
from benchmarks.measure import cores, each, figure, race, scratch_folder, table
from yinma.text.corpora import read_segmented

#: Gives the call to time, for a size.
Job = Callable[[int], Callable[[], object]]

START, MOVES = np.full(3, 1 / 3), 0.9 * np.eye(3) + 0.1 / 3
LEVELS = np.array([1.0, 4, 9])
SHARES = np.random.default_rng(0).dirichlet(np.ones(6), 3)


def _cost(call: Callable[[], object], is_traced: bool = True) -> str:
    seconds = race({"": call}, seconds=0.5)[""]
    if not is_traced:
        return f"{figure(seconds * 1e3)} ms"
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{figure(seconds * 1e3)} ms, {figure(max(peak / 1e6, 0.01))} MB"


def _table(jobs: Iterator[tuple[str, int, str, Job]], is_traced: bool = True) -> str:
    rows = []
    warnings.simplefilter("ignore")
    for label, size, unit, job in jobs:
        costs = [_cost(job(size * times), is_traced) for times in (1, 10)]
        rows.append([label, f"{size:,} {unit}", *costs])
        print(*rows[-1], sep=" | ", file=sys.stderr)
    return table(["", "Size", "Cost", "At ten times the size"], rows)


def _fit(truth: yinma.HMM, n_steps: int, **options: object) -> Callable[[], object]:
    x = np.random.default_rng(0).normal(size=(n_steps, 1)) if truth.covariates else None
    data = truth.sample(n_steps, covariates=x, seed=0)[0]
    data = data if x is None else pd.DataFrame({"y": data, "x": x[:, 0]})
    return lambda: yinma.fit_unsupervised([data], truth.n_states, **options)


def _fits() -> Iterator[tuple[str, int, str, Job]]:
    tilted = np.array([[1, 0.5, 0], [0.5, 1, 0], [0, 0, 1]])
    for emissions in (
        yinma.Categorical(SHARES),
        yinma.Gaussian(LEVELS, 1),
        yinma.GaussianMixture(np.full((3, 2), 0.5), 2 * LEVELS[:, None] + [0, 3], 0.5),
        yinma.StudentT(LEVELS, 1, 4),
        yinma.Gamma(LEVELS, LEVELS / 3),
        yinma.LogNormal(np.log(LEVELS), 0.3),
        yinma.VonMises([-2, 0, 2], 4),
        yinma.Bernoulli(SHARES**0.5),
        yinma.Poisson(2 * LEVELS),
        yinma.NegativeBinomial(3 * LEVELS, 10),
        yinma.Multinomial(SHARES, n_trials=5),
    ):
        kind, truth = type(emissions), yinma.HMM(START, MOVES, emissions)
        yield f"`{kind.__name__}`", 2000, "steps", partial(_fit, truth, family=kind)
    plain, gaussian = yinma.Gaussian(LEVELS, 1), yinma.Gaussian
    for label, truth, options in [
        (
            "`Gaussian`, with full covariances of 3 columns",
            yinma.HMM(START, MOVES, gaussian(SHARES[:, :3] * 8, covariances=tilted)),
            {"family": gaussian.family(structure="full")},
        ),
        (
            "`Independent` Gaussian and Poisson columns",
            yinma.HMM(START, MOVES, yinma.Independent([plain, yinma.Poisson(LEVELS)])),
            {"family": [gaussian, yinma.Poisson]},
        ),
        (
            "`Regression` on one lag",
            yinma.HMM(START, MOVES, plain),
            {"family": yinma.Regression.family(lags=1)},
        ),
        (
            "`Gaussian`, with logistic transitions",
            yinma.HMM(
                START,
                yinma.Logistic(np.log(MOVES), (1 - np.eye(3))[..., None], covariates=["x"]),
                plain,
                columns=["y"],
            ),
            {"family": {"y": gaussian}, "transitions": yinma.Logistic.on(["x"])},
        ),
        (
            "`Gaussian`, with negative binomial durations",
            yinma.HMM(START, (1 - np.eye(3)) / 2, plain, durations=yinma.Poisson(LEVELS + 5)),
            {"family": gaussian, "durations": yinma.NegativeBinomial},
        ),
    ]:
        yield label, 2000, "steps", partial(_fit, truth, **options)


def families(_: Path) -> str:
    return _table(_fits())


def _hmm_jobs(folder: Path) -> Iterator[tuple[str, int, str, Job]]:
    from yinma.sklearn import HMMClassifier

    hmm = yinma.HMM(START, MOVES, yinma.Gaussian(LEVELS, 1))
    picture = folder / "picture.svg"

    def series(n_steps: int) -> np.ndarray:
        return hmm.sample(n_steps, seed=0)[0]

    def by_key(data: np.ndarray) -> object:
        rows = pd.DataFrame({"key": np.arange(len(data)) // 50, "y": data})
        return hmm.decode_many(rows, by="key")

    for label, call in {
        "One update, then `summary`": lambda data: yinma.fit_unsupervised(
            [data], initial=hmm, max_iter=1
        ).summary(),
        "`one_step_ahead`, then two quantiles": lambda data: hmm.one_step_ahead(data).quantile(
            [0.05, 0.95]
        ),
        "`residuals`": hmm.residuals,
        "`sample_paths`, 100": lambda data: hmm.sample_paths(data, 100),
        "`decode_many`, a pandas table with `by`": by_key,
        "`HMMClassifier`, fit and predict": lambda data: (
            HMMClassifier(3)
            .fit(rows := data.reshape(-1, 50), np.arange(len(rows)) % 2)
            .predict(rows)
        ),
        "`plot`, as SVG": lambda data: hmm.plot(data).save(picture),
        "`plot_densities`": lambda data: hmm.plot_densities(data).save(picture),
        "`plot_residuals`": lambda data: hmm.plot_residuals(data).save(picture),
    }.items():
        yield label, 10_000, "steps", lambda n, call=call: partial(call, series(n))

    def batch(call: Callable[..., object], n_sequences: int) -> Callable[[], object]:
        scores = np.random.default_rng(0).normal(size=(n_sequences, 50, 9))
        return lambda: call(scores, scores[0, :9])

    for call in (yinma.viterbi_many, yinma.forward_backward_many):
        yield f"`{call.__name__}`, 9 states", 256, "sequences of 50", partial(batch, call)

    def saving(name: str, n_symbols: int) -> Callable[[], object]:
        shares = np.random.default_rng(0).dirichlet(np.ones(n_symbols), 3)
        model = yinma.HMM(START, MOVES, shares, symbols=[f"w{n}" for n in range(n_symbols)])
        return lambda: (model.save(folder / name), yinma.load(folder / name))

    for name in ("model.yinma", "model.json"):
        yield f"`save` and `load`, `{name}`", 10_000, "symbols", partial(saving, name)


def _text_jobs(data: Path) -> Iterator[tuple[str, int, str, Job]]:
    lines, segmenter, tagger = (
        corpora.more_chinese_lines(data),
        yinma.Segmenter.load(),
        yinma.Tagger.load("zh"),
    )
    for name, call in (("cut_many", segmenter.cut_many), ("tag_many", tagger.tag_many)):
        for library in (pd, pl):
            label = f"`{name}`, a {library.__name__.replace('po', 'Po')} column"
            yield (
                label,
                1500,
                "paragraphs",
                lambda n, call=call, library=library: partial(call, library.Series(lines[:n])),
            )
    for name, model in (("Segmenter", segmenter), ("Tagger", tagger)):
        yield (
            f"`{name}.confidence`",
            300,
            "paragraphs",
            lambda n, model=model: each(model.confidence, lines[:n]),
        )
    yield "`IDF.count`", 1500, "paragraphs", lambda n: partial(yinma.IDF.count, lines[:n])
    corrected = read_segmented(data / "research/pku/train.txt.gz")
    yield (
        "`Segmenter.train(initial=zh)`",
        300,
        "paragraphs",
        lambda n: partial(yinma.Segmenter.train, corrected[:n], initial=segmenter),
    )
    english, tagged = yinma.Tagger.load("en"), corpora.treebank(data, "train")
    yield (
        "`Tagger.train(initial=en)`",
        300,
        "sentences",
        lambda n: partial(yinma.Tagger.train, tagged[:n], initial=english),
    )


def other_jobs(data: Path) -> str:
    with scratch_folder() as folder:
        return _table(iter([*_hmm_jobs(folder), *_text_jobs(data)]))


def cluster(data: Path) -> str:
    import dask.bag
    from distributed import Client, LocalCluster

    import yinma.cluster

    text = ("\n".join(corpora.more_chinese_lines(data)) + "\n").encode()
    hmm = yinma.HMM(START, MOVES, yinma.Gaussian(LEVELS, 1))
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with (
        cores(2),
        scratch_folder() as folder,
        LocalCluster(**options) as workers,
        Client(workers) as client,
    ):

        def files(
            call: Callable[..., object], megabytes: int, **model: object
        ) -> Callable[[], object]:
            (folder / "in.txt").write_bytes(text * round(megabytes * 1e6 / len(text)))
            return partial(call, client, [folder / "in.txt"], folder / "out.txt", **model)

        def fit(n_steps: int) -> Callable[[], object]:
            seqs = dask.bag.from_sequence(
                list(hmm.sample(n_steps, seed=0)[0].reshape(20, -1)), npartitions=2
            )
            return partial(yinma.cluster.fit_unsupervised, client, seqs, 3, family=yinma.Gaussian)

        jobs = [
            ("`cut_files`", 33, "MB", partial(files, yinma.cluster.cut_files)),
            (
                "`tag_files`",
                33,
                "MB",
                partial(files, yinma.cluster.tag_files, tagger=yinma.Tagger.load("zh")),
            ),
            ("`fit_unsupervised`, from scratch", 500_000, "steps", fit),
        ]
        return _table(iter(jobs), is_traced=False)
