"""Type declarations and attribute statements."""

from dataclasses import dataclass, field
from functools import partial

from naraview.frontends.fortran.expressions.folding import converted, fold, folded, integer_value
from naraview.frontends.fortran.expressions.parser import read_expression
from naraview.frontends.fortran.expressions.type_specs import (
    read_type,
    split_star,
    split_type,
    with_star,
)
from naraview.frontends.fortran.names.entities import UNKNOWN, Record, TypeSpec, Variable
from naraview.frontends.fortran.names.scope import Scope
from naraview.frontends.fortran.source.lines import Fragment, words
from naraview.frontends.ir import (
    Call,
    Constant,
    Dimension,
    Expr,
    Intrinsic,
    Ref,
    Storage,
    Trait,
    Type,
    slots,
    subexpressions,
)
from naraview.frontends.reading import Unreadable

_TRAITS = {
    "allocatable": Trait.ALLOCATABLE,
    "pointer": Trait.POINTER,
    "target": Trait.TARGET,
    "contiguous": Trait.CONTIGUOUS,
    "optional": Trait.OPTIONAL,
    "value": Trait.BY_VALUE,
    "volatile": Trait.VOLATILE,
    "codimension": Trait.VOLATILE,  # other images may change it
    "parameter": Trait.CONSTANT,
    "intent(in)": Trait.INTENT_IN,
    "intent(out)": Trait.INTENT_OUT,
    "intent(inout)": Trait.INTENT_IN | Trait.INTENT_OUT,
}
_HARMLESS = words("""
    asynchronous bind protected pass nopass kind len
""")
_ONE = Constant(1, Type.INTEGER)
_DEFERRED = Dimension(None, None)
_MAX_RANK = 15


class Components(Scope):
    """Takes a type's declarations, in which no component hides a name from outside."""

    def __init__(self, owner: Record, host: Scope) -> None:
        super().__init__("block", owner.name, host, host.reading, host.modules)
        self.owner = owner

    def local(self, name: str) -> Variable:
        field = self.owner.fields[name] = Variable(name, owner=self.key)
        return field


