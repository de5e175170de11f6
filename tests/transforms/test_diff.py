import random
import subprocess
from pathlib import Path

import pytest

from naraview.data import example
from naraview.transforms.diffs import diff


def test_patch_makes_the_new_text_with_no_fuzz_and_no_offset(tmp_path):
    chooser, path = random.Random(0), tmp_path / "a"
    for _ in range(150):
        lines = [chooser.choice("ab@") * 2 + "\n" for _ in range(chooser.randint(1, 30))]
        old = "".join(lines)[: chooser.choice([None, -1])]
        for _ in range(chooser.randint(1, 3)):
            at = chooser.randint(0, len(lines))
            lines[at : at + chooser.randint(0, 2)] = chooser.choices(["aa\n", "+1\n"], k=2)
        new = "".join(lines)[: chooser.choice([None, -1])]
        path.write_text(old)
        command = ["patch", "-p0", "--fuzz=0"]
        said = subprocess.check_output(command, input=diff("a", old, new), cwd=tmp_path, text=True)
        assert path.read_text() == new
        assert "offset" not in said


@pytest.mark.parametrize("tool", ["patch -p0", "git apply"])
@pytest.mark.parametrize(
    "name", ["a.f", "my src/a b.f", 'src/"é".f', "../out side/a.f", "{}/s/a.f"]
)
def test_both_tools_take_a_diff_for_any_path(tmp_path, monkeypatch, cli, tool, name):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    path = Path(name.format(Path.cwd()))
    path.parent.mkdir(exist_ok=True)
    path.write_text(example("gauss.f").read_text())
    text = cli("parallelize", path, "--all").out
    folder = text.partition("\n")[0].partition("Apply this in ")[2] or "."
    subprocess.run(tool.split(), input=text, cwd=folder, text=True, check=True)
    assert "!$OMP" in path.read_text().upper()
