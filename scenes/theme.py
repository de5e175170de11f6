"""Themes: the colour of each category. Builders name categories and never colours."""

from dataclasses import dataclass
from functools import cache, lru_cache

from naraview.errors import UsageError
from naraview.names import unknown

Colour = tuple[int, int, int]

# In the greyscale theme, categories that are seen together differ in lightness, and hues keep
# to the blue-orange axis that colour-blind readers see.
# fmt: off
_COLOURS = {
    #               dark       paper      greyscale
    "sky":         ("#1a2440", "#ffffff", "#ffffff"),
    "ground":      ("#0a0f1c", "#ffffff", "#ffffff"),
    "text":        ("#eef2fb", "#161b26", "#000000"),
    "muted":       ("#a9b8dc", "#4d5870", "#444444"),
    "line":        ("#7388bd", "#76829c", "#707070"),
    "neutral":     ("#9aa7c2", "#aab3c5", "#d0d0d0"),
    "selection":   ("#5ff2ff", "#00a2c7", "#000000"),
    # Accesses, dependences and the floor.
    "read":        ("#3f8cff", "#3f8cff", "#bfe2ff"),
    "write":       ("#f0443c", "#e8392f", "#5c2600"),
    "both":        ("#b05cf0", "#a455e6", "#d98200"),
    "lifetime":    ("#22c573", "#17a85f", "#2f86c9"),
    "anti":        ("#ffcf26", "#f2b705", "#1a1a1a"),
    "flow":        ("#22c573", "#17a85f", "#2f86c9"),
    "control":     ("#a9b8dc", "#4d5870", "#707070"),
    "output":      ("#ff8fc7", "#f77fbe", "#f5e663"),
    "grid":        ("#86a8f0", "#5d7cba", "#707070"),
    "floor":       ("#1b2646", "#f0f3f9", "#f6f6f6"),
    "cell":        ("#344a80", "#cbd8f0", "#dadada"),
    "unused":      ("#232f52", "#e4e9f3", "#eeeeee"),
    "blocking":    ("#8a6f14", "#ffdf70", "#595959"),
    # Statements.
    "root":        ("#f0443c", "#e8392f", "#8f3d00"),
    "loop":        ("#f0443c", "#e8392f", "#8f3d00"),
    "branch":      ("#ffcf26", "#f2b705", "#e8a317"),
    "call":        ("#2f52d9", "#1f3bb0", "#071d45"),
    "statement":   ("#9aa7c2", "#aab3c5", "#e2e2e2"),
    # Verdicts.
    "parallel":    ("#22c573", "#12924f", "#56b4e9"),
    "fixable":     ("#ffcf26", "#d99a00", "#b86e00"),
    "serial":      ("#ff6b61", "#d62d24", "#3d1800"),
    "unknown":     ("#a9b8dc", "#6b7690", "#c4c4c4"),
    # The steps of a schedule, from the first to the last.
    "front0":      ("#4a5fc1", "#3b4aa0", "#1a1a1a"),
    "front1":      ("#3f7fc4", "#33689f", "#383838"),
    "front2":      ("#2f9bb8", "#27839a", "#545454"),
    "front3":      ("#25b3a2", "#1f9c8a", "#707070"),
    "front4":      ("#4cc784", "#3fb271", "#8c8c8c"),
    "front5":      ("#8bd65c", "#78c24f", "#a6a6a6"),
    "front6":      ("#c8e041", "#b5cf30", "#c0c0c0"),
    "front7":      ("#fde74c", "#ecd52a", "#d8d8d8"),
    # Source text.
    "keyword":     ("#82b4ff", "#1f4fc4", "#003c78"),
    "comment":     ("#8391b5", "#6b7690", "#666666"),
    "number":      ("#ffb27a", "#a84b00", "#5c2600"),
    "string":      ("#8fe0a8", "#157a42", "#5c2600"),
    # A PIE64's units, and its messages beside "read" and "write".
    "running":     ("#22c573", "#17a85f", "#9fd4f5"),
    "waiting":     ("#ff9d3c", "#f08a1c", "#7a3400"),
    "idle":        ("#4a5b8c", "#c3cbdc", "#ececec"),
    "suspended":   ("#c9d3ea", "#66718c", "#8c8c8c"),
    "glow":        ("#a6ffd4", "#3fd693", "#56b4e9"),
    "transfer":    ("#5ff2ff", "#0b9aa8", "#000000"),
    "allocation":  ("#ff8fc7", "#d6519a", "#f5e663"),
    "activation":  ("#ffe45c", "#c9a000", "#e69f00"),
    "miss":        ("#b05cf0", "#8a3fd1", "#2f6ea8"),
    "local":       ("#22c573", "#12924f", "#56b4e9"),
    "remote":      ("#ff6b61", "#d62d24", "#3d1800"),
    # Things that only need telling apart.
    "series0":     ("#3f8cff", "#2f74e0", "#0b3a75"),
    "series1":     ("#ff9d3c", "#e87a0c", "#e69f00"),
    "series2":     ("#22c573", "#12924f", "#2f86c9"),
    "series3":     ("#ff8fc7", "#d6519a", "#f5e663"),
    "series4":     ("#b05cf0", "#8a3fd1", "#8f3d00"),
    "series5":     ("#3fd8e0", "#0b9aa8", "#9fd4f5"),
    "series6":     ("#ffcf26", "#b8900a", "#111111"),
    "series7":     ("#f0443c", "#d62d24", "#8c8c8c"),
}
# fmt: on
THEMES = ("dark", "paper", "greyscale")
_OTHER_NAMES = {"light": "paper"} | dict.fromkeys(("grey", "gray", "grayscale"), "greyscale")

