"""Transformations that are being tried on the open loop, side by side."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from difflib import unified_diff
from functools import cached_property, partial

from naraview.analysis.htg import Node
from naraview.analysis.program import Analysis
from naraview.analysis.verdict import LoopReport
from naraview.api.document.background.computing import compute
from naraview.api.document.background.worker import Task, Urgency, Worker
from naraview.api.document.changes import Change
from naraview.api.document.location import Location
from naraview.api.document.texts import as_shown
from naraview.api.document.views import Views
from naraview.errors import NaraViewError
from naraview.scenes.model import Sheet
from naraview.scenes.views.comparison import counterpart, outcome, side_by_side
from naraview.scenes.views.options import ViewOptions
from naraview.transforms import Offer, apply_steps, changed_texts, offers, suggest

MOST_TRIALS = 4


@dataclass(frozen=True, eq=False)
class Preview:
    steps: tuple[str, ...]
    base: Analysis
    analysis: Analysis
    loop: Node
    """The one that further steps apply to."""
    shown: Node
    report: LoopReport
    texts: dict[str, str]
    """Of the files that it changes."""

    @property
    def name(self) -> str:
        return ", ".join(self.steps)

    @cached_property
    def diff(self) -> list[str]:
        """With little context, to be read in a narrow column."""
        lines: list[str] = []
        for path, text in self.texts.items():
            file = self.base.project.files[path]
            old, new = (as_shown(each, file.encoding).split("\n") for each in (file.text, text))
            changes = list(unified_diff(old, new, n=1, lineterm=""))[2:]
            lines += [f"@@ {path}"] * (len(self.texts) > 1) + changes
        return lines


@dataclass(frozen=True)
class Menu:
    offers: Sequence[Offer]
    suggested: tuple[str, ...] | None = None
    """A chain of steps whose result has a better verdict. None while it is sought."""


class Previews:
    """All end when the loop, or the text, is another."""

    def __init__(self, worker: Worker, views: Views, tell: Callable[[Change], None]) -> None:
        self.tried: list[Preview] = []
        self.view = "dependence"
        self.sheet: Sheet | None = None
        """The loop as it is, then as each preview leaves it."""
        self.message = ""
        """Why the last step was refused, or the sheet could not be drawn."""
        self.menus: dict[Preview | None, Menu] = {}
        """What applies to the open loop (under None) and after a preview, once it was asked for."""
        self._worker, self._views, self._tell = worker, views, tell
        self._subject: tuple[Analysis, Node] | None = None
        self._attempts: list[str] = []
        self._asked: Preview | None = None

    def follow(self, location: Location | None) -> None:
        subject = (location.analysis, location.loop) if location and location.loop else None
        if subject != self._subject:
            self._subject, self.menus = subject, {}
            self._worker.cancel("offers")
            self.clear()

    def ask_menu(self, after: Preview | None = None) -> None:
        subject = (after.analysis, after.loop) if after else self._subject
        known = self.menus.get(after)
        if subject is None or (known and known.suggested is not None):
            return

        def receive(menu: Menu) -> None:
            self.menus[after] = menu
            self._tell(Change.OFFERS)

        def work(task: Task) -> None:
            task.send(receive, menu := Menu(compute(task, partial(offers, *subject), subject[0])))
            steps = compute(task, partial(suggest, *subject), subject[0])
            task.send(receive, replace(menu, suggested=steps))

        if not (self._worker.is_running("offers") and self._asked is after):
            self._asked = after
            self._worker.start("offers", work, Urgency.SOON, "Checking transformations")

    def attempt(self, steps: Sequence[str], replacing: Preview | None = None) -> None:
        """Add an alternative, or put a longer chain in the place of one."""
        if (subject := self._subject) is None:
            return

        def receive(preview: Preview) -> None:
            kept = [t for t in self.tried if t is not replacing and t.steps != preview.steps]
            self.tried = [*kept, preview][-MOST_TRIALS:]
            self._draw()

        def work(task: Task) -> None:
            base = subject[0]
            try:
                project, analysis, loop = compute(task, partial(apply_steps, *subject, steps), base)
            except NaraViewError as error:
                task.send(self._show, self.sheet, str(error))
                return
            texts = changed_texts(base.project, project)
            shown = compute(task, partial(counterpart, subject[1], analysis, loop), analysis)
            report = compute(task, partial(analysis.report, shown), analysis)
            task.send(receive, Preview(tuple(steps), base, analysis, loop, shown, report, texts))

        self._worker.start(f"try {steps}", work, Urgency.SOON, f"Trying {', '.join(steps)}")
        self._attempts.append(f"try {steps}")

    def discard(self, preview: Preview) -> None:
        self.tried.remove(preview)
        self.menus.pop(preview, None)
        self._draw()

    def clear(self) -> None:
        self._worker.cancel("compare", *self._attempts)
        self._attempts.clear()
        if self.tried or self.message:
            self.tried = []
            self._show(None, "")

    def set_view(self, view: str) -> None:
        self.view = view
        self._draw()

    def _draw(self) -> None:
        if self._subject is None or not self.tried:
            self.clear()
            self._show(None, "")
            return
        subject, tried, view, options = (
            self._subject,
            list(self.tried),
            self.view,
            self._views.options,
        )

        def work(task: Task) -> None:
            try:
                draw = partial(_sheet, subject, tried, view, options)
                sheet = compute(task, draw, subject[0], *(preview.analysis for preview in tried))
                task.send(self._show, sheet, "")
            except NaraViewError as error:
                task.send(self._show, None, str(error))

        self._worker.start("compare", work, Urgency.SOON, "Drawing")

    def _show(self, sheet: Sheet | None, message: str) -> None:
        self.sheet, self.message = sheet, message
        self._tell(Change.PREVIEWS)


def _sheet(
    before: tuple[Analysis, Node], tried: list[Preview], view: str, options: ViewOptions
) -> Sheet:
    """Only the settings that name no loop or variable hold for all the sides."""
    shared = ViewOptions(
        options.values, verdicts=options.verdicts, hide=options.hide, full=options.full
    )
    sides, titles = [], ["Now"]
    for preview in tried:
        own = outcome(before[1], (preview.analysis, preview.loop), preview.name, view)
        sides += own
        titles += [
            f"After {preview.name}" + f": loop {number}" * (len(own) > 1)
            for number in range(1, len(own) + 1)
        ]
    titled = zip(side_by_side(before, sides, view, shared), titles, strict=True)
    return Sheet(
        tuple(replace(scene, title=title) for scene, title in titled), len(titles), linked=True
    )
