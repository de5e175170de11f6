import json
from pathlib import Path

import pytest


@pytest.fixture
def observe(cli, tmp_path, monkeypatch):
    """Writes a source, observes it into p.run, and gives the JSON of its loops by their lines."""
    monkeypatch.chdir(tmp_path)

    def call(name, text, *options):
        Path(name).write_bytes(text.encode())
        outcome = cli("observe", name, "-o", "p.run", "--format", "json", *options)
        assert outcome.status == 0, outcome.err
        call.err = outcome.err
        return {loop["line"]: loop for loop in json.loads(outcome.out)["loops"]}

    return call
