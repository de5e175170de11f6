"""Notes how routines get into procedure pointers, dummy procedures and type-bound procedures."""

from collections.abc import Iterable

from naraview.frontends.fortran.names.entities import Record, TypeSpec, Variable
from naraview.frontends.ir import Call, Expr, Intrinsic, Procedure, Ref, Storage, Trait, Type, slots
from naraview.frontends.reading import Reading


def is_procedure_pointer(expression: Expr) -> bool:
    symbol = expression.symbol if isinstance(expression, Ref) else None
    return isinstance(symbol, Variable) and symbol.role == "procedure"


def link_value(reading: Reading, slot: str, value: Expr) -> None:
    if isinstance(value, Procedure):
        reading.link(slot, *(value.targets or [value.slot or slots.ANY_ROUTINE]))
    elif isinstance(value, Ref) and is_procedure_pointer(value):
        reading.link(slot, slots.of_variable(value.symbol))
    elif not (isinstance(value, Intrinsic) and value.name == "null"):
        reading.link(slot, slots.ANY_ROUTINE)


def link_arguments(reading: Reading, call: Call, may_set_pointers: bool) -> None:
    if not (call.targets or call.slots):
        note_unseen_callee(reading, call.arguments)
    for position, actual in enumerate(call.arguments):
        if isinstance(actual, Procedure) or (isinstance(actual, Ref) and _may_be_routine(actual)):
            place = (call.keywords and call.keywords[position]) or position
            for key in call.targets:
                link_value(reading, slots.of_argument(key, place), actual)
            if may_set_pointers and isinstance(actual, Ref) and is_procedure_pointer(actual):
                reading.link(slots.of_variable(actual.symbol), slots.ANY_ROUTINE)
            if not call.targets and isinstance(actual, Procedure):
                link_value(reading, slots.ANY_ROUTINE, actual)


def _may_be_routine(actual: Ref) -> bool:
    is_unseen = actual.type is Type.UNKNOWN and Trait.UNSEEN in actual.symbol.traits
    return is_procedure_pointer(actual) or (is_unseen and not actual.vague)


def link_dummies(reading: Reading, key: str, dummies: Iterable[Variable], is_open: bool) -> None:
    """`is_open`: it can be called under another name, as by an ENTRY or from C."""
    for position, dummy in enumerate(dummies):
        if dummy.storage is Storage.DUMMY and (dummy.role == "procedure" or dummy.is_called):
            given = (slots.of_argument(key, place) for place in (position, dummy.name))
            reading.link(slots.of_variable(dummy), *([slots.ANY_ROUTINE] if is_open else given))


def binding_slot(record: Record, name: str) -> str:
    """What a call of the binding reaches in an object of this class."""
    return f"*{record.owner}::{record.name}%{name}"


def hook_slot(spec: TypeSpec) -> str:
    """Holds any routine if freeing or assigning such an object may run the program's own code."""
    if spec.record is None:
        return slots.ANY_ROUTINE
    return binding_slot(spec.record, "(class hooks)" if spec.polymorphic else "(hooks)")


def link_record(reading: Reading, record: Record) -> None:
    parent, strangers = record.parent, _strangers(record)
    reading.link(strangers, slots.OTHER_TYPES)
    for name, binding in record.bindings.items():
        slot = binding_slot(record, name)
        reading.link(slot, strangers)
        if not binding.deferred:
            reading.link(slot, binding.target.key if binding.target else slots.ANY_ROUTINE)
        if parent and name in parent.bindings:
            reading.link(binding_slot(parent, name), slot)
    own, of_class = binding_slot(record, "(hooks)"), binding_slot(record, "(class hooks)")
    reading.link(of_class, own, strangers)
    if parent:
        reading.link(own, binding_slot(parent, "(hooks)"))
        reading.link(binding_slot(parent, "(class hooks)"), of_class)


def note_conversion(reading: Reading, wanted: TypeSpec, given: TypeSpec) -> None:
    """An object gets into a polymorphic variable. Its type may be an extension that is not seen."""
    if wanted.polymorphic and wanted.record:
        if not (given.record and wanted.record in given.record.lineage()):
            admit_strangers(reading, wanted)


def note_unseen_callee(reading: Reading, actuals: Iterable[Expr]) -> None:
    """It may give a polymorphic argument an object of its own making."""
    for symbol in (actual.symbol for actual in actuals if isinstance(actual, Ref)):
        if isinstance(symbol, Variable) and symbol.traits & (Trait.ALLOCATABLE | Trait.POINTER):
            admit_strangers(reading, symbol.spec)


def admit_strangers(reading: Reading, spec: TypeSpec) -> None:
    if spec.polymorphic and spec.record:
        reading.link(_strangers(spec.record), slots.ANY_ROUTINE)


def _strangers(record: Record) -> str:
    """The slot for the extensions, anywhere in its family, that are not seen."""
    return binding_slot(record.lineage()[-1], "(unseen)")
