"""A mode graph: paths that must have the same or the opposite mode, by union-find."""

from collections.abc import Hashable
from typing import NamedTuple

IN, OUT, UNKNOWN = 1, -1, 0


class Path(NamedTuple):
    """A place in a goal's arguments. With `sign` -1, as seen from the other side."""

    node: int
    sign: int = 1

    def inverted(self, sign: int = -1) -> "Path":
        return Path(self.node, self.sign * sign)


class ModeGraph:
    def __init__(self) -> None:
        self._parents: list[Path] = []
        self._modes: dict[int, int] = {}
        self._children: list[dict[Hashable, Path]] = []
        self._conflicting: set[int] = set()

    def new(self) -> Path:
        self._parents.append(Path(len(self._parents)))
        self._children.append({})
        return self._parents[-1]

    def _root(self, path: Path) -> Path:
        while (parent := self._parents[path.node]).node != path.node:
            above = self._parents[path.node] = self._parents[parent.node].inverted(parent.sign)
            path = above.inverted(path.sign)
        return path

    def child(self, path: Path, step: Hashable) -> Path:
        root = self._root(path)
        children = self._children[root.node]
        if step not in children:
            children[step] = self.new()
        return children[step].inverted(root.sign)

    def has_parts(self, path: Path) -> bool:
        return bool(self._children[self._root(path).node])

    def same(self, path: Path) -> int:
        """A number that all paths united with this one share."""
        return self._root(path).node

    def in_conflict(self, path: Path) -> bool:
        return self._root(path).node in self._conflicting

    def mode(self, path: Path) -> int:
        root = self._root(path)
        return UNKNOWN if self.in_conflict(root) else self._modes.get(root.node, 0) * root.sign

    def require(self, path: Path, mode: int) -> bool:
        """False if this is a new conflict."""
        root = self._root(path)
        agrees = self._modes.setdefault(root.node, mode * root.sign) == mode * root.sign
        return agrees or self.conflict(root)

    def conflict(self, *paths: Path) -> bool:
        """Mark paths unknown. True if one of them was so already."""
        known = any(map(self.in_conflict, paths))
        self._conflicting.update(self._root(path).node for path in paths)
        return known

    def unite(self, first: Path, second: Path) -> bool:
        """Give two paths, and all below them, the same modes. False if that is a new conflict."""
        agrees, pending = True, [(first, second)]
        while pending:
            one, other = map(self._root, pending.pop())
            if one.node == other.node:
                agrees &= one.sign == other.sign or self.conflict(one)
            elif self.mode(one) * self.mode(other) < 0:
                agrees &= self.conflict(one, other)
            elif not (self.in_conflict(one) or self.in_conflict(other)):
                pending += self._merge(one, other)
        return agrees

    def _merge(self, one: Path, other: Path) -> list[tuple[Path, Path]]:
        sign = one.sign * other.sign
        self._parents[other.node] = Path(one.node, sign)
        if other.node in self._modes:
            self._modes[one.node] = self._modes.pop(other.node) * sign
        kept = self._children[one.node]
        moved = ((step, path.inverted(sign)) for step, path in self._children[other.node].items())
        return [(kept.setdefault(step, path), path) for step, path in moved]
