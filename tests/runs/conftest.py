import json
import shutil
from pathlib import Path

import pytest

import naraview


@pytest.fixture
def observe(cli, tmp_path, monkeypatch):
    """Observes one of the programs here, and stores NAME.run in the current folder."""
    monkeypatch.chdir(tmp_path)

    def call(name, *options):
        if not Path(name).exists():
            shutil.copy(Path(__file__).parent / "programs" / name, name)
        stored = Path(name).with_suffix(".run")
        outcome = cli(
            "observe", name, "-o", stored, "--watch", "none", "--format", "json", *options
        )
        assert outcome.status == 0, outcome.err
        return json.loads(outcome.out), naraview.Replay(stored)

    return call
