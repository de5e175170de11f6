import html
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

import naraview
from naraview.errors import NaraViewError
from naraview.scenes.model import Scene
from tests.engine.browser import visit

NAME = """<b onx="1">&amp; 'a'#?.f90"""
TEXT = """\
subroutine hostile(a, n)
  real :: a(n), t
  do i = 1, n ! </pre></script><script>window.broken = 1</script> {{ 7 * 7 }}
    t = a(i) ! <img src=x onerror="window.broken = 1"> &lt; & 'single' "double"
\tif (t < 0 .and. t > -1) a(i) = t * t
  end do
end
"""
C = """\
void scan(int n, double *restrict a) {
  for (int i = 1; i < n; i++) /* <!-- "a" & 'b'
    still a comment: if */
    a[i] += a[i - 1];
}
"""


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def gauss():
    return Path(shutil.copy(naraview.example("gauss.f"), "."))


def page_of(loop):
    index = Path("site/index.html")
    link = re.search(rf'href="([^"#]*)#([^"]*)">{re.escape(loop)}<', index.read_text())
    return (index.parent / link[1]).resolve(), link[2]


def test_the_index_ranks_filters_and_sorts(cli, gauss):
    Path("broken.f").write_bytes(b"\0<i>")
    outcome = cli("report", gauss, "broken.f", "-o", "site", "--figures", 0, "--title", "<i>&")
    assert (outcome.status, outcome.out) == (1, "site/index.html\n")
    seen, _ = visit(
        Path("site/index.html").resolve(),
        """
        const one = (selector) => document.querySelector(selector);
        const names = () => Array.from(document.querySelectorAll("tbody a"), (a) => a.innerText);
        const set = (name, value) => {
          one(`[name=${name}]`).value = value;
          one("form").dispatchEvent(new Event("input"));
          return names();
        };
        const all = names();
        one(".card.fixable").click();
        const fixable = names();
        return { all, fixable, found: set("words", "PRIVATE(m)"), count: one("output").value,
          sorted: (set("words", ""), set("order", "place")), title: one("h1").innerText,
          problem: one(".problems li").innerText, address: location.hash };
        """,
    )
    loops = naraview.load(gauss).loops
    ranked = sorted(loops, key=lambda loop: -loop.report.work)
    assert seen["all"] == [loop.name for loop in ranked]
    assert seen["fixable"] == [loop.name for loop in ranked if loop.verdict == "fixable"]
    assert seen["sorted"] == [loop.name for loop in loops if loop.verdict == "fixable"]
    assert (seen["found"], seen["count"]) == (["gauss/i.2/k.2"], "1 of 12")
    assert seen["title"] == "<i>&"
    assert seen["problem"].startswith("broken.f")
    assert "verdict=fixable" in seen["address"]


@pytest.mark.parametrize(
    ("name", "text", "loop", "lines", "marks"),
    [
        (NAME, TEXT, "hostile/i", slice(2, 6), {"t"}),
        ("scan.c", C, "scan/i", slice(1, 4), {"a[i]", "a[i - 1]"}),
    ],
    ids=["fortran", "c"],
)
def test_the_source_stays_text_in_a_browser(cli, name, text, loop, lines, marks):
    Path(name).write_bytes(text.replace("\n", "\r\n").encode() + b"\r\n")
    assert cli("report", name, "-o", "site").status == 0
    page, anchor = page_of(loop)
    seen, _ = visit(
        page,
        f"""
        location.hash = "{anchor}";
        const texts = (s) => Array.from(document.querySelectorAll(s), (one) => one.textContent);
        return {{ lines: texts(":target .source div"), marks: texts(":target mark"),
          place: texts(":target header p")[0], frames: texts(":target iframe").length,
          broken: "broken" in window || document.querySelector("img, [onx]") !== null }};
        """,
    )
    assert seen["lines"] == text.splitlines()[lines]
    assert set(seen["marks"]) == marks
    assert seen["place"].startswith(f"{name}:{lines.start + 1} ")
    assert seen["frames"] >= 3
    assert not seen["broken"]
    assert "<b onx" not in Path("site/index.html").read_text()


