"""Rewrites generated programs through the public API, and compares them with their originals."""

import shutil
import traceback
from collections import Counter
from typing import NamedTuple

import naraview
from tests.soak.building import CHECKED, Build, BuildFailure

RUNS = [(3, 0), (8, 1), (5, 2)]
"""Threads, and the seed that shuffles them. Without one they run freely."""
CONSTRUCTS = (
    "ordered",
    "_front",
    "atomic",
    "critical",
    "_owner",
    "collapse",
    "dynamic",
    "_last",
    "omp for",
)
"""What shows each of the rarer ways to run a loop in threads."""
OPTIONS = {"every_size": True, "reorder_errors": True}
"""No program takes its error paths."""


class Failure(NamedTuple):
    kind: str
    detail: str
    texts: dict[str, str]


def audits_of(program):
    return [*filter(None, (each.report.audit for each in program.loops))] + [
        each.audit for each in program.regions
    ]


class Trials:
    def __init__(self, folder, llvm=False):
        self.folder, self.llvm = folder, llvm

    def failures(self, recipes, counts=None):
        counts = Counter() if counts is None else counts
        found, changed = {}, {}
        for recipe in recipes:
            files = recipe.files()
            try:
                texts = self._rewritten(recipe, files, counts)
            except Exception:
                found[recipe] = Failure("raises", traceback.format_exc(), files)
                continue
            if texts != files:
                changed[recipe] = texts
        counts.update(programs=len(recipes), changed=len(changed))
        threaded = {
            r: t for r, t in changed.items() if "omp parallel" in "".join(t.values()).lower()
        }
        serial = {recipe: texts for recipe, texts in changed.items() if recipe not in threaded}
        return found | self._compared(threaded, "-fopenmp") | self._compared(serial)

    def shrunk(self, recipe, failure):
        """The smallest part of a recipe that fails in the same way."""
        while True:
            for smaller in recipe.smaller():
                again = self.failures([smaller]).get(smaller)
                if again and again.kind == failure.kind:
                    recipe, failure = smaller, again
                    break
            else:
                return recipe, failure

    def _rewritten(self, recipe, files, counts):
        folder = self.folder / "given"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        for name, text in files.items():
            (folder / name).write_text(text)
        program = naraview.load(folder, cache=False)
        assert not program.problems, program.problems
        loop = next(each for each in program.loops if each.routine.startswith("kernel"))
        applied = []
        for step in recipe.steps:
            try:
                loop = loop.apply(step)
                applied.append(step.partition("(")[0])
            except naraview.NaraViewError as refusal:
                if "would not be readable" in str(refusal):
                    raise
        result = naraview.parallelize(loop.program, **OPTIONS)
        counts.update(applied, by_steps=bool(applied), by_directives=bool(result.texts))
        added = "".join(result.texts.values()).lower()
        counts.update(word for word in CONSTRUCTS if word in added)
        texts = {
            path.rpartition("/")[2]: t for path, t in (loop.program.texts | result.texts).items()
        }
        if result.texts and recipe.seed % 16 < 2:
            for name, text in texts.items():
                (folder / name).write_text(text)
            program = naraview.load(folder, cache=False)
            again = naraview.parallelize(program, **OPTIONS)
            audits = audits_of(program)
            assert all(each.status in ("safe", "unproven") for each in audits), audits
            counts.update(each.status for each in audits)
            assert not again.texts, f"a second run changes more:\n{again.diff}"
        return {name: texts.get(name, text) for name, text in files.items()}

    def _compared(self, changed, *flags):
        if not changed:
            return {}
        old = Build(self.folder / "old", {each: each.files() for each in changed})
        try:
            new = Build(self.folder / "new", changed, [*CHECKED, *flags], reusing=old)
            if self.llvm:
                new.check_with_llvm(*flags)
        except BuildFailure as failure:
            pairs = list(changed.items())
            if len(pairs) == 1:
                return {pairs[0][0]: Failure("does not compile", str(failure), pairs[0][1])}
            half = len(pairs) // 2
            found = self._compared(dict(pairs[:half]), *flags)
            return found | self._compared(dict(pairs[half:]), *flags)
        expected, found = old.outputs(1), {}
        for recipe, output in zip(changed, expected, strict=True):
            assert not output.startswith("died"), f"the original of {recipe} {output}"
        for threads, shuffle in RUNS if flags else [(1, 0)]:
            outputs = new.outputs(threads, shuffle)
            for (recipe, texts), right, output in zip(
                changed.items(), expected, outputs, strict=True
            ):
                if output != right:
                    how = output if output.startswith("died") else "prints something else"
                    found.setdefault(
                        recipe, Failure("differs", f"on {threads} threads it {how}", texts)
                    )
        return found
