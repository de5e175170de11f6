"""Gives each thread a threadprivate allocatable or pointer array of the first thread's bounds.

`copyin` would be shorter, but gfortran leaves old lower bounds in place and flang rejects it.
"""

from abc import ABC

from naraview.frontends import ir
from naraview.frontends.fortran.names.entities import Variable
from naraview.transforms.dialect import Code, nested
from naraview.transforms.edits import Edit, Order, Refusal, insertion, lines_of
from naraview.transforms.fortran.declarations import Storage
from naraview.transforms.fortran.layout import SENTINEL, laid_out
from naraview.transforms.terms import Term


class ThreadArrays(Storage, ABC):
    def allocation(self, symbol: ir.Symbol) -> tuple[list[Edit], Code, Code]:
        """Declarations, what the first thread does alone, and what each thread then does."""
        root, routine, holder = symbol.root, self.routine, symbol.parent
        is_plain = isinstance(symbol, Variable) and not symbol.spec.polymorphic
        if not is_plain or (
            holder and (holder.dimensions or symbol.traits & ir.Trait.BEHIND_POINTER)
        ):
            raise Refusal(f"each thread would need its own '{symbol.name}' allocated")
        hosts = [each for each in self.project.routines if routine.key.startswith(f"{each.key}::")]
        is_hidden = any(root.name in each.symbols for each in (routine, *hosts))
        is_inside = routine.key.startswith(f"{root.owner}::")
        is_named = root in routine.symbols.values() or (is_inside and not is_hidden)
        is_foreign = root.storage is ir.Storage.MODULE and not is_inside
        is_locked = is_foreign and root.declared and "protected" in root.declared.file.text.lower()
        if is_locked or not (is_named or (is_foreign and self.project.may_use(routine, root))):
            if not (is_foreign and self.project.may_use(routine, root, if_public=True)):
                raise Refusal(
                    f"each thread must allocate its own '{root.name}', which {routine.name} "
                    "cannot name; move it to a module that this file uses"
                )
            return self._by_its_module(symbol)
        declarations, note, fit = self._matching(symbol, self._colons)
        if not is_named:
            note, fit = (self._using(root.owner, self.name_of(root), code) for code in (note, fit))
            fit.insert(0, self.keyword("continue"))  # or the BLOCK would be the whole region
        self._check_unsaved()
        return [self.declaration(each) for each in declarations], note, fit

    def _matching(self, symbol: ir.Symbol, attributes: str) -> tuple[list[str], Code, Code]:
        """Declarations, code that notes the array's bounds, and code that gives it those."""
        name = self.name_of(symbol.root) + symbol.name.removeprefix(symbol.root.name)
        ready, low, high = (self.fresh_name(symbol.name, end) for end in ("ready", "low", "high"))
        axes, word = range(1, len(symbol.dimensions) + 1), self.keyword
        held = self.intrinsic(
            "associated" if ir.Trait.POINTER in symbol.traits else "allocated", name
        )
        declarations, note = [f"{word('logical')}{attributes} {ready}"], self.assign(ready, held)
        differs = f"{word('.not.')} {ready}"
        if axes:
            ends = self.listed([f"{low}({axes[-1]})", f"{high}({axes[-1]})"])
            declarations.append(f"{word('integer')}{attributes} {ends}")
            for end, inquiry in ((low, "lbound"), (high, "ubound")):
                bound = self.intrinsic(inquiry, name)
                note += self.assign(end, "0")
                note.append(f"{word('if')} ({ready}) {end} = {bound}")
                test = self.compare(bound, "/=", Term.named(end))
                differs += f" {word('.or.')} {self.intrinsic('any', test)}"
        bounds = f"({self.listed([f'{low}({n}):{high}({n})' for n in axes])})" if axes else ""
        fit = nested(self.when(held), [f"{word('if')} ({differs}) {word('deallocate')} ({name})"])
        lacking = f"{ready} {word('.and. .not.')} {held}"
        fit.append(f"{word('if')} ({lacking}) {word('allocate')} ({name}{bounds})")
        return declarations, note, fit

    def _using(self, module: str, name: str, code: Code) -> Code:
        only = self.listed([self._spelled(module), self.keyword("only")])
        use = f"{self.keyword('use')} {only}: {name}"
        return nested(self.block(), [use, *code])

    def _by_its_module(self, symbol: ir.Symbol) -> tuple[list[Edit], Code, Code]:
        """Only its own module can allocate a private or protected array."""
        root = symbol.root
        declared = root.declared and self.project.current(root.declared)
        members = [
            each
            for each in self.project.routines
            if each.key == f"{root.owner}::{each.name}" and declared
            if each.span.file is declared.file
        ]
        if not members:
            raise Refusal(f"the module {root.owner} cannot allocate '{root.name}' for each thread")
        owner = type(self)(self.project, min(members, key=lambda each: each.span.start))
        name, edits = owner._allocator(symbol)
        call = self._using(root.owner, name, [f"{self.keyword('call')} {name}"])
        return edits, [], [self.keyword("continue"), *call]

    def _allocator(self, symbol: ir.Symbol) -> tuple[str, list[Edit]]:
        """A public subroutine that each thread calls. It goes before this, the module's first."""
        listing, word = self.listing, self.keyword
        contains = listing.at(self.routine.span.start - 1)
        line = lines_of(contains.span)
        if contains.kind != "contains" or listing.touching(line) != [contains]:
            raise Refusal(f"the module {symbol.owner} needs its CONTAINS on a line of its own")
        above = listing.between(0, contains.span.start)
        unit = [s.code for s in above if s.code.startswith(("submodule(", f"module{symbol.owner}"))]
        if unit[-1:] != [f"module{symbol.owner}"]:
            raise Refusal(f"each thread must allocate its own '{symbol.name}' in a submodule")
        owners = [s.owner for s in self.project.module_variables if s.name == symbol.root.name]
        place = sorted(owners).index(symbol.owner)  # a routine may use all those modules
        name = self.fresh_name(symbol.name, f"thread{place or 's'}")
        declarations, note, fit = self._matching(symbol, f", {word('save')} ::")
        master, end, barrier = (
            word(f"{SENTINEL} {w}") for w in ("master", "end master", "barrier")
        )
        code = nested(
            (f"{word('subroutine')} {name}", f"{word('end subroutine')} {name}"),
            [*declarations, master, *note, end, barrier, *fit],
        )
        margin = listing.margin(listing.at(self.routine.span.start))
        places = {line.start: [f"{word('public')} :: {name}"], line.end: code}
        return name, [
            insertion(self.file, offset, laid_out(listing, lines, margin), Order.HEADER)
            for offset, lines in places.items()
        ]
