"""Whatever is not refused must compute what the original computed."""

import random
from collections import Counter

from naraview.transforms import TRANSFORMATIONS, Refusal, apply_steps, plan_directives
from tests.transforms.kernels import analysed, assert_same_results, run_program
from tests.transforms.random_kernels import random_kernel

STEPS = [
    *(f"{step}({name})" for step in ("expand", "privatize", "rename") for name in "tuw"),
    *("rename(a)", "rename(c)", "copy(a)", "copy(b)", "copy(c)", "substitute(k)"),
    *("interchange", "distribute", "fuse", "reverse", "openmp"),
    *("peel(1)", "peel(-1)", "peel(2)", "peel(-3)", "tile(2)", "tile(3, 2)"),
    *("skew", "skew(j, 2)", "skew(j, -1)"),
]


def random_chain(text, name, seed, used):
    """Prefers the steps that have applied least often."""
    chooser, analysis = random.Random(seed), analysed(text, name)
    loop = chooser.choice(analysis.loops()[:1] * 3 + analysis.loops())
    for _ in range(chooser.choice([1, 2, 3])):
        steps = chooser.sample(STEPS, len(STEPS))
        for step in sorted(steps, key=lambda step: used[step.partition("(")[0]]):
            try:
                _, analysis, loop = apply_steps(analysis, loop, [step])
            except Refusal as refusal:
                assert "readable" not in str(refusal), text  # noqa: PT017
                continue
            used[step.partition("(")[0]] += 1
            break
    return text, analysis.project.sources[0].text, name


def check_chains(folder, seeds):
    used = Counter()
    assert_same_results(folder, [random_chain(*random_kernel(seed), seed, used) for seed in seeds])
    return used


def check_parallelized(folder, seeds):
    pairs = []
    for text, name in map(random_kernel, seeds):
        plan = plan_directives(analysed(text, name), every_size=True)
        if plan.chosen:
            pairs.append((text, plan.texts[name], name))
            assert plan_directives(analysed(plan.texts[name], name), every_size=True).texts == {}
    assert_same_results(folder, pairs)
    return len(pairs)


def check_whole_programs(folder, seeds, wanted="parallel do"):
    checked = 0
    for seed in seeds:
        text, name = random_kernel(seed, whole=True)
        new = plan_directives(analysed(text, name), every_size=True).texts.get(name, "")
        if wanted in new:
            expected = run_program(folder, {name: text})
            assert run_program(folder, {name: new}, "-fopenmp") == expected, new
            assert plan_directives(analysed(new, name), every_size=True).texts == {}, new
            checked += 1
    return checked


def test_whole_programs_that_share_temporaries_with_callees_keep_results(tmp_path):
    assert check_whole_programs(tmp_path, range(30), "threadprivate") >= 2


def test_chains_of_steps_keep_results(tmp_path):
    assert check_chains(tmp_path, range(50)).keys() == TRANSFORMATIONS.keys()


def test_parallelized_programs_keep_results_and_need_no_second_run(tmp_path):
    assert check_parallelized(tmp_path, range(1000, 1080)) > 25
