"""How the languages differ, as far as the analysis cares. It asks for a rule, not for a name."""

from typing import NamedTuple


class Rules(NamedTuple):
    first_index: int
    is_row_major: bool
    ignores_case: bool
    has_block_scope: bool
    """A variable may be declared inside a body, and be out of sight elsewhere in its routine."""
    has_logical_type: bool
    has_free_pointers: bool
    """A pointer may lead to any variable, and be moved. Then a points-to analysis decides."""
    has_array_descriptors: bool
    """An array may carry bounds that change while the program runs."""
    has_common_blocks: bool
    passes_by_reference: bool
    """And the arguments that a routine changes must not overlap."""
    may_keep_locals: bool
    """Old programs count on a local to have its last value at the next call."""
    has_system_headers: bool
    """A routine that they declare cannot name the program's own variables."""


FORTRAN = Rules(
    first_index=1,
    is_row_major=False,
    ignores_case=True,
    has_block_scope=False,
    has_logical_type=True,
    has_free_pointers=False,
    has_array_descriptors=True,
    has_common_blocks=True,
    passes_by_reference=True,
    may_keep_locals=True,
    has_system_headers=False,
)
C = Rules(
    first_index=0,
    is_row_major=True,
    ignores_case=False,
    has_block_scope=True,
    has_logical_type=False,
    has_free_pointers=True,
    has_array_descriptors=False,
    has_common_blocks=False,
    passes_by_reference=False,
    may_keep_locals=False,
    has_system_headers=True,
)
RULES = {"fortran": FORTRAN, "c": C}
