"""Which predicate a name means."""

from dataclasses import dataclass
from itertools import count

from naraview.frontends.fleng.program import Signature
from naraview.frontends.fleng.terms import Structure, Term, error_at, operands

BUILTIN_MODULE = "builtin"


@dataclass(frozen=True)
class Scope:
    module: str
    main_module: str
    """Its predicates go by their bare names."""
    defined: set[Signature]
    """Shared by all the scopes of a program."""
    kl1: bool

    def split(self, term: Term) -> tuple[str, Structure]:
        """The module that a goal or head belongs to, and the goal itself."""
        module = self.module
        if qualified := operands(term, ":"):
            prefix, term = qualified
            if not isinstance(prefix, Structure) or prefix.arguments:
                raise error_at(prefix.span, "a module's name must be an atom")
            module = prefix.name
        if not isinstance(term, Structure):
            raise error_at(term.span, "a goal or a head must be a name, with or without arguments")
        return module, term

    def full_name(self, module: str, name: str) -> str:
        return name if module == self.main_module else f"{module}:{name}"

    def auxiliary_name(self, parent: str, arity: int) -> str:
        names = (f"{parent}_{number}" for number in count(1))
        name = next(name for name in names if not self._taken(name, arity))
        self.defined.update({(name, arity), (name, -1)})
        return name

    def _taken(self, name: str, arity: int) -> bool:
        # An auxiliary name is reserved at every arity, so that a listing reads plainly.
        return (name, arity) in self.defined or (name, -1) in self.defined
