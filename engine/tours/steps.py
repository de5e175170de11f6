"""The steps of a tour, read from the keys that TOML and Python share."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from naraview.engine import cameras
from naraview.engine.layout import formulas
from naraview.errors import UsageError
from naraview.names import unknown
from naraview.scenes.model import Camera, Scene, Sheet

Reader = Callable[[Any], Any]
_Span = tuple[float, float] | tuple[()]

EASINGS: dict[str, Callable[[float], float]] = {
    "smooth": lambda t: t * t * (3 - 2 * t),
    "linear": lambda t: t,
    "in": lambda t: t * t,
    "out": lambda t: t * (2 - t),
}


class BadKey(UsageError):
    """A fault that a file can place by its key."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


@dataclass(frozen=True)
class Step:
    """Changes of scene, layers, selection and caption come first. The rest take `seconds`."""

    seconds: float = 2.0
    ease: str | None = None
    caption: str | None = None
    callout: Mapping[str, Any] | None = None
    """Its `text`, and what it points `at`. Empty, it removes the last one."""
    scene: Mapping[str, Any] | Scene | Sheet | None = None
    apply: tuple[str, ...] = ()
    hide: tuple[str, ...] = ()
    show: tuple[str, ...] = ()
    select: int | str | None = None
    fly_to: int | str | None = None
    camera: Mapping[str, Any] = field(default_factory=dict)
    orbit: float = 0.0
    sweep: _Span | None = None
    """From one step of access time to another. Empty, it brings all of them back."""
    play: _Span | None = None
    place: str = ""
    """Where the step was written, for messages."""


def continued(request: dict[str, Any], step: Step) -> dict[str, Any]:
    """The keys of the scene after a step: they add up, until a step names a file again."""
    keys = dict(step.scene) if isinstance(step.scene, Mapping) else {}
    request = keys if "file" in keys else request | keys
    return request | ({"apply": (*request.get("apply", ()), *step.apply)} if step.apply else {})


def read_step(keys: Mapping[str, Any], place: str) -> Step:
    return Step(**read_table(keys, _STEP), place=place)


def read_table(keys: Mapping[str, Any], readers: Mapping[str, Reader]) -> dict[str, Any]:
    values = {}
    for key, value in keys.items():
        if key not in readers:
            raise BadKey(key, unknown("key", key, readers))
        try:
            values[key] = readers[key](value)
        except UsageError as error:
            raise BadKey(getattr(error, "key", key), f"{key}: {error}") from error
    return values


def number(low: float = -1e9, high: float = 1e9) -> Reader:
    def read(value: Any) -> float:
        if type(value) is bool or not isinstance(value, int | float):
            raise UsageError(f"expected a number, not {value!r}")
        if not low <= value <= high:
            raise UsageError(f"expected a number from {low:g} to {high:g}, not {value}")
        return value

    return read


def instance(kind: Any, wanted: str) -> Reader:
    def read(value: Any) -> Any:
        if not isinstance(value, kind) or (type(value) is bool and kind is not bool):
            raise UsageError(f"expected {wanted}, not {value!r}")
        return value

    return read


text = instance(str, "text in quotes")
frame_rate = number(1, 120)
flag = instance(bool, "true or false")
table = instance(Mapping, "a table")


def integer(low: float = -1e15) -> Reader:
    return lambda value: number(low, 1e15)(instance(int, "a whole number")(value))


def several(each: Reader) -> Reader:
    """A list, or a single item."""
    return lambda value: tuple(map(each, value if isinstance(value, list | tuple) else [value]))


texts = several(text)


def table_of(each: Reader) -> Reader:
    """A table with any keys."""
    return lambda value: read_table(table(value), dict.fromkeys(value, each))


def choice(known: Collection[str]) -> Reader:
    def read(value: Any) -> Any:
        if text(value) not in known:
            raise UsageError(unknown("choice", value, known))
        return value

    return read


def numbers(count: int, each: Reader) -> Reader:
    def read(value: Any) -> tuple[float, ...]:
        if not isinstance(value, list | tuple) or len(value) != count:
            raise UsageError(f"expected a list of {count} numbers, not {value!r}")
        return tuple(map(each, value))

    return read


def _camera(value: Any) -> dict[str, Any]:
    """Only what the step sets: the rest stays as it is."""
    if isinstance(value, str | Camera):
        return (cameras.parse(value) if isinstance(value, str) else value.checked())._asdict()
    readers = dict.fromkeys(Camera._fields, number()) | {"focus": numbers(3, number())}
    parts = read_table(table(value), readers)
    Camera(**parts).checked()
    return parts


def _span(whole: tuple[float, float], each: Reader) -> Reader:
    def read(value: Any) -> Any:
        return (whole if value else ()) if isinstance(value, bool) else numbers(2, each)(value)

    return read


_node = instance(int | str, 'a stable name, "line N" or an HTG id')


def _caption(value: Any) -> Any:
    if formulas.FORMULA.search(text(value)):
        formulas.typeset(value, 10, (0, 0, 0), math.inf)  # a wrong formula is named with its line
    return value


def _callout(value: Any) -> dict[str, Any]:
    if value == "":
        return {}
    thing = table_of(instance(int | str, "text or a whole number"))
    readers = {"text": _caption, "at": lambda at: (thing if isinstance(at, Mapping) else _node)(at)}
    if (keys := read_table(table(value), readers)).keys() != readers.keys():
        raise UsageError('expected text and at, as in { text = "Here", at = "line 6" }')
    return keys


_STEP: dict[str, Reader] = {
    "seconds": number(0, 3600),
    "ease": choice(EASINGS),
    "caption": _caption,
    "callout": _callout,
    "scene": instance(Mapping | Scene | Sheet, "a table"),
    "apply": texts,
    "hide": texts,
    "show": texts,
    "select": _node,
    "fly_to": _node,
    "camera": _camera,
    "orbit": number(-36_000, 36_000),
    "sweep": _span((-math.inf, math.inf), number(0)),
    "play": _span((0, 1), number(0, 1)),
}
