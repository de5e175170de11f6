import os
import signal
from dataclasses import dataclass
from itertools import count

import pytest
from hypothesis import HealthCheck, settings

from naraview.cli.app import run

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")
os.environ["NARAVIEW_STRICT"] = "1"
# A shell starts background jobs deaf to Ctrl-C, and the programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True, scope="session")
def _caches(tmp_path_factory):
    os.environ["NARAVIEW_CACHE_DIR"] = str(folder := tmp_path_factory.mktemp("caches"))
    return (folder / str(number) for number in count())


@pytest.fixture(autouse=True)
def cache_home(_caches, monkeypatch):
    """No test sees what another has stored."""
    monkeypatch.setenv("NARAVIEW_CACHE_DIR", str(home := next(_caches)))
    return home


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run a `naraview` command line in this process."""

    def call(*arguments):
        status = run([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return call
