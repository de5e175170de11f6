import csv
from functools import cache

from naraview.api.fleng.program import load_fleng
from naraview.data import example

with open(example("fleng/answers.tsv")) as file:
    ANSWERS = {row["program"]: row for row in csv.DictReader(file, delimiter="\t")}

SMALL = {
    "fib.fleng": 9,
    "tak.fleng": 7,
    "hanoi.fleng": 5,
    "queens.fleng": 5,
    "matmul.fleng": 4,
    "nrev.fleng": 12,
    "primes.fleng": 40,
    "qsort.fleng": 25,
    "pipeline.fleng": 4,
}


@cache
def shipped(name):
    return load_fleng(example(f"fleng/{name}"))


def small_goal(name):
    return f"main({SMALL[name]},R)"
