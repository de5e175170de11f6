"""The systems that are too tangled for anything less than isl."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

import islpy

from naraview.analysis.symbolic.presolve import Row, TooHard

MAX_OPERATIONS = 20_000
"""Of isl's own steps for one conjunction; ordinary ones take under a hundred."""

CONTEXT = islpy.Context()
CONTEXT.set_max_operations(MAX_OPERATIONS)
_SET = islpy.dim_type.set


@contextmanager
def limited_work() -> Iterator[None]:
    CONTEXT.reset_operations()
    try:
        yield
    except islpy.Error as error:
        raise TooHard from error


def nearest_zero(equations: list[Row], bounds: list[Row]) -> dict[int, int] | None:
    """The least solution with no variable negative, or else any."""
    variables = sorted({variable for _, terms in equations + bounds for variable, _ in terms})
    columns = {variable: column for column, variable in enumerate(variables)}
    with limited_work():
        solutions = _set_of(columns, equations, bounds)
        point = solutions.sample_point()
        if point.is_void():
            return None
        natural = solutions.intersect(islpy.BasicSet.nat_universe(solutions.get_space())).lexmin()
        point = point if natural.is_empty() else natural.sample_point()
        return {v: int(str(point.get_coordinate_val(_SET, c))) for v, c in columns.items()}


def _set_of(columns: dict[int, int], equations: list[Row], bounds: list[Row]) -> islpy.BasicSet:
    """By matrices, which isl takes in far less time than it needs to read text."""
    size, matrices = len(columns), []
    for rows in (equations, bounds):
        matrix = islpy.Mat.alloc(CONTEXT, 0, size + 1).add_zero_rows(len(rows))
        for line, (offset, terms) in enumerate(rows):
            matrix = matrix.set_element_val(line, size, _value(offset))
            for variable, scale in terms:
                matrix = matrix.set_element_val(line, columns[variable], _value(scale))
        matrices.append(matrix)
    space, kinds = islpy.Space.set_alloc(CONTEXT, 0, size), islpy.dim_type
    order = (_SET, kinds.div, kinds.param, kinds.cst)
    return islpy.BasicSet.from_constraint_matrices(space, matrices[0], matrices[1], *order)


@lru_cache(maxsize=1000)
def _value(number: int) -> islpy.Val:
    return islpy.Val.read_from_str(CONTEXT, str(number))
