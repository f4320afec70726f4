"""Whole fits with their standard errors, beside statsmodels and R's depmixS4."""

import shutil
import subprocess
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measure import VERSUS, figure, race, table, versus
from benchmarks.published import Case, elk_cases, regime_cases, response_cases, series

DEPMIX = Path(__file__).with_name("depmix.R")


def _require_optimum(who: str, case: Case, log_likelihood: float) -> None:
    if not abs(log_likelihood - case.log_likelihood) < 0.01:
        raise AssertionError(f"{who} reached {log_likelihood}, not {case.log_likelihood}")


def _with_errors(case: Case) -> Callable[[], object]:
    _require_optimum("yinma", case, case.fit().log_likelihood)
    return lambda: case.fit().standard_errors()


def _statsmodels_fits(data: Path) -> list[Callable[[], Any]]:
    from statsmodels.tsa.api import MarkovAutoregression, MarkovRegression

    tables = series(data)
    rate, gnp = tables["fedfunds"].fedfunds.to_numpy(), tables["hamilton_gnp"].rgnp.to_numpy()
    output, leading = tables["filardo"][["dlip", "leading"]].to_numpy().T
    terms = np.column_stack([np.ones(len(leading)), leading])
    return [
        lambda: MarkovRegression(rate, 2).fit(),
        lambda: MarkovRegression(rate[1:], 2, exog=rate[:-1]).fit(),
        lambda: MarkovAutoregression(gnp, 2, 4, switching_ar=False).fit(),
        # Its default stops at -592.0, and fewer random starts often miss the optimum too.
        lambda: MarkovAutoregression(output, 2, 4, switching_ar=False, exog_tvtp=terms).fit(
            search_reps=20, rng=0
        ),
    ]


def regimes(data: Path) -> str:
    rows = []
    fits = _statsmodels_fits(data)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="statsmodels")
        for (name, case), theirs in zip(regime_cases(data).items(), fits, strict=True):
            _require_optimum("statsmodels", case, theirs().llf)
            calls = {"yinma": _with_errors(case), "statsmodels": lambda fit=theirs: fit().bse}
            rows.append(versus(name, race(calls, seconds=2), 1e3, "ms"))
    return table(VERSUS, rows)


def _depmix_times(data: Path, number: int, case: Case) -> list[float] | None:
    """The seconds for the fit alone and with its errors, or None without R and depmixS4."""
    rscript = shutil.which("Rscript")
    check = [str(rscript), "-e", "library(depmixS4)"]
    if not rscript or subprocess.run(check, capture_output=True).returncode:
        return None
    command = [rscript, str(DEPMIX), str(data / "series/speed.csv"), str(number)]
    log_likelihood, *seconds = map(float, subprocess.check_output(command, text=True).split())
    _require_optimum("depmixS4", case, log_likelihood)
    return seconds


def response_times(data: Path) -> str:
    rows, responses = [], response_cases(data)
    for number, (name, case) in enumerate((responses | elk_cases(data)).items(), 1):
        ours = race({"alone": case.fit, "with errors": _with_errors(case)}, seconds=1).values()
        theirs = _depmix_times(data, number, case) if name in responses else None
        cells = [f"{figure(seconds * 1e3)} ms" for seconds in ours]
        for place, (own, peer) in enumerate(zip(ours, theirs or (), strict=False)):
            cells[place] += f" / {figure(peer * 1e3)} ms **{peer / own:.1f}x**"
        rows.append([name, *cells])
    return table(["yinma / depmixS4", "The fit", "With its errors"], rows)
