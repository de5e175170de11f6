"""Polynomials and conditions over names, as source text."""

from dataclasses import dataclass

from naraview.analysis.dependence.naming import Name
from naraview.analysis.symbolic.atoms import Term
from naraview.analysis.symbolic.formulas import Formula
from naraview.analysis.symbolic.polynomials import Atom, Monomial, Poly


@dataclass(frozen=True)
class Syntax:
    words: dict[str, str]
    """For relations, and templates for functions."""

    @property
    def wide(self) -> "Syntax":
        """With its arithmetic in 64 bits."""
        return Syntax(self.words | {"name": self.words["wide"]})

    def poly(self, poly: Poly) -> str:
        parts = sorted(poly, key=lambda part: (part[1] < 0, not part[0]))
        text = " ".join(f"{'-' if c < 0 else '+'} {self._product(m, abs(c))}" for m, c in parts)
        return "-" + text[2:] if text.startswith("-") else text[2:] or "0"

    def formula(self, formula: Formula) -> str:
        word = self.words[formula.relation]
        if not formula.poly:
            texts = (self.formula(p) if p.poly else f"({self.formula(p)})" for p in formula.parts)
            return f" {word} ".join(texts)
        left = Poly([part for part in formula.poly if part[0] and part[1] > 0])
        if not left:
            return f"{self.poly(-formula.poly.varying)} <= {formula.poly.offset}"
        return f"{self.poly(left)} {word} {self.poly(left - formula.poly)}"

    def _product(self, monomial: Monomial, scale: int) -> str:
        factors = [self.words["large"].format(scale) if scale >= 2**31 else str(scale)]
        factors = factors * (scale != 1 or not monomial)
        return "*".join(factors + [self._atom(atom) for atom in monomial])

    def _atom(self, atom: Atom) -> str:
        if isinstance(atom, Name):
            return self.words.get("name", "{}").format(atom.text)
        assert isinstance(atom, Term)
        texts = [self.poly(argument) for argument in atom.arguments]
        if atom.operator in ("quotient", "triangle"):
            texts = [text if text.isalnum() else f"({text})" for text in texts]
        if atom.operator == "quotient" and atom.arguments[1].constant is None:
            texts[1] = self.words["nonzero"].format(texts[1])  # the loop may never divide
        test = self.formula(atom.test) if atom.operator == "choice" else ""
        return self.words[str(atom.operator)].format(*texts, test=test)


_COMMON = {">=": ">=", "==": "==", "quotient": "({0}/{1})", "triangle": "({0}*({0} - 1)/2)"}
SYNTAXES = {
    "fortran": Syntax(
        _COMMON
        | {"!=": "/=", "and": ".and.", "or": ".or.", "choice": "merge({0}, {1}, {test})"}
        | {"max": "max({0}, {1})", "min": "min({0}, {1})", "not": ".not. "}
        | {"nonzero": "({0} + merge(1, 0, {0} == 0))", "large": "{}_8", "wide": "int({}, 8)"}
    ),
    "c": Syntax(
        _COMMON
        | {"!=": "!=", "and": "&&", "or": "||", "choice": "({test} ? {0} : {1})"}
        | {"max": "({0} > {1} ? {0} : {1})", "min": "({0} < {1} ? {0} : {1})", "not": "!"}
        | {"nonzero": "({0} ? {0} : 1)", "large": "{}", "wide": "(long){}"}
    ),
}