def test_links_stay_inside_and_patches_are_those_of_apply(cli, gauss):
    gauss.write_bytes(gauss.read_bytes().replace(b"Elimination:", b"\xe9limination:"))
    assert cli("report", gauss, "-o", "site", "--figures", 2, "--theme", "paper").status == 0
    for page in Path("site").rglob("*.html"):
        for link in re.findall(r'(?:href|src)="(?!data:|#)([^"#]*)', page.read_text()):
            assert (page.parent / link).is_file()
    pages = Path("site/naraview-pages")
    assert {path.name[0] for path in pages.glob("*-dependence.html")} == {"1", "2"}
    for number, step in enumerate(("openmp", "expand(m)"), 1):
        assert cli("apply", "gauss.f:54", step, "-o", "wanted.f").status == 0
        patch = pages / f"2-{number}.patch"
        subprocess.run(["patch", "-sp0", "-i", patch, "-o", "patched.f"], check=True)
        assert Path("patched.f").read_bytes() == Path("wanted.f").read_bytes()


def test_the_commands_that_a_page_shows_work(cli):
    Path("my code").mkdir()
    Path("my code/a.f90").write_text(
        "subroutine s(a)\nreal a(9)\ndo i=1,9\ncall f(a(i))\nenddo\nend"
    )
    Path("my code/f.f90").write_text("subroutine f(x)\nx = 1\nend")
    assert cli("report", "my code", "-o", "site", "--figures", 0).status == 0
    lines = re.findall("<code>naraview (.*?)</code>", page_of("s/i")[0].read_text())
    outcomes = [cli(*shlex.split(html.unescape(line))) for line in lines]
    assert [outcome.status for outcome in outcomes] == [0, 0]
    assert "+!$omp parallel do" in outcomes[0].out


def test_a_long_loop_shows_its_ends_and_what_is_marked():
    body = [f"b(i) = b(i) + {number}" for number in range(200)]
    body[100] = "a(i) = a(i - 1)"
    text = "\n".join(["subroutine s(a, b)", "real a(9), b(9)", "do i = 2, 9", *body, "enddo\nend"])
    naraview.save_report(naraview.loads(text), "site", figures=0, search=0)
    shown = set(map(int, re.findall(r'data-line="(\d+)"', page_of("s/i")[0].read_text())))
    assert {3, 104, 204} <= shown
    assert len(shown) < 30


def test_a_view_that_cannot_be_drawn_costs_only_itself(gauss, monkeypatch):
    def refuse(*_, **__):
        raise NaraViewError("it is <too> large")

    monkeypatch.setattr(Scene, "save", refuse)
    naraview.save_report(naraview.load(gauss), "site", figures=1, search=0)
    assert "not drawn, since it is &lt;too&gt; large" in page_of("gauss/j")[0].read_text()


def test_only_an_earlier_report_is_replaced(cli, gauss):
    line = "-o", "site", "--figures", 0, "--search", 0
    assert cli("report", gauss, *line).status == 0
    old, notes = page_of("gauss/j")[0], Path("site/notes.txt")
    notes.write_text("mine")
    assert cli("report", naraview.example("elim.f"), *line).status == 0
    assert notes.exists()
    assert not old.exists()
    Path("site/index.html").write_text("my home page")
    assert cli("report", gauss, *line).status == 2
    assert Path("site/index.html").read_text() == "my home page"


def test_several_processes_write_the_same_site(gauss):
    for number in range(9):
        shutil.copy(naraview.example("elim.f"), f"elim{number}.f")
    sites = []
    for jobs in (1, 2):
        site = naraview.save_report(naraview.load("."), f"site{jobs}", figures=0, jobs=jobs).parent
        sites.append({path.name: path.read_bytes() for path in site.rglob("*.*")})
    assert sites[0] == sites[1]
