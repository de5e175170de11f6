"""The one thing that a loop's verdict rests on, which every view puts first."""

import re
from typing import NamedTuple

from naraview.analysis.htg import Node
from naraview.analysis.program import Analysis
from naraview.analysis.sentences import remedy_tag
from naraview.analysis.verdict import Dependence, LoopReport, Site, Verdict
from naraview.scenes import fonts
from naraview.scenes.views.wording import listed, squeezed, verdict_word

_VERBS = {"flow": ("writes", "reads"), "anti": ("reads", "overwrites")}
_VERBS["output"] = ("writes", "overwrites")
_LONGEST_REFERENCE, _LONGEST_STATEMENT, _LONGEST_INDEX = 34, 44, 8  # letters
_CALLOUT_WIDTH = 30  # font sizes
_FOLDERS = re.compile(r"(?<!\S)\S*/(?=[^/\s]+:\d)")


class End(NamedTuple):
    """A statement that takes part, and what it does."""

    node: Node
    line: int
    action: str


class Blocker(NamedTuple):
    verdict: Verdict
    cause: str
    """In a few words, without a line."""
    ends: tuple[End, ...]
    """The source and the sink of a dependence, or the one statement that a reason names."""
    dependence: Dependence | None = None
    variables: tuple[str, ...] = ()
    """All that are in the way, this one's first."""
    is_race: bool = False

    @property
    def nodes(self) -> list[Node]:
        return list(dict.fromkeys(end.node for end in self.ends))

    @property
    def tone(self) -> str:
        """The category of its marks. That of `unknown` would not stand out."""
        return "text" if self.verdict is Verdict.UNKNOWN else str(self.verdict)

    @property
    def headline(self) -> str:
        """A race matters more than the verdict on the loop without its directive."""
        if self.is_race:
            return f"\N{HEAVY MULTIPLICATION X} {self.cause}"
        return f"{verdict_word(self.verdict)}: {self.cause}"

    def callout(self, ends: tuple[End, ...] = ()) -> str:
        """The verdict and its cause, then a line for each end."""
        head = self.headline
        lines = fonts.wrap(head, _CALLOUT_WIDTH, "bold", 4)
        return "\n".join([*lines, *(f"line {end.line}: {end.action}" for end in ends or self.ends)])


def blocker_of(analysis: Analysis, loop: Node) -> Blocker | None:
    """What blocks a loop, or what its remedies remove. None if nothing is in its way."""
    report = analysis.report(loop)
    if runs_on_threads(report):
        return None
    if races := list(report.own_races):
        found = _of_dependence(analysis, loop, races, f"data race on {races[0].variable}")
        return found._replace(verdict=Verdict.SERIAL, is_race=True)
    if report.verdict.approved:
        return _of_remedies(analysis, loop, report)
    standing = [one for one in report.dependences if not one.removable]
    if report.verdict is Verdict.SERIAL and (shown := [one for one in standing if one.blocks]):
        cause = f"{shown[0].kind} dependence on {shown[0].variable}"
        return _of_dependence(analysis, loop, shown, cause)
    if not report.reasons:
        return None
    line, message = report.reasons[0].line, report.reasons[0].message
    cause = _FOLDERS.sub("", message.partition("; ")[0])
    named = [d for d in standing if line in (d.source_line, d.sink_line) and _names(cause, d)]
    if report.verdict is Verdict.UNKNOWN and named:
        return _of_dependence(analysis, loop, named, cause)
    node = _statement_on(loop, line)
    sharing = (one.text for one in loop.walk() if one.line == node.line and node.line == line)
    text = squeezed(" ".join(dict.fromkeys(sharing)) or node.text, _LONGEST_STATEMENT)
    return Blocker(report.verdict, cause, (End(node, line, text),))


def runs_on_threads(report: LoopReport) -> bool:
    """Whether its directive has made every remedy that it needs."""
    is_sound = report.audit is not None and report.audit.status in ("safe", "warning")
    return is_sound and report.verdict.approved


def words_in(text: str) -> set[str]:
    """Those that could be the names of variables."""
    return set(re.findall(r"\w+(?:(?:%|\.|->)\w+)*", text))


def _names(cause: str, dependence: Dependence) -> bool:
    return dependence.variable in words_in(cause)


def _of_remedies(analysis: Analysis, loop: Node, report: LoopReport) -> Blocker | None:
    remedies = {remedy.variable: remedy for remedy in report.remedies}
    cured = [one for one in report.dependences if one.variable in remedies]
    if not cured:
        return None
    # A sum says more than a temporary.
    cured.sort(key=lambda one: (remedies[one.variable].kind != "reduction", one.kind != "flow"))
    tags = [remedy_tag(one) for one in (remedies[cured[0].variable], *report.remedies)]
    cause = f"needs {listed(tags, 2 if len(set(tags)) == 2 else 1)}"
    return _of_dependence(analysis, loop, cured, cause)


def _of_dependence(
    analysis: Analysis, loop: Node, dependences: list[Dependence], cause: str
) -> Blocker:
    first = dependences[0]
    distance = first.distance or 0
    index = f"'{loop.index}'" if 0 < len(loop.index or "") <= _LONGEST_INDEX else "iteration"
    when = f"at the next {index}" if distance == 1 else f"{distance} iterations later"
    when = when if distance else f"at a later {index}"
    earlier, later = _VERBS[first.kind]
    if first.witness is None:
        later = f"may {later.removesuffix('s')}"

    def end(site: Site, verb: str, time: str = "") -> End:
        node = next((one for one in loop.walk() if one.id == site.htg), loop)
        file = analysis.project.files.get(site.file)
        written = squeezed(file.text[site.start : site.end]) if file else ""
        name = re.split(r"%|\.|->", first.variable)[-1].lower()
        is_own = name in re.split(r"\W+", written.lower()) and len(written) <= _LONGEST_REFERENCE
        return End(
            node, site.line, f"{verb} {written if is_own else first.variable} {time}".strip()
        )

    ends = end(first.source, earlier), end(first.sink, later, when)
    variables = tuple(dict.fromkeys(one.variable for one in dependences))
    return Blocker(analysis.report(loop).verdict, cause, ends, first, variables)


def _statement_on(loop: Node, line: int) -> Node:
    holders = [node for node in loop.walk() if node.line <= line <= node.span.end_line]
    return next((node for node in holders if node.line == line), holders[-1] if holders else loop)
