from itertools import combinations

import numpy as np
import pytest

from naraview.errors import UsageError
from naraview.scenes import fonts
from naraview.scenes.theme import THEMES, contrast, theme_named

SEEN_TOGETHER = [
    ("read", "write", "both"),
    ("lifetime", "anti", "output"),
    ("loop", "branch", "call", "statement"),
    ("parallel", "fixable", "serial", "unknown"),
]
# Viénot, Brettel and Mollon's projections of linear RGB, and plain lightness.
EYES = {
    "protan": [(0.112, 0.888, 0), (0.112, 0.888, 0), (0.004, -0.004, 1)],
    "deutan": [(0.293, 0.707, 0), (0.293, 0.707, 0), (-0.022, 0.022, 1)],
    "grey": [(0.2126, 0.7152, 0.0722)] * 3,
}


@pytest.mark.parametrize("eye", EYES)
@pytest.mark.parametrize("group", SEEN_TOGETHER)
def test_the_greyscale_theme_keeps_categories_apart_without_colour(group, eye):
    linear = (np.array([theme_named("greyscale").colour(name) for name in group]) / 255) ** 2.2
    seen = (linear @ np.array(EYES[eye]).T).clip(0) ** (1 / 2.2) * 255
    assert min(np.abs(a - b).max() for a, b in combinations(seen, 2)) > 25


@pytest.mark.parametrize("name", THEMES)
def test_text_of_every_category_is_readable(name):
    theme = theme_named(name)
    for category in theme.colours:
        for behind in ("sky", "ground", "floor"):
            assert contrast(theme.ink(category), theme.colour(behind)) >= 4.5, category
        assert contrast(theme.ink_on(category), theme.colour(category)) >= 4.5, category


def test_contrast_is_that_of_wcag():
    assert contrast((0x76,) * 3, (255,) * 3) == pytest.approx(4.54, abs=0.005)


def test_an_unknown_theme_is_answered_with_the_known():
    with pytest.raises(UsageError, match="dark, greyscale, paper"):
        theme_named("neon")


def test_japanese_gets_a_font_that_has_it():
    assert fonts.font_for("消", "sans") != fonts.font_for("a", "sans")
    assert fonts.width("消去法") == pytest.approx(3)


def test_wrapped_text_fits_and_loses_no_word():
    text = "an anti-dependence on m pierces every plane of the elimination loop"
    lines = fonts.wrap(text, 12)
    assert " ".join(lines) == text
    assert max(map(fonts.width, lines)) <= 12
    assert fonts.wrap(text, 12, most_lines=2)[-1].endswith("…")
