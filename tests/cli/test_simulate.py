import csv
import json
import typing

import pytest
from PIL import Image

from naraview.cli.fleng_options import Strategy
from naraview.data import example
from naraview.simulator.strategies import STRATEGIES

FIB = example("fleng/fib.fleng"), "--goal", "main(10,R)"


def test_the_choices_are_the_strategies():
    assert set(typing.get_args(Strategy)) == set(STRATEGIES)


def test_json(cli):
    result = cli("simulate", *FIB, "--format", "json", "--units", 4, "--blocking-allocation=false")
    run = json.loads(result.out)
    assert (result.status, run["status"], run["bindings"]) == (0, "done", {"R": "55"})
    assert run.keys() >= {"output", "goals", "makespan", "local_references", "remote_references"}
    assert run.keys() >= {"remote_operations", "transfers", "suspensions", "host_seconds"}
    assert run["machine"].items() >= {("units", 4), ("contexts", 4), ("latency", 10)}
    assert (run["strategy"], run["machine"]["blocking_allocation"]) == ("stream", False)
    assert len(run["per_unit"]) == 4


def test_tables(cli):
    lines = cli("simulate", *FIB, "--by", "clause", "--by", "unit", "--units", 2).out.splitlines()
    assert lines[0] == "R = 55"
    assert sum("fib.fleng:4 fib" in line for line in lines) == 3
    assert [line.split()[0] for line in lines[-2:]] == ["0", "1"]


def test_what_partition_prints_runs_as_annotated(cli, tmp_path):
    (path := tmp_path / "placed.fleng").write_text(
        cli("partition", FIB[0], "--strategy", "paper", "--modes").out
    )
    again = json.loads(cli("simulate", path, *FIB[1:], "--format", "json").out)
    direct = json.loads(cli("simulate", *FIB, "--strategy", "paper", "--format", "json").out)
    assert (again["strategy"], again["per_unit"]) == ("annotated", direct["per_unit"])


def test_a_comparison(cli):
    result = cli("simulate", example("fleng/two_branches.fleng"), "--goal", "top(R)", "--compare")
    heading, *rows = result.out.splitlines()[1:]
    assert {"locality", "operations", "makespan", "speed-up"} <= set(heading.split())
    assert [row.split()[0] for row in rows] == ["naive", "naive-local", "paper", "stream", "tuned"]


def test_a_sweep_gives_csv_and_a_plot(cli, tmp_path):
    table, plot = tmp_path / "s.csv", tmp_path / "new" / "s.png"
    sweep = "--sweep", "units=1,8", "--sweep", "seed=0:1", "-j", 2
    result = cli("simulate", *FIB, *sweep, "-o", table, "-o", plot, "--format", "csv")
    assert result.out == table.read_text()
    rows = list(csv.DictReader(result.out.splitlines()))
    assert [(row["units"], row["seed"]) for row in rows] == [*zip("1188", "0101", strict=True)]
    assert float(rows[2]["speed_up"]) == int(rows[0]["makespan"]) / int(rows[2]["makespan"])
    assert Image.open(plot).size == (1300, 910)


@pytest.mark.parametrize(
    ("text", "status"), [("main :- p(_). p(a).", "deadlock"), ("main :- q.", "failed")]
)
def test_a_faulty_run_exits_with_1(cli, tmp_path, text, status):
    (path := tmp_path / "p.fleng").write_text(text)
    result = cli("simulate", path, "--format", "json")
    assert (result.status, json.loads(result.out)["status"]) == (1, status)
    assert f"{path}:1" in result.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((FIB[0],), "does not define main/0; give a goal with --goal, for one of main/2"),
        ((FIB[0], "--goal", "main(1"), "cannot read the goal"),
        ((*FIB, "--units", 0), "units must be a whole number from 1"),
        ((*FIB, "--sweep", "units"), "cannot read --sweep"),
        ((*FIB, "--sweep", "speed=1,2"), "cannot sweep over 'speed'"),
        ((*FIB, "--sweep", "seed=0:99999999999"), "a sweep must have from 1 to"),
        ((*FIB, "--compare", "-o", "x.doc"), "cannot tell what to write"),
    ],
)
def test_a_wrong_call_exits_with_2(cli, arguments, message):
    result = cli("simulate", *arguments)
    assert (result.status, message in result.err) == (2, True)


def test_a_source_is_never_overwritten(cli, tmp_path):
    (path := tmp_path / "p.fleng").write_text("main. % mine")
    assert cli("partition", path, "-o", path).status == 2
    assert cli("simulate", path, "--record", path).status == 2
    assert path.read_text() == "main. % mine"


def test_a_programs_output_cannot_drive_the_terminal(cli, tmp_path):
    (path := tmp_path / "p.kl1").write_text('main :- io:outstream([putc(27), fwrite("[red]")]).')
    assert cli("simulate", path).out.startswith("\N{REPLACEMENT CHARACTER}[red]\n")


def test_a_sweep_on_a_dask_cluster(cli):
    from distributed import LocalCluster

    sweep = *FIB, "--sweep", "units=2,4", "--format", "csv"
    options = {"processes": False, "protocol": "tcp://", "host": "127.0.0.1"}
    with LocalCluster(n_workers=1, dashboard_address=None, **options) as cluster:
        remote = cli("simulate", *sweep, "--scheduler", cluster.scheduler_address)
        assert any("_measure" in name for name in cluster.scheduler.task_prefixes)
    assert (remote.status, remote.out) == (0, cli("simulate", *sweep).out)
