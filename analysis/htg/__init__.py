"""The hierarchical task graph: a routine's control flow, nested by loops."""

from naraview.analysis.htg.build import build_htg
from naraview.analysis.htg.nodes import ROUTINE_ID_BITS, Edge, End, Kind, Node

__all__ = ["ROUTINE_ID_BITS", "Edge", "End", "Kind", "Node", "build_htg"]
