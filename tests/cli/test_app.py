import pkgutil
import subprocess
import sys

import pytest

from naraview.cli import commands

NAMES = [module.name for module in pkgutil.iter_modules(commands.__path__)]
HEAVY = {"numpy", "vtkmodules", "pyvista", "PySide6", "numba", "matplotlib", "joblib"}


def test_the_help_says_what_each_command_does(cli):
    rows = [line.strip("│ ").split() for line in cli("--help").out.splitlines()]
    assert [row[0] for row in rows if len(row) > 3 and row[0] in NAMES] == NAMES


@pytest.mark.parametrize("name", NAMES)
def test_each_command_has_help_and_refuses_a_wrong_option(cli, name):
    assert f"naraview {name}" in cli(name, "--help").out
    assert cli(name, "--no-such-option").status == 2


@pytest.mark.parametrize("line", ["--help", "loops data/gauss.f", "explain data/gauss.f:54"])
def test_text_commands_load_nothing_heavy(line, pytestconfig):
    script = "import sys; from naraview.cli.app import run; run(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", script, *line.split()]
    loaded = subprocess.check_output(command, cwd=pytestconfig.rootpath, text=True)
    assert not HEAVY & set(loaded.splitlines()[-1].split())


def test_bash_completes_commands_options_choices_and_files(cli, tmp_path):
    (tmp_path / "completion").write_text(cli("completion", "bash").out)
    (tmp_path / "solver.f").touch()

    def offered(line):
        script = f"""source completion; COMP_LINE='{line}'; COMP_POINT={len(line)}
        COMP_WORDS=({line}); COMP_CWORD={line.count(" ")}; _naraview; echo "${{COMPREPLY[@]}}" """
        return set(subprocess.check_output(["bash", "-c", script], cwd=tmp_path, text=True).split())

    assert offered("naraview re") == {"render", "replay", "report"}
    assert offered("naraview loops --fo") == {"--form", "--format"}
    assert offered("naraview render solver.f --view s") == {"structure", "source", "statements"}
    for command in ("loops", "explain", "render", "apply", "open", "report", "simulate"):
        assert offered(f"naraview {command} sol") == {"solver.f"}
    assert offered("naraview report solver.f -o sol") == {"solver.f"}
