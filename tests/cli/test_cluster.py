import json
import shutil
import sys
from pathlib import Path

import pytest
from distributed import LocalCluster

import naraview
from naraview.analysis import survey
from naraview.cli import cluster

LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
}


@pytest.fixture(scope="module")
def scheduler():
    """One worker process with two threads, started in another folder than the commands'."""
    with LocalCluster(n_workers=1, threads_per_worker=2, **LOOPBACK) as local:
        yield local


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(survey, "ROUTINES_A_TASK", 1)
    for name in ("gauss.f", "stencil.f90", "wavefront.f90"):
        shutil.copy(naraview.example(name), tmp_path)


def test_processes_and_a_cluster_give_the_verdicts_of_one_process(cli, scheduler):
    line = "loops", ".", "--format", "json", "--no-cache"
    alone = cli(*line, "-j", 1)
    assert cli(*line, "-j", 2) == alone
    remote = cli(*line, "--scheduler", scheduler.scheduler_address)
    assert (remote.status, remote.out) == (0, alone.out)
    assert any("_on_a_cluster" in name for name in scheduler.scheduler.task_prefixes)


def test_a_worker_does_not_answer_from_an_earlier_text(cli, scheduler):
    verdicts = []
    for subscript in ("i", "i-1"):
        Path("a.f90").write_text(
            f"subroutine s(a)\nreal a(9)\ndo i = 2, 9\na(i) = a({subscript}) + 1\nend do\nend\n"
        )
        out = cli("loops", "a.f90", "--format=json", "--scheduler", scheduler.scheduler_address).out
        verdicts.append(json.loads(out)["loops"][0]["verdict"])
    assert verdicts == ["parallel", "serial"]


def test_a_scheduler_without_workers_and_one_that_has_gone(cli, monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE_SECONDS", 2)
    with LocalCluster(n_workers=0, **LOOPBACK) as local:
        line = "loops", ".", "--scheduler", local.scheduler_address
        assert "has no workers" in cli(*line).err
    assert "cannot reach" in cli(*line).err


def test_without_the_extra_the_message_names_it(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    outcome = cli("loops", ".", "--scheduler", "unused")
    assert outcome.status == 2
    assert "`dask` extra" in outcome.err
