"""`simd` for inner loops that would lose their vector code under a directive.

gfortran moves a parallel loop into a routine of its own, where it no longer knows that dummy arrays
do not overlap. It then tests them at run time, but gives up past ten pairs.
"""

from contextlib import suppress

from naraview.analysis.verdict import Verdict
from naraview.frontends import ir
from naraview.transforms.edits import Edit, Refusal, Untidy
from naraview.transforms.parallel.cost import has_constant_range
from naraview.transforms.parallel.directive_code import construct
from naraview.transforms.parallel.shapes import unit_strides
from naraview.transforms.subtrees import expressions_in
from naraview.transforms.target_loop import TargetLoop

_MOST_TESTS = 10


def simd_marks(loop: TargetLoop) -> list[Edit]:
    edits = []
    for node in loop.node.loops()[1:] if loop.node.span.file.language != "c" else ():
        with suppress(Refusal, Untidy):
            if node.counter and _loses_vectors(inner := loop.of(node)):
                inner.check_one_build()
                edits += loop.dialect.around(node, construct(loop, "simd")[0], [])
    return edits


def _loses_vectors(inner: TargetLoop) -> bool:
    body = inner.statement.body
    targets = [each.target for each in body if isinstance(each, ir.Assign)]
    parts = list(expressions_in([inner.node]))
    if len(targets) < len(body) or inner.statement.concurrent or inner.counter.step:
        return False
    if not all(map(_is_exact_in_vectors, parts)):
        return False
    arrays = {ref.symbol for ref in inner.all_references if ref.subscripts}
    dummies = {each for each in arrays if each.storage is ir.Storage.DUMMY}
    written = dummies.intersection(ref.symbol for ref in targets)
    pairs = len(written) * (2 * len(dummies) - len(written) - 1) // 2
    return (
        pairs > _MOST_TESTS
        and all(each.type is ir.Type.REAL and not each.parent for each in arrays)
        and unit_strides(inner, inner) > 0
        and not has_constant_range(inner.statement)
        and inner.report.verdict is Verdict.PARALLEL
        and not inner.is_live_after(inner.index)
    )


def _is_exact_in_vectors(part: ir.Expr) -> bool:
    """A vector library may round `exp` or a real power differently."""
    match part:
        case ir.Ref():
            is_element = len(part.subscripts) == len(part.symbol.dimensions)
            return is_element and not any(isinstance(s, ir.Triplet) for s in part.subscripts)
        case ir.Operation():
            return part.operator != "**" or part.operands[-1].type is ir.Type.INTEGER
        case ir.Intrinsic():
            return part.name in ("abs", "sqrt")
    return isinstance(part, ir.Constant)
