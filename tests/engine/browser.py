"""Headless Chromium, cut off from the network, with a real mouse, keyboard and fingers."""

import io
import shutil
from contextlib import contextmanager

from PIL import Image
from playwright.sync_api import sync_playwright

PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
_FLAGS = ["--disable-gpu", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"]


@contextmanager
def opened(path, **device):
    """A tab that shows a file. An error in one of its scripts fails the test."""
    with sync_playwright() as driver:
        browser = driver.chromium.launch(
            executable_path=shutil.which("chromium") or "chromium", args=_FLAGS
        )
        tab, errors = browser.new_page(**{"viewport": {"width": 1200, "height": 800}} | device), []
        tab.set_default_timeout(60_000)
        tab.on("pageerror", lambda error: errors.append(error.stack))
        tab.goto(path.resolve().as_uri())
        yield tab
        browser.close()
    assert not errors


def screenshot(tab):
    return Image.open(io.BytesIO(tab.screenshot())).convert("RGB")


def visit(page, script):
    """Run the body of an async function in a page. Gives its result and a screenshot."""
    with opened(page) as tab:
        return tab.evaluate(f"async () => {{ {script} }}"), screenshot(tab)


def touch(tab, *paths):
    """Put down a finger for each pair of points, and move it from the first to the second."""
    screen = tab.context.new_cdp_session(tab)
    for step in range(9):
        points = [
            {"x": x + (to_x - x) * step / 8, "y": y + (to_y - y) * step / 8}
            for (x, y), (to_x, to_y) in paths
        ]
        kind = "touchMove" if step else "touchStart"
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    settle(tab)


def settle(frame):
    frame.evaluate(
        "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
    )


def of_panel(frame, expression, number=0):
    """The value of an expression on `panel`, one scene of a figure."""
    settle(frame)
    return frame.evaluate(
        f"async () => {{ const panel = (await ready)[{number}]; return {expression}; }}"
    )


def pixel_on(frame, point, number=0):
    """Where a point of a figure's scene is in the tab."""
    x, y = of_panel(frame, f"panel.view.pixel({list(map(float, point))})", number)
    box = frame.locator("canvas").nth(number).bounding_box()
    return box["x"] + x, box["y"] + y
