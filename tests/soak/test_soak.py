"""A slice of `make soak`, and proof that it sees what it is there to see."""

from collections import Counter
from dataclasses import replace

import pytest

from naraview.transforms import TRANSFORMATIONS
from naraview.transforms.clauses import Clauses
from tests.soak.building import Build
from tests.soak.generator import FEATURES, Loop, recipe_for
from tests.soak.trials import RUNS, Trials


def test_generated_programs_keep_their_results(tmp_path):
    counts, recipes = Counter(), [recipe_for(seed) for seed in range(3000)]
    simple = [each for each in recipes if each.features in (["plain"], ["read_ahead"])]
    rare = [each for each in simple if each.steps[:1] in (("copy(a)",), ("interchange",))]
    renamed = [each for each in recipes if each.steps[:1] == ("rename(t)",)]
    chosen = dict.fromkeys(recipes[:140] + rare[:16] + renamed[:4])
    assert Trials(tmp_path).failures([*chosen], counts) == {}
    assert counts["changed"] > 100
    assert counts.keys() >= {*TRANSFORMATIONS, "_front", "critical", "dynamic", "omp for"}


@pytest.mark.parametrize("language", FEATURES)
def test_no_two_features_clash(tmp_path, language):
    """A rare pair would otherwise end a long soak."""
    recipe = recipe_for(1 if language == "c" else 0)
    loop = Loop(("1,n,1",), tuple((name, "") for name in FEATURES[language]), 0)
    recipe = replace(recipe, loops=(loop,), options=("maybe",))
    Build(tmp_path / "all", {recipe: recipe.files()})


def test_clang_and_flang_compile_the_results(tmp_path):
    recipes = [recipe_for(seed) for seed in range(1000, 1030)]
    assert Trials(tmp_path, llvm=True).failures(recipes) == {}


@pytest.mark.parametrize("language", FEATURES)
def test_a_missing_clause_is_found_and_shrunk(tmp_path, monkeypatch, language):
    listed = Clauses.listed
    monkeypatch.setattr(Clauses, "listed", lambda own, *a: listed(replace(own, private=[]), *a))
    monkeypatch.setattr("tests.soak.trials.RUNS", RUNS[1:])  # free threads race by chance
    recipes = (replace(recipe_for(seed), steps=()) for seed in range(2000))
    chosen = [r for r in recipes if r.language == language and "temporary" in r.features]
    chosen = sorted(chosen, key=lambda r: len(r.features))[:8]  # others may keep the loop serial
    trials = Trials(tmp_path)
    failures = trials.failures(chosen)
    assert len(failures) > 1
    shrunk = (trials.shrunk(*each)[0] for each in failures.items())
    assert any(len(each.features) == len(each.loops) == 1 for each in shrunk)