@dataclass(eq=False)
class Variables:
    """Reads declarations into a scope."""

    scope: Scope
    access: dict[str, bool] = field(default_factory=dict)
    """Whether each name that a declaration speaks of is public."""
    shapes: dict[Variable, Fragment] = field(default_factory=dict)
    """Bounds wait for the last declaration, since they may use names that come later."""
    lengths: list[Expr] = field(default_factory=list)
    """The character lengths that are not constant."""
    automatic: set[Variable] = field(default_factory=set)
    _explicit_shapes: dict[str, tuple[Dimension, ...]] = field(default_factory=dict)

    def evaluate(self, text: Fragment) -> int | None:
        """The value of a kind or a length, if it is constant."""
        if text.code in ("*", ":"):
            return None
        expression = read_expression(text, self.scope)
        value = integer_value(expression)
        if value is None and varies(expression):
            self.lengths.append(expression)
        return value

    def read_type(self, text: Fragment) -> TypeSpec:
        return read_type(text, self.scope, self.evaluate)

    def read_whole_type(self, text: Fragment) -> TypeSpec:
        split = split_type(text)
        if split is None or split[1].code:
            raise text.unexpected("a type")
        return self.read_type(text)

    def take_type_of(self, variable: Variable, value: Fragment) -> None:
        found = read_expression(value, self.scope).type
        variable.set_type(TypeSpec(found, found.name.lower(), length=None))

    def data(self, objects: list[Fragment], values: list[Fragment]) -> None:
        """Keep the values of a DATA list that names only scalars."""
        variables = [self.scope.declared.get(item.code) for item in objects]
        scalars = [each for each in variables if isinstance(each, Variable) and not each.rank]
        if len(scalars) == len(objects) == len(values):
            for variable, value in zip(scalars, values, strict=True):
                if "*" not in value.code:
                    spec = self.scope.spec_of(variable)
                    constant = read_expression(value, self.scope)
                    variable.initial = converted(constant, spec.type, spec.length)

    def declaration(self, text: Fragment) -> None:
        split = split_type(text)
        if split is None:
            raise text.unexpected("a type")
        spec = self.read_type(split[0])
        attributes, entities = split_attributes(split[1])
        span = text.line.span
        for entity in entities:
            name, rest = entity.name()
            variable = self.scope.local(name)
            variable.declared = span
            variable.set_type(spec)
            for attribute in attributes:
                self.attribute(variable, attribute)
            if rest.code:
                self._details(variable, rest)

    def procedure(self, text: Fragment) -> None:
        """What follows PROCEDURE."""
        interface, rest = text.group()
        typed = split_type(interface)
        attributes, entities = split_attributes(rest)
        for entity in entities:
            variable = self.scope.local(entity.name()[0])
            variable.role, variable.declared = "procedure", text.line.span
            if typed and not typed[1].code:
                variable.set_type(self.read_type(interface))
            elif interface.code:
                variable.interface = self.scope.subprogram(interface.only_name())
            for attribute in attributes:
                self.attribute(variable, attribute)
                if attribute.code == "nopass" or attribute.code.startswith("pass("):
                    variable.passed_as = attribute.code[5:-1] if "(" in attribute.code else None
            slot = slots.of_variable(variable)
            if isinstance(self.scope, Components):
                slot = slots.of_component(variable.name)
            if variable.storage is Storage.MODULE or isinstance(self.scope, Components):
                self.scope.reading.link(slot, slots.OTHER_FILES)
            if (first := entity.partition("=>")[1]) is not None:
                save(variable)
                if "(" not in first.code:
                    self.scope.reading.link(slot, self.scope.subprogram(first.only_name()).key)

    def attribute(self, variable: Variable, text: Fragment) -> None:
        if text.code in _TRAITS:
            variable.traits |= _TRAITS[text.code]
            return
        word, rest = text.name()
        if word == "dimension":
            self.shape(variable, rest.inside())
        elif word == "codimension":
            variable.traits |= _TRAITS[word]
        elif word in ("save", "static"):
            save(variable)
        elif word == "automatic":
            self.automatic.add(variable)
        elif word in ("external", "intrinsic"):
            variable.role = "procedure" if word == "external" else "intrinsic"
        elif word in ("public", "private"):
            self.access[variable.name] = word == "public"
        elif word not in _HARMLESS:
            raise text.unexpected("an attribute")

    def shaped(self, entity: Fragment) -> Variable:
        """The variable of `name` or `name(bounds)`."""
        name, rest = entity.name()
        variable = self.scope.local(name)
        self._take_shape(variable, rest).expect_nothing()
        return variable

    def shape(self, variable: Variable, bounds: Fragment) -> None:
        variable.rank = len(bounds.split())
        if not 0 < variable.rank <= _MAX_RANK:
            variable.rank = 0
            raise Unreadable(f"an array must have 1 to {_MAX_RANK} dimensions")
        variable.dimensions = (_DEFERRED,) * variable.rank
        variable.any_rank = bounds.code == ".."
        self.shapes[variable] = bounds

    def constant(self, variable: Variable, text: Fragment) -> None:
        variable.traits |= Trait.CONSTANT
        variable.storage = Storage.MODULE if variable.storage is Storage.MODULE else Storage.SAVED
        variable.set_type(spec := self.scope.spec_of(variable))
        self._initialise(variable, text)
        value = variable.initial
        is_pair = (
            isinstance(value, Intrinsic)
            and (value.name, spec.type) == ("construct", Type.COMPLEX)
            and None not in map(fold, value.arguments)
        )
        if not variable.rank and (is_pair or isinstance(value, Constant)):
            variable.role = "constant"

    def settle_bounds(self, variable: Variable, bounds: Fragment) -> None:
        # Arrays that are declared together mostly share their shape.
        dimensions = self._explicit_shapes.get(bounds.code)
        if dimensions is None:
            dimensions = tuple(map(partial(self._dimension, variable), bounds.split()))
            if all(upper for _, upper in dimensions):
                self._explicit_shapes[bounds.code] = dimensions
        variable.dimensions = dimensions

    def _dimension(self, variable: Variable, text: Fragment) -> Dimension:
        before, after = text.partition(":")
        if text.code in (":", "..") and variable.traits & (Trait.POINTER | Trait.ALLOCATABLE):
            return _DEFERRED
        upper = after or before
        lower = self._bound(before) if after and before.code else _ONE
        if upper.code not in ("*", "", ".."):
            return Dimension(lower, self._bound(upper))
        if not variable.traits & Trait.CONSTANT:
            variable.traits |= Trait.ASSUMED_SIZE if upper.code == "*" else Trait.ASSUMED_SHAPE
        return Dimension(lower, None)

    def _bound(self, text: Fragment) -> Expr:
        self.scope.expect_integers(text.code)
        return folded(read_expression(text, self.scope))

    def _take_shape(self, variable: Variable, rest: Fragment) -> Fragment:
        if rest.code.startswith("("):
            bounds, rest = rest.group()
            self.shape(variable, bounds)
        if rest.code.startswith("["):
            variable.traits |= _TRAITS["codimension"]
            rest = rest.cut(rest.code.find("]") + 1)
        return rest

    def _details(self, variable: Variable, rest: Fragment) -> None:
        """What may follow a declared name: bounds, a length, a value."""
        star, rest = split_star(self._take_shape(variable, rest))
        if star.code:
            variable.set_type(with_star(variable.spec, star, self.scope, self.evaluate))
            rest = self._take_shape(variable, rest)
        if rest.code.startswith("=") and variable.traits & Trait.CONSTANT:
            self.constant(variable, rest.cut(1))
        elif rest.code.startswith(("=>", "/")):
            save(variable)
            if rest.code[0] == "=" and not rest.code.startswith("=>null("):
                variable.traits |= Trait.STARTS_POINTED
        elif rest.code.startswith("="):
            save(variable)
            self._initialise(variable, rest.cut(1))
        else:
            rest.expect_nothing()

    def _initialise(self, variable: Variable, text: Fragment) -> None:
        try:
            value = read_expression(text, self.scope)
        except Unreadable:
            if not variable.rank:
                raise
            return  # a table's values decide nothing, and it may be of any size
        spec = variable.spec
        scalar = None if variable.rank else converted(value, spec.type, spec.length)
        kept = variable.rank or spec == UNKNOWN or value.type is spec.type
        if self.scope.reading.macros:  # whose text may bind otherwise than a name does
            refs = (each for each in subexpressions(value) if isinstance(each, Ref))
            kept = kept and all(ref.symbol.name not in self.scope.reading.macros for ref in refs)
        variable.initial = scalar or (value if kept else None)


def varies(expression: Expr) -> bool:
    """Whether it may differ from call to call."""
    return any(
        isinstance(part, Call)
        or (isinstance(part, Ref) and not part.symbol.traits & (Trait.CONSTANT | Trait.UNSEEN))
        for part in subexpressions(expression)
    )


def split_attributes(text: Fragment) -> tuple[list[Fragment], list[Fragment]]:
    """The attributes and the entities of a declaration, after its type."""
    before, after = text.partition("::")
    if after is not None:
        return before.split()[1:], after.split()
    entities = text.without(",").split()
    if "/" not in text.code:
        return [], entities
    # Commas inside the old `/values/` separate nothing.
    kept, inside = [], False
    for entity in entities:
        if not inside:
            kept.append(entity)
        inside ^= len(entity.split("/")) % 2 == 0
    return [], kept


def save(variable: Variable) -> None:
    if variable.storage is Storage.LOCAL:
        variable.storage = Storage.SAVED
