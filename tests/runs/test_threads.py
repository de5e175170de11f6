"""The model of threads, against what each program's source says."""

import json
import random
import zipfile
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import naraview
from naraview.runs.stored import members_of, traces_in

FIXED = """\
      PROGRAM SHIFT
      INTEGER A(64), B(64)
C$OMP PARALLEL DO SCHEDULE(DYNAMIC) PRIVATE(I)                          SEQ00010
C$OMP& SHARED(A)
      DO 10 I = 1, 64
   10 A(I) = I
C$OMP PARALLELDO
      DO 20 I = 1, 63
   20 B(I) = A(I + 1)
      PRINT *, B(1)
      END
"""
WAVE = """\
program wave
  real(8) :: a(64, 64)
  a = 1
  do i = 1, 64
    do j = 2, 64
      a(j, i) = a(j - 1, i) + 1
    end do
  end do
  print *, a(64, 64)
end
"""


def test_a_stencil_on_80_threads_reads_only_its_neighbours_edges(observe):
    said, replay = observe("stencil.f90", "--threads", 80)
    assert said["traffic"] == ((np.eye(80, k=1) + np.eye(80, k=-1)) * 5 * 8).tolist()
    (trace,) = replay.runs
    reads = trace.messages[trace.messages["kind"] == 0]
    assert {(trace.sites[m["other"]].line, trace.sites[m["site"]].line) for m in reads} == {
        (8, 14),
        (18, 14),
    }
    for view in ("lattice", "timeline"):
        assert any("A model" in note for note in replay.figure(view=view).notes)


def test_schedules_race_and_small_chunks_share_cache_lines(observe, cli):
    schedules = "--schedule", "static", "--schedule", "dynamic, 4"
    static, replay = observe("triangle.c", "--threads", 8, *schedules)
    (dynamic,) = static["rivals"]
    # The last of 8 even blocks of a triangle holds 15/64 of it, where 8/64 would be fair.
    assert static["waiting"] == sorted(static["waiting"], reverse=True)
    assert static["makespan"] / dynamic["makespan"] == pytest.approx(15 / 8, rel=0.12)
    assert [np.sum(each["false_sharing"]) // 2 for each in (static, dynamic)] == [0, 32]
    assert [row[0] for row in static["traffic"]] == [0, *[32 * 8] * 7]
    assert static["critical_path"][0]["line"] == 8
    assert set(replay.runs[0].path["unit"]) == {0, 7}
    titles = [scene.title for scene in replay.figure().scenes]
    assert titles == ["schedule(static)", "schedule(dynamic,4)"]

    film = "--seconds", 1, "--fps", 2, "--size", "480x400", "--view", "timeline"
    assert cli("replay", "triangle.run", *film, "-o", "a.gif").status == 0
    tour = naraview.Tour({"file": "triangle.run", "view": "timeline", "part": [0, 0.5]}, fps=2)
    tour.step(play=[0, 0.5], seconds=1).step(scene={"view": "lattice"}, seconds=1).check()
    assert cli("replay", "triangle.run", "-o", "a.trace.json").status == 0
    events = json.loads(Path("a.trace.json").read_text())["traceEvents"]
    slices = sorted((e["tid"], e["ts"], e["dur"]) for e in events if e["ph"] == "X")
    assert all(a[0] != b[0] or a[1] + a[2] <= b[1] for a, b in pairwise(slices))
    assert sum(event["ph"] == "f" for event in events) == len(replay.runs[1].messages)

    members, outcomes = members_of(replay.runs), set()
    for chance in map(random.Random, range(150)):
        name = chance.choice(sorted(members))
        content = bytearray(members[name])
        content[chance.randrange(len(content))] = chance.choice([*b'019-"[,', 0, 127, 255])
        outcomes.add(False)
        with suppress(naraview.NaraViewError):
            damaged = naraview.Replay(*traces_in(members | {name: bytes(content)}, "a.run"))
            outcomes.add(all(damaged.figure(view=view) for view in ("lattice", "timeline")))
    assert outcomes == {True, False}


def test_a_schedule_is_put_on_fixed_form_directives(observe):
    Path("shift.f").write_text(FIXED)
    said, _ = observe("shift.f", "--threads", 4, "--schedule", "static,1")
    assert said["traffic"] == [[0, 0, 0, 60], [64, 0, 0, 0], [0, 64, 0, 0], [0, 0, 64, 0]]


def test_a_loop_races_before_and_after_a_step(observe):
    Path("wave.f90").write_text(WAVE)
    before, _ = observe("wave.f90", "--threads", 4, "--loop", "wave.f90:4", "--apply", "openmp")
    (after,) = before["rivals"]
    assert (before["variant"], after["variant"]) == ("before", "after openmp")
    assert "No parallel region ran" in before["remarks"]
    assert after["makespan"] < before["makespan"] * 0.7
    assert after["traffic"][0] == [0, *[16 * 8] * 3]
    assert Path("wave.f90").read_text() == WAVE


@pytest.mark.parametrize(
    "options",
    [
        ("--threads", 0),
        ("--threads", 2000),
        ("--schedule", "static"),
        ("--threads", 2, "--schedule", "fast"),
        ("--threads", 2, "--apply", "openmp"),
    ],
    ids=str,
)
def test_wrong_calls(cli, tmp_path, options):
    program = Path(__file__).parent / "programs" / "triangle.c"
    assert cli("observe", program, "-o", tmp_path / "a.run", *options).status == 2


def test_a_file_without_a_parallel_run_says_so(cli, tmp_path):
    zipfile.ZipFile(tmp_path / "a.run", "w").close()
    outcome = cli("replay", tmp_path / "a.run", "-o", tmp_path / "a.png")
    assert (outcome.status, "is damaged" in outcome.err) == (1, True)
    with pytest.raises(naraview.NaraViewError, match="give --threads"):
        traces_in({}, "a.run")


def test_a_thread_that_spins_on_a_flag_waits_until_it_is_set(observe):
    Path("relay.c").write_text("""#include <omp.h>
double a[1000];
int turn;
int main(void) {
#pragma omp parallel
  {
    for (int seen = -1; seen != omp_get_thread_num();)
#pragma omp atomic read
      seen = turn;
    for (int i = 0; i < 1000; i++) a[i] += i;
#pragma omp atomic write
    turn = omp_get_thread_num() + 1;
  }
}
""")
    said, replay = observe("relay.c", "--threads", 4)
    assert said["traffic"] == (np.eye(4, k=1) * 8000).tolist()
    assert said["waiting"] == pytest.approx([said["makespan"] * 0.75] * 4, rel=0.02)
    assert list(dict.fromkeys(replay.runs[0].path["unit"].tolist()))[:4] == [0, 1, 2, 3]
