import random
import subprocess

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
