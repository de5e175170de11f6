"""Headless Chromium, cut off from the network."""

import html
import json
import re
import subprocess

from PIL import Image

_FLAGS = """--headless --no-sandbox --disable-gpu --no-first-run --disable-background-networking
--disable-component-update --no-proxy-server --hide-scrollbars --window-size=1200,800
--virtual-time-budget=20000 --dump-dom""".split()  # noqa: SIM905
_HARNESS = """<script>
(async () => { %s })().catch((error) => ({ error: String(error.stack) })).then((result) => {
  document.documentElement.dataset.result = JSON.stringify(result);
});
</script>"""


def visit(page, script):
    """Run the body of an async function in a page. Gives its result and a screenshot."""
    folder = page.parent
    driven, shot = folder / "driven.html", folder / "shot.png"
    driven.write_text(page.read_text("utf-8") + _HARNESS % script, "utf-8")
    places = [f"--user-data-dir={folder / 'profile'}", f"--screenshot={shot}", driven.as_uri()]
    command = ["chromium", *_FLAGS, "--host-resolver-rules=MAP * ~NOTFOUND", *places]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=180, check=True).stdout
    return json.loads(html.unescape(re.search(r'data-result="([^"]*)"', dom)[1])), Image.open(shot)
