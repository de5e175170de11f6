"""The programs of `faults/cases.tsv`, each of which stands for a kind of fault.

`same`: the step is refused, or its result prints on 5 threads what the original prints.
`directive`: the same, and it is not refused. `verdict`: the loop gets one of those listed.
"""

import csv
from pathlib import Path

import pytest

import naraview
from tests.transforms.programs import assert_same, rewritten

FOLDER = Path(__file__).with_name("faults")
CASES = list(csv.DictReader((FOLDER / "cases.tsv").read_text().splitlines(), delimiter="\t"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_case(tmp_path, case):
    path, options, line = FOLDER / case["file"], case["options"].split(), int(case["line"])
    if case["check"] == "verdict":
        commands = path.with_name(options[1]) if options else None
        loop = naraview.load(path, compile_commands=commands).loop(line=line)
        assert loop.verdict in case["right"].split("|")
        return
    old = {path.name: path.read_text()}
    new = rewritten(tmp_path, old, case["right"], line)
    if case["check"] == "directive" or isinstance(new, dict):
        flags = [word if word.startswith("-") else FOLDER / word for word in options]
        assert_same(tmp_path, old, new, *flags)
