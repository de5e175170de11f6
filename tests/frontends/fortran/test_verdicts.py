"""Effects that the source only implies reach the verdicts."""

import json
from pathlib import Path


def test_implied_effects(cli):
    source = Path(__file__).with_name("implied_effects.f90")
    loops = json.loads(cli("loops", source, "--format", "json").out)["loops"]
    assert len(loops) == source.read_text().count("end do")
    for loop in loops:
        right = ("parallel",) if loop["routine"].startswith("yes_") else ("serial", "unknown")
        assert loop["verdict"] in right, loop["name"]