FACE_BRIGHTNESS = (0.62, 0.86, 1.06)
"""Of the faces of a box that look along x, y and z."""
EDGE_BRIGHTNESS = 0.35
GHOST_OPACITY = 0.42
GHOST_INK = "line"
"""The category of faint words, which must still be read."""
_READABLE_CONTRAST, _VISIBLE_CONTRAST = 4.5, 1.75


@dataclass(frozen=True, eq=False)
class Theme:
    name: str
    colours: dict[str, Colour]

    @property
    def is_dark(self) -> bool:
        return luminance(self.colour("sky")) < 0.2

    def colour(self, category: str) -> Colour:
        return self.colours.get(category, self.colours["neutral"])

    def ink(self, category: str) -> Colour:
        """The category's colour, moved toward that of plain text until it reads well."""
        return _standing_out(self, category, _READABLE_CONTRAST)

    def stroke(self, category: str) -> Colour:
        """The same, until a thin line of it can be seen."""
        return _standing_out(self, category, _VISIBLE_CONTRAST)

    def ink_on(self, category: str) -> Colour:
        """The colour for text on a tile of this category."""
        fill = self.colour(category)
        best = max(self.colour("text"), self.colour("ground"), key=lambda c: contrast(c, fill))
        starkest = max((0, 0, 0), (255, 255, 255), key=lambda c: contrast(c, fill))
        return best if contrast(best, fill) >= _READABLE_CONTRAST else starkest


@cache
def theme_named(name: str) -> Theme:
    name = _OTHER_NAMES.get(name, name)
    if name not in THEMES:
        raise UsageError(unknown("theme", name, THEMES))
    column = THEMES.index(name)
    return Theme(name, {category: _parse(row[column]) for category, row in _COLOURS.items()})


@lru_cache(maxsize=1024)
def _standing_out(theme: Theme, category: str, least: float) -> Colour:
    own, plain, sky = theme.colour(category), theme.colour("text"), theme.colour("sky")
    behind = [sky]
    if least >= _READABLE_CONTRAST:  # words also lie on the floor, and on a tint of themselves
        behind += [theme.colour("floor"), theme.colour("unused"), mix(sky, own, 0.2)]
    shades = (mix(own, plain, twentieths / 20) for twentieths in range(20))
    return next((s for s in shades if all(contrast(s, each) >= least for each in behind)), plain)


def mix(first: Colour, second: Colour, share: float) -> Colour:
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(first, second, strict=True))
    return red, green, blue


def hexadecimal(colour: Colour) -> str:
    return "#" + bytes(colour).hex()


def luminance(colour: Colour) -> float:
    """As WCAG defines it."""
    shares = (part / 255 for part in colour)
    red, green, blue = (
        float(s / 12.92 if s <= 0.04045 else ((s + 0.055) / 1.055) ** 2.4) for s in shares
    )
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def contrast(first: Colour, second: Colour) -> float:
    darker, lighter = sorted((luminance(first), luminance(second)))
    return (lighter + 0.05) / (darker + 0.05)


def _parse(code: str) -> Colour:
    red, green, blue = bytes.fromhex(code[1:])
    return red, green, blue
