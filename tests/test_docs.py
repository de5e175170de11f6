"""The manual's commands and snippets run, and its links lead somewhere."""

import doctest
import inspect
import re
import shlex
import shutil
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest

import naraview
from naraview.cli.commands import build_app

ROOT = Path(__file__).parents[1]
PAGES = {str(p.relative_to(ROOT)): p for p in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]}
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
SHELL_SYNTAX = set("|&;<>()")


def blocks(page, *languages):
    found = BLOCK.findall(PAGES[page].read_text("utf-8"))
    return [(language, text) for language, text in found if language in languages]


def commands(text):
    lines = text.replace("\\\n", " ").splitlines()
    return [line.removeprefix(".venv/bin/") for line in lines if line.strip()[:1] not in "#"]


def words_of(line):
    """Those up to the first pipe or redirection, and whether that is all."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    words = list(lexer)
    end = next((n for n, word in enumerate(words) if word and set(word) <= SHELL_SYNTAX), None)
    return words[:end], end is None


@pytest.mark.parametrize("page", sorted(p for p in PAGES if blocks(p, "sh", "python")))
def test_the_blocks_run_in_order(page, cli, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    names = {}
    for language, text in blocks(page, "sh", "python"):
        if language == "python":
            exec(compile(text, page, "exec"), names)
            continue
        for line in commands(text):
            words, is_plain = words_of(line)
            if words[0] == "make":  # this test is itself run by make
                subprocess.run([*words, "--dry-run"], cwd=ROOT, check=True)
            elif words[0] == "naraview" and is_plain:
                outcome = cli(*words[1:])
                assert outcome.status == 0, f"{line}\n{outcome.err}"
            else:
                subprocess.run(["bash", "-eo", "pipefail", "-c", line], check=True)


@pytest.mark.parametrize("page", sorted(p for p in PAGES if blocks(p, "console")))
def test_commands_that_are_only_shown_are_well_formed(page):
    for _, text in blocks(page, "console"):
        for line in commands(text):
            if line.startswith("$ naraview ") and len(words := words_of(line)[0][2:]) > 1:
                assert build_app(words[0]).parse_args(words, exit_on_error=False)


def test_the_tutorial_shows_what_is_printed(cli, monkeypatch):
    monkeypatch.chdir(ROOT)
    found = blocks("docs/tutorial.md", "sh", "text", "diff")
    pairs = [(a[1], b[1]) for a, b in pairwise(found) if a[0] == "sh" and b[0] != "sh"]
    assert len(pairs) >= 3
    for command, shown in pairs:
        printed = cli(*shlex.split(command)[1:]).out.splitlines()
        assert set(shown.splitlines()) <= set(printed)


@pytest.mark.parametrize("page", sorted(PAGES))
def test_links_lead_somewhere(page):
    def prose(path):
        return BLOCK.sub("", path.read_text("utf-8"))

    links = re.findall(
        r"]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", re.sub("`.*?`", "", prose(PAGES[page]))
    )
    for name, anchor in links:
        target = PAGES[page].parent / name if name else PAGES[page]
        assert target.exists(), name
        if anchor:
            headings = re.findall("^#+ (.*)", prose(target).lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], name


@pytest.mark.parametrize("name", naraview.__all__)
def test_the_examples_in_docstrings_hold(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    thing, names = getattr(naraview, name), {}
    exec(blocks("docs/reference/python.md", "python")[0][1], names)
    assert ">>>" in thing.__doc__ or inspect.isclass(thing)
    methods = [
        key
        for key in vars(thing)
        if inspect.isroutine(each := getattr(thing, key, None)) and callable(each)
    ]
    for key in (key for key in methods if not key.startswith("_")):
        assert ">>>" in getattr(thing, key).__doc__, key
    runner = doctest.DebugRunner()
    for examples in doctest.DocTestFinder().find(thing, name, globs=names):
        runner.run(examples)


def test_the_site_has_a_reference_and_a_search_that_finds_it(tmp_path):
    build = [
        sys.executable,
        "-m",
        "sphinx",
        "--quiet",
        "--fail-on-warning",
        ROOT / "docs",
        tmp_path,
    ]
    subprocess.run(build, check=True)
    commands = (tmp_path / "reference/commands.html").read_text("utf-8")
    assert all(word in commands for word in ("parallelize", "reorder-floats", "dim-branching"))
    python = (tmp_path / "reference/python.html").read_text("utf-8")
    assert all(f'id="naraview.{name}"' in python for name in naraview.__all__)
    assert "overview_scene" in (tmp_path / "searchindex.js").read_text("utf-8")
