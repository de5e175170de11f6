"""A sweep as a chart: lines over the first swept setting, or bars if there is none."""

import io
from collections.abc import Sequence

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from naraview.scenes.fonts import drawable
from naraview.scenes.theme import hexadecimal, theme_named
from naraview.simulator.sweeps import MEASURES, Row, over_seeds

_PANELS = {
    "makespan": "Makespan (cycles)",
    "speed_up": "Speed-up over one IU",
    "remote_operations": "Remote operations",
    "locality": "Local references",
}
_MARKERS = "osD^vPX*"


def plot(rows: Sequence[Row], title: str, kind: str) -> bytes:
    swept = [name for name in rows[0] if name not in (*MEASURES, "strategy", "status")]
    if "seed" in swept and len(swept) > 1:
        rows, swept = over_seeds(rows), [name for name in swept if name != "seed"]
    series: dict[str, list[Row]] = {}
    for row in rows:
        label = ", ".join([row["strategy"], *(f"{name} {row[name]}" for name in swept[1:])])
        series.setdefault(label, []).append(row)
    image = io.BytesIO()
    with matplotlib.rc_context({"text.parse_math": False, "svg.fonttype": "none"}):
        figure = Figure(figsize=(10, 7), dpi=130, layout="constrained")
        figure.suptitle(drawable(title), fontweight="bold")
        for axes, measure in zip(figure.subplots(2, 2).flat, _PANELS, strict=True):
            _draw(axes, series, swept[0] if swept else None, measure)
        if swept:
            entries = figure.axes[0].get_legend_handles_labels()
            figure.legend(*entries, loc="outside lower center", ncols=5, frameon=False)
        figure.savefig(image, format=kind)
    return image.getvalue()


def _draw(axes: Axes, series: dict[str, list[Row]], setting: str | None, measure: str) -> None:
    for index, (label, rows) in enumerate(series.items()):
        colour = hexadecimal(theme_named("paper").colour(f"series{index % 8}"))
        rows = sorted(rows, key=lambda row: row[setting] if setting else 0)
        heights = [row[measure] if row["status"] == "done" else None for row in rows]
        ys = [float("nan") if height is None else height for height in heights]
        if setting:
            xs = [row[setting] for row in rows]
            axes.plot(xs, ys, marker=_MARKERS[index % 8], color=colour, label=label)
        else:
            axes.bar(label, ys, color=colour)
    if setting:
        axes.set_xlabel(setting.replace("_", " "))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        if setting == "units":
            axes.set_xscale("log", base=2)
            axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    share = measure == "locality"
    axes.yaxis.set_major_formatter(PercentFormatter(1) if share else StrMethodFormatter("{x:,.9g}"))
    axes.set_ylim(0, 1.03 if share else None)
    axes.set_title(_PANELS[measure], loc="left")
    axes.set_axisbelow(True)
    axes.grid(axis="y", alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
