"""Gives each thread a threadprivate allocatable array of the first thread's bounds.

`copyin` would be shorter, but gfortran leaves old lower bounds in place and flang rejects it.
"""

from abc import ABC

from naraview.frontends import ir
from naraview.frontends.fortran.names.entities import Variable
from naraview.transforms.dialect import Code, nested
from naraview.transforms.edits import Edit, Refusal
from naraview.transforms.fortran.declarations import Storage
from naraview.transforms.terms import Term


class ThreadArrays(Storage, ABC):
    def allocation(self, symbol: ir.Symbol) -> tuple[list[Edit], Code, Code]:
        """Declarations, what the first thread does alone, and what each thread then does."""
        name, use = self._reach(symbol)
        ready, low, high = (self.fresh_name(symbol.name, end) for end in ("ready", "low", "high"))
        axes, word = range(1, len(symbol.dimensions) + 1), self.keyword
        declarations = [f"{word('logical')}{self._colons} {ready}"]
        note = self.assign(ready, self.intrinsic("allocated", name))
        differs = f"{word('.not.')} {ready}"
        if axes:
            ends = self.listed([f"{low}({axes[-1]})", f"{high}({axes[-1]})"])
            declarations.append(f"{word('integer')}{self._colons} {ends}")
            for end, inquiry in ((low, "lbound"), (high, "ubound")):
                note += self.assign(end, "0")
                note.append(f"{word('if')} ({ready}) {end} = {self.intrinsic(inquiry, name)}")
                test = self.compare(self.intrinsic(inquiry, name), "/=", Term.named(end))
                differs += f" {word('.or.')} {self.intrinsic('any', test)}"
        bounds = f"({self.listed([f'{low}({n}):{high}({n})' for n in axes])})" if axes else ""
        held = self.intrinsic("allocated", name)
        fit = nested(self.when(held), [f"{word('if')} ({differs}) {word('deallocate')} ({name})"])
        lacking = f"{ready} {word('.and. .not.')} {held}"
        fit.append(f"{word('if')} ({lacking}) {word('allocate')} ({name}{bounds})")
        if use:
            note, fit = (nested((word("block"), self.end("block")), [use, *c]) for c in (note, fit))
            fit.insert(0, word("continue"))  # a BLOCK that came first would be the whole region
        self._check_unsaved()
        return [self.declaration(each) for each in declarations], note, fit

    def _reach(self, symbol: ir.Symbol) -> tuple[str, str]:
        """Its name here, and any USE statement that this takes."""
        root, routine = symbol.root, self.routine
        holder = symbol.parent
        is_plain = isinstance(symbol, Variable) and not symbol.spec.polymorphic
        if not is_plain or (
            holder and (holder.dimensions or symbol.traits & ir.Trait.BEHIND_POINTER)
        ):
            raise Refusal(f"each thread would need its own '{symbol.name}' allocated")
        path = symbol.name.removeprefix(root.name)
        if root in routine.symbols.values():
            return self.name_of(root) + path, ""
        hosts = [each for each in self.project.routines if routine.key.startswith(f"{each.key}::")]
        is_hidden = any(root.name in each.symbols for each in (routine, *hosts))
        if routine.key.startswith(f"{root.owner}::") and not is_hidden:
            return self.name_of(root) + path, ""
        if root.storage is ir.Storage.MODULE and self.project.may_use(routine, root):
            only = self.listed([self._spelled(root.owner), self.keyword("only")])
            return self.name_of(root) + path, f"{self.keyword('use')} {only}: {self.name_of(root)}"
        raise Refusal(
            f"each thread must allocate its own '{root.name}', which {routine.name} cannot name; "
            "make it a public variable of a module that this file uses"
        )
