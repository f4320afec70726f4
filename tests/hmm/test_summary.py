import runpy
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from rich.cells import cell_len

from tests.hmm.models import (
    EISNER,
    EMISSIONS,
    FAMILIES,
    FEVER,
    START,
    STICKY,
    SYMPTOMS,
    model_of,
    random_chain,
)
from yinma import HMM, Gaussian, Independent, Poisson, Trellis, YinmaError, lattice

ROOT = Path(__file__).parents[2]


def texts_in(picture):
    root = ElementTree.fromstring(picture._repr_svg_())
    assert {node.tag.split("}")[1] for node in root.iter()} <= {
        "svg",
        "title",
        "rect",
        "path",
        "text",
    }
    assert not any("nan" in node.get("d", "") or "inf" in node.get("d", "") for node in root.iter())
    return [node.text for node in root.iter() if node.tag.endswith("text")]


def test_the_table():
    assert str(FEVER.explain(SYMPTOMS)).splitlines() == [
        "          0: normal   1: cold            2: dizzy",
        "healthy  *0.3        *0.084 <- healthy   0.00588 <- healthy",
        "fever     0.04        0.027 <- healthy  *0.01512 <- healthy",
        "",
        "* marks the best path, and <- the state that a cell came from.",
        "Best path: healthy healthy fever (probability 0.01512)",
    ]
    assert "with its ending" in str(EISNER.explain([1, 2]))
    assert "empty" in str(FEVER.explain([])) and "empty" in texts_in(FEVER.explain([]))[0]


def test_chinese_names_line_up():
    hmm = HMM(START, STICKY, EMISSIONS, states=["健康状态", "ill"], symbols=["正常", "冷", "x"])
    head, first, second = hmm.explain(["正常", "冷"]).table(width=80).splitlines()[:3]
    columns = [
        cell_len(line[: line.rindex(mark)])
        for line, mark in [(head, "1:"), (first, "0."), (second, "0.")]
    ]
    assert len(set(columns)) == 1


def test_raw_scores_are_shown_as_they_are():
    chain = lattice.Chain.dense(np.zeros(2), np.zeros((2, 2)))
    cells = lattice.viterbi_table(chain, lattice.Computed.of(np.array([[1234.0, -np.inf]])))
    table = str(Trellis(cells, "BE", "字", probabilities=False))
    assert "*1234" in table and "-inf" in table and "score 1234" in table


def test_long_and_large_stay_readable():
    rng = np.random.default_rng(0)
    hmm = HMM(*random_chain(rng, 300), rng.dirichlet(np.ones(30), 300))
    obs = hmm.sample(2000, seed=0)[0]
    trellis = hmm.explain(obs)
    table = trellis.table(width=100)
    assert len(table.splitlines()) < 150
    assert max(map(len, table.splitlines())) <= 120
    assert "16 of 2,000 steps" in table and "of 300 states" in table
    assert f"e{int(trellis.path.log_prob // np.log(10))})" in table
    assert " 1001: " in trellis.table(steps=range(1000, 1002))
    for picture in (trellis.picture(), hmm.diagram(), hmm.plot(obs)):
        assert len(picture.svg()) < 600_000 and picture.width < 1500
        assert texts_in(picture)


def test_names_stay_text():
    states, symbols = ["<script>&\x1b[2J", "]]>\ud800\n"], ['"/>', "$x$", " "]
    hmm = HMM(START, STICKY, EMISSIONS, states=states, symbols=symbols)
    for picture in (hmm.explain(symbols), hmm.diagram(), hmm.plot(symbols)):
        assert {r"<script>&\x1b[2J", r"]]>\ud800\n", '"/>', "' '"} <= set(texts_in(picture))
    assert (str(hmm.explain(symbols)) + hmm.describe()).replace("\n", "").isprintable()


def test_the_diagram_has_every_probability():
    assert {"0.7", "0.3", "0.4", "0.6", "start 0.6", "dizzy", "0.1"} <= set(
        texts_in(FEVER.diagram())
    )
    nearly = HMM(START, [[0.99999, 0.00001], [0, 1]], EMISSIONS)
    assert {"0.99999", "1e-05"} <= set(texts_in(nearly.diagram()))


@pytest.mark.parametrize("name", FAMILIES)
def test_every_family_can_be_drawn(name):
    hmm = model_of(name)
    obs = [*hmm.sample(8, seed=0)[0], None]
    assert "?" in texts_in(hmm.explain(obs))
    assert "start 0.6" in texts_in(hmm.diagram())
    for steps in (obs, obs[:1], obs[-1:]):
        assert "state probabilities" in texts_in(hmm.plot(steps))


def test_every_column_is_described_by_name():
    columns = {f"sensor {n}": Gaussian([n, 9], [n + 0.25, 2]) for n in range(9)}
    hmm = HMM(START, STICKY, Independent(columns | {"faults": Poisson([1, 3])}))
    text = hmm.describe()
    assert all(f"sensor {n}: variances {n + 0.25}" in text for n in range(9))
    assert "faults: rates 3" in text and max(map(len, text.splitlines())) <= 100
    drawn = " ".join(texts_in(hmm.diagram()))
    assert "sensor 0: variances" in drawn and ("faults" in drawn or "more" in drawn)
    wide = HMM(START, STICKY, Independent([Poisson([1, 2])] * 500))
    assert "more parameters are not shown" in wide.describe()


def test_a_series_lends_its_name_and_dates():
    series = pd.Series(np.arange(30.0), pd.date_range("2020-01-01", periods=30), name="price")
    assert {"price, on the decoded state", "2020-01-11"} <= set(
        texts_in(model_of("scalar").plot(series))
    )


@pytest.mark.parametrize(
    ("suffix", "opening"), [("svg", b"<svg"), ("png", b"\x89PNG"), ("PDF", b"%PDF")]
)
def test_formats(suffix, opening, tmp_path):
    FEVER.explain(SYMPTOMS).save(tmp_path / f"x.{suffix}")
    assert (tmp_path / f"x.{suffix}").read_bytes().startswith(opening)


def test_only_svg_works_without_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    FEVER.diagram().save(tmp_path / "x.svg")
    with pytest.raises(YinmaError, match=r"yinma\[plot\]"):
        FEVER.diagram().save(tmp_path / "x.png")
    with pytest.raises(YinmaError, match=r"ends in \.svg"):
        FEVER.diagram().save(tmp_path / "x.jpg")
    assert [path.name for path in tmp_path.iterdir()] == ["x.svg"]


def test_the_trellis_loads_no_model_and_no_plotting_library():
    code = "import sys, yinma.display.trellis; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "yinma.display.trellis" in loaded
    assert not loaded & {"yinma.hmm", "matplotlib", "pandas", "rich"}


@pytest.mark.parametrize(
    ("script", "output"), [("fever", "0.01512"), ("boxes", "0.130218"), ("regimes", "right: 9")]
)
def test_examples_run(script, output, capsys):
    runpy.run_path(str(ROOT / "examples" / f"{script}.py"))
    assert output in capsys.readouterr().out


def test_the_manuals_pictures_are_current(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["pictures.py", str(tmp_path)])
    runpy.run_path(str(ROOT / "examples" / "pictures.py"))
    for name in ("trellis.svg", "diagram.svg"):
        assert (tmp_path / name).read_text() == (ROOT / "docs" / "images" / name).read_text()
