"""Looks for a wrong rewrite among fresh programs, and saves each kind that it finds, shrunk."""

import argparse
import gc
import os
import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.soak.generator import recipe_for
from tests.soak.trials import CONSTRUCTS, Trials

BATCH = 200


def main():
    parser = argparse.ArgumentParser("python -m tests.soak", description=__doc__)
    parser.add_argument("--programs", type=int, default=10**8, help="stop after so many")
    parser.add_argument("--minutes", type=float, default=10**6, help="or after so long")
    parser.add_argument("--seed", type=int, default=random.randrange(10**8), help="the first")
    parser.add_argument("--llvm", action="store_true", help="also compile with clang and flang")
    parser.add_argument("--output", type=Path, default=Path("soak-failures"))
    given = parser.parse_args()
    deadline, end = time.monotonic() + 60 * given.minutes, given.seed + given.programs
    gc.set_threshold(200_000, 50, 100)  # the usual ones cost a quarter of the time
    counts, kinds = Counter(), []
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CACHE_HOME"] = folder
        trials = Trials(Path(folder), given.llvm)
        for first in range(given.seed, end, BATCH):
            recipes = [recipe_for(seed) for seed in range(first, min(first + BATCH, end))]
            for recipe, failure in trials.failures(recipes, counts).items():
                counts["failed"] += 1
                if not any(kind <= traits(recipe, failure) for kind in kinds):
                    recipe, failure = trials.shrunk(recipe, failure)
                    kinds.append(traits(recipe, failure))
                    save(given.output / str(recipe.seed), recipe, failure)
            gc.collect()
            print(summary(given.seed, counts), flush=True)
            if time.monotonic() > deadline:
                break
    print(", ".join(f"{word}: {counts[word]}" for word in (*CONSTRUCTS, "safe", "unproven")))
    return bool(kinds)


def traits(recipe, failure):
    return {recipe.language, failure.kind, *recipe.features, *recipe.steps}


def save(folder, recipe, failure):
    for side, texts in (("original", recipe.files()), ("result", failure.texts)):
        (folder / side).mkdir(parents=True, exist_ok=True)
        for name, text in texts.items():
            (folder / side / name).write_text(text)
    steps = " ".join([*recipe.steps, "parallelize --all"])
    build = ", built with -DTRACE" * ("traced" in recipe.options)
    headline = (
        f"{recipe.language} {'+'.join(recipe.features)}, after {steps}{build}: {failure.kind}"
    )
    (folder / "failure.txt").write_text(f"{headline}\n{failure.detail}\n")
    print(f"{folder}: {headline}", flush=True)


def summary(seed, counts):
    speed = counts["programs"] / sum(os.times()[:4])
    return (
        f"{counts['programs']} programs from seed {seed}: {counts['changed']} changed "
        f"({counts['by_steps']} by steps, {counts['by_directives']} by directives), "
        f"{counts['failed']} failed; {speed:.1f} a CPU second"
    )


if __name__ == "__main__":
    sys.exit(main())
