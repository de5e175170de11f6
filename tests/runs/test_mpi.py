"""Real MPI runs on this machine, against what their sources say."""

from pathlib import Path

import numpy as np
import otf2
import pytest

import naraview
from naraview.runs.model import WAITING
from naraview.transforms.observe.parallel import ranks

RUN = "--run", "mpirun -n 4 ./program"
RING = [[0, 348, 0, 0], [0, 0, 696, 1200], [0, 0, 0, 1044], [1392, 0, 0, 0]]


def lines_of(trace):
    """The line that sent each message and the line that received it."""
    return {(trace.sites[m["site"]].line, trace.sites[m["other"]].line) for m in trace.messages}


def test_each_way_of_sending_in_c(observe):
    said, replay = observe("ring.c", *RUN)
    assert (said["version"], said["units"], said["traffic"]) == (1, 4, RING)
    collectives = {(c["name"], c["line"], c["calls"], c["bytes"]) for c in said["collectives"]}
    assert collectives == {
        ("MPI_Comm_split", 25, 4, 0),
        ("MPI_Allreduce", 30, 4, 160),
        ("MPI_Bcast", 31, 4, 44),
    }
    assert lines_of(replay.runs[0]) == {(14, 14), (16, 17), (21, 22), (28, 29)}
    assert replay.players[0].traffic((0, replay.makespan), []).tolist() == RING
    only = replay.figure(view="timeline", clauses=replay.clauses_at(29)).layers["messages"]
    assert (only["from"].tolist(), only["to"].tolist(), only["bytes"].tolist()) == (
        [1],
        [3],
        [1200],
    )


def test_fortran_and_the_rank_that_all_wait_for(observe):
    said, replay = observe("halo.f90", *RUN)
    above, below = np.eye(4, k=1) * 2400, np.eye(4, k=-1) * 1200
    assert said["traffic"] == (above + below + np.eye(4, k=3) * 24).tolist()
    trace = replay.runs[0]
    assert lines_of(trace) == {(19, 21), (20, 21), (32, 33)}
    assert (trace.path["start"][1:] == trace.path["end"][:-1]).all()
    assert trace.path["end"][-1] == trace.makespan
    slow = trace.spans[trace.spans["site"] == trace.sites_at(13)[0]]
    assert set(slow["unit"]) == {2}
    on_path = {each["line"]: each["time"] for each in said["critical_path"] if "/" in each["name"]}
    assert on_path[13] > 0.6 * (slow["end"] - slow["start"]).sum()


def test_a_full_log_keeps_the_start_and_whole_totals(observe, monkeypatch):
    monkeypatch.setattr(ranks, "MOST_RECORDS", 4 * 14)
    said, replay = observe("ring.c", *RUN)
    assert (said["traffic"], "Only the first" in said["remarks"][0]) == (RING, True)
    assert 0 < len(replay.runs[0].messages) < 21


def test_a_deadlock_shows_where_each_rank_hangs(observe):
    Path("hang.c").write_text(
        "#include <mpi.h>\nint main(int n, char **words) {\nMPI_Init(&n, &words);\n"
        "MPI_Recv(&n, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);\n}\n"
    )
    said, replay = observe("hang.c", "--run", "timeout 3 mpirun -n 2 ./program")
    states, sites = replay.players[0].seeker.states(replay.makespan - 1)
    assert states.tolist() == [WAITING] * 2
    assert {str(replay.runs[0].sites[site]) for site in sites} == {"MPI_Recv (hang.c:4)"}
    assert "only part of a run" in said["notes"][0]


def write_otf2(folder):
    """Rank 1 works for 7 ms and then sends, while rank 0 waits."""
    with otf2.writer.open(str(folder), timer_resolution=1000) as archive:
        new = archive.definitions
        node = new.system_tree_node("node")
        groups = [new.location_group(f"rank {n}", system_tree_parent=node) for n in range(2)]
        places = [new.location("thread", group=group) for group in groups]
        writers = list(map(archive.event_writer_from_location, places))
        mpi = {"paradigm": otf2.Paradigm.MPI}
        new.group("all", group_type=otf2.GroupType.COMM_LOCATIONS, members=places, **mpi)
        members = new.group("world", group_type=otf2.GroupType.COMM_GROUP, members=[0, 1], **mpi)
        world, solve = (
            new.comm("world", members),
            new.region("solve", source_file="a.c", begin_line_number=5),
        )
        start, send, receive = map(new.region, ("MPI_Init", "MPI_Send", "MPI_Recv"))
        for writer in writers:
            writer.enter(100, solve)
            writer.enter(100, start)
            writer.leave(101, start)
        writers[0].enter(102, receive)
        writers[0].mpi_recv(110, 1, world, 0, 4000)
        writers[0].leave(110, receive)
        writers[1].enter(108, send)
        writers[1].mpi_send(108, 0, world, 0, 4000)
        writers[1].leave(109, send)
    return folder / "traces.otf2"


def test_a_trace_in_otf2(cli, tmp_path):
    (trace,) = naraview.Replay(anchor := write_otf2(tmp_path / "job")).runs
    assert (trace.traffic.tolist(), trace.makespan) == ([[0, 0], [4000, 0]], 9_000_000)
    times = {str(trace.sites[site]): time for site, time in trace.time_by_site(trace.path)}
    assert times == {"solve (a.c:5)": 7_000_000, "MPI_Recv in solve (a.c:5)": 2_000_000}
    options = "--view", "timeline", "--window", "1ms:0.009", "-o", tmp_path / "a.json"
    assert cli("replay", anchor, *options).status == 0
    assert "2 ms" in naraview.load_scene(tmp_path / "a.json").layers["times"]["text"]
    anchor.with_suffix(".def").unlink()
    with pytest.raises(naraview.NaraViewError, match="as OTF2"):
        naraview.Replay(anchor)
