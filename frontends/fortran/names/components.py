"""The symbols of a variable's components."""

from naraview.frontends.fortran.names.entities import INTEGER, Variable
from naraview.frontends.ir import Expr, Ref, Trait

_INHERITED = (
    Trait.BEHIND_POINTER
    | Trait.TARGET
    | Trait.CRAY_POINTEE
    | Trait.VOLATILE
    | Trait.OPTIONAL
    | Trait.THREADPRIVATE
    | Trait.NAMELIST
    | Trait.SYNTHETIC
    | Trait.UNSEEN
    | Trait.CONSTANT
)


def component_of(parent: Variable, field: Variable) -> Variable:
    key = field.name
    known = parent.components.get(key)
    if isinstance(known, Variable) and (known.spec, known.rank) != (field.spec, field.rank):
        key = f"{field.owner}::{key}"  # two extensions of one type use the same name
        known = parent.components.get(key)
    if isinstance(known, Variable):
        return known
    component = Variable(
        f"{parent.name}%{field.name}",
        storage=parent.storage,
        owner=parent.owner,
        dimensions=parent.dimensions + field.dimensions,
        traits=field.traits | (parent.traits & _INHERITED),
        parent=parent,
        declared=field.declared,
        role=field.role,
        rank=field.rank,
        interface=field.interface,
        passed_as=field.passed_as,
    )
    if Trait.POINTER in parent.traits:
        component.traits |= Trait.TARGET
    if parent.traits & (Trait.POINTER | Trait.ALLOCATABLE):
        component.traits |= Trait.BEHIND_POINTER
    component.set_type(field.spec)
    parent.components[key] = component
    return component


def dynamic_type(receiver: Expr) -> tuple[Ref, ...]:
    """The hidden component of a polymorphic object that says which type it has."""
    if not (isinstance(receiver, Ref) and isinstance(receiver.symbol, Variable)):
        return ()
    symbol = component_of(receiver.symbol, Variable("(type)", spec=INTEGER))
    return (Ref(symbol, receiver.subscripts, receiver.span._replace(exact=False)),)
