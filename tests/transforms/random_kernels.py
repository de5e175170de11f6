"""Loops with temporaries, conditions, reductions, calls, jumps and awkward ranges."""

import random

from tests.transforms.kernels import DRIVER, HELPERS, fixed_form, kernel

OUTER = ["1, n", "1, n", "2, n-1", "n, 1, -1", "1, n, 2", "n, m, -3", "m, n", "1, n, inc"]
INNER = ["1, m", "1, m", "1, i", "i, n", "i+1, m+1", "m, 1, -1", "1, min(m, 2*i)", "1, m, 2"]
COMMON = "integer scale\ncommon /work/ t, w, scale\n"
THROUGH_COMMON = f"""\
subroutine spread(v)
  integer v, t, w(0:3)
  {COMMON}
  t = v*scale
  w = t + [1, 2, 3, 4]
end
"""
MAIN = "call try('whole')\nend\n"


class Writer:
    def __init__(self, seed, whole=False):
        self.whole = whole
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.label = 0
        self.labelled = self.random.random() < 0.4

    def subscript(self, index):
        return index + self.pick(["", "", "", "", "+1", "-1", "+2"])

    def element(self, indices):
        if len(indices) == 2:
            first, second = self.pick([indices, indices, indices[::-1]])
            return f"c({self.subscript(first)}, {self.subscript(second)})"
        own = self.subscript(indices[0])
        return self.pick([f"a({own})", f"b({own})", f"a({own})", f"c({own}, 1)"])

    def value(self, indices):
        other = self.pick([self.element(indices), f"b({indices[-1]})", indices[-1], "n"])
        return f"{self.element(indices)} {self.pick('+-')} {self.pick(['', '2*'])}{other}"

    def statements(self, indices):
        target, value, other = self.element(indices), self.value(indices), self.value(indices)
        if self.whole and self.random.random() < 0.3:
            return [f"call spread({value})", f"{target} = w(2) - t + {self.pick(['1', 'scale'])}"]
        return self.pick(
            [
                [f"{target} = {value}"],
                [f"{target} = {value}"],
                [f"{target} = {target} + {indices[-1]}"],
                [f"t = {value}", f"{target} = t*3 + t"],
                [f"t = {value}", f"{target} = t", f"t = t + {other}", "u = t", f"{target} = u"],
                [f"if ({value} > 0) then", f"  u = {other}", f"  {target} = u", "end if"],
                [f"if ({value} > 2) t = {other}"],
                [f"{target} = t", f"t = {value}"],
                [f"{target} = {self.element(indices)}", f"u = {value}", f"{target} = u"],
                ["do p = 1, " + indices[-1], f"  {target} = {target} + p", "end do"],
                [f"x = x + {self.element(indices)}"],
                [f"x = max(x, {value})"],
                [f"call put(t, {value})", f"{target} = t"],
                [f"call bump({target}, {indices[-1]})"],
                [f"if ({value} > 3) cycle"],
                ["do p = 0, 3", f"  w(p) = {value} + p", "end do", f"{target} = w(0) - w(3)"],
                [f"w(1) = {value}", f"{target} = w(1) + w(2)"],
                *(
                    [
                        [f"k = k + {self.pick(['1', '2', 'inc', 'i'])}", f"b(k) = {value}"],
                        [f"a(k) = {indices[0]}", "k = k + inc"],
                        self.loop("j", self.pick(INNER), indices),
                    ]
                    if len(indices) == 1
                    else []
                ),
            ]
        )

    def loop(self, index, bounds, outer=(), perfect=False):
        indices = (*outer, index)
        if perfect:
            body = self.loop("j", self.pick(INNER), indices)
        else:
            count = self.pick([1, 1, 2] if outer else [1, 2, 2, 3])
            body = [line for _ in range(count) for line in self.statements(indices)]
        last, lines = body[-1], [f"  {line}" if not line[0].isdigit() else line for line in body]
        if not self.labelled:
            return [f"do {index} = {bounds}", *lines, "end do"]
        if last[0].isdigit():
            return [f"do {last.split()[0]} {index} = {bounds}", *lines]
        self.label += self.pick([1, 10])
        if last.startswith(("a(", "b(", "c(")) and self.pick([True, False]):
            return [f"do {self.label} {index} = {bounds}", *lines[:-1], f"{self.label} {last}"]
        return [f"do {self.label} {index} = {bounds}", *lines, f"{self.label} continue"]

    def source(self):
        bounds = self.pick(OUTER)
        lines = ["i = -3", "j = -4", "k = 1", "p = 8", "t = 5", "u = 6", "w = 2"]
        lines += self.loop("i", bounds, perfect=self.random.random() < 0.4)
        if self.random.random() < 0.3:
            lines += self.loop("i", bounds)
        live = [name for name in ("i", "j", "k", "p", "t", "w(1)") if self.random.random() < 0.2]
        lines.append(f"last = {' + '.join(f'{7**n}*{v}' for n, v in enumerate(live)) or '0'}")
        if self.whole:
            driver = DRIVER.replace("kernel, name", "name").replace("  external kernel\n", "")
            text = kernel("\n".join(["scale = 3", *lines]), COMMON)
            return text + HELPERS + THROUGH_COMMON + driver + MAIN, "main.f90"
        text = kernel("\n".join(lines)) + HELPERS
        return (fixed_form(text), "kernel.f") if self.pick([0, 1]) else (text, "kernel.f90")


def random_kernel(seed, whole=False):
    """Its text, and its file's name. A whole program also passes temporaries in COMMON."""
    return Writer(seed, whole).source()
