"""`.ci/run oldest` runs the whole command, and checks that no test then compiles anything."""

import os
import subprocess

import pytest

from tests.command import invoke, refusal
from yinma.native import compat
from yinma.native.levels import features_of


@pytest.fixture
def jobs(monkeypatch, tmp_path):
    """The jobs that were started, each with the features that it was given."""
    started = []

    def run(command, env, **_):
        started.append((command[-1], env["NUMBA_CPU_FEATURES"]))
        return subprocess.CompletedProcess(command, 0)

    monkeypatch.setattr(subprocess, "run", run)
    monkeypatch.setattr(compat, "LEVEL", "x86-64-v3")
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    return started


def test_a_part_is_compiled_for_each_level(jobs, tmp_path):
    result = invoke(["compile", "text", "--level=x86-64", "--level=x86-64-v3", "--threads=1"], None)
    levels = features_of("x86-64"), features_of("x86-64-v3")
    assert jobs == [(job, level) for level in levels for job in ("segmenters", "taggers")]
    assert str(tmp_path) in result.stdout


def test_a_level_above_the_machine_is_refused(jobs):
    assert "cannot run or compile x86-64-v4" in refusal("compile", "--level=x86-64-v4")
    assert not jobs


def test_no_folder_to_write_to_is_an_error(jobs, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", os.devnull)
    assert "cannot be written" in refusal("compile")


def test_a_job_that_is_killed_is_reported(jobs, monkeypatch):
    killed = subprocess.CompletedProcess([], -9, "", "")
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: killed)
    assert "compiling 'models' failed: status -9" in refusal("compile", "hmm")
