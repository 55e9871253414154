"""What coded transport hides and keeps, as it is given more codes."""

import altair as alt
import pandas as pd
from matplotlib.axes import Axes

from analysis._document.figure import Drawing, figure
from analysis._document.marks import band, chance_line
from analysis._document.panels import add_slider, curves, level_line, over_seeds, step_axis
from analysis._document.style import (
    BLUE,
    FAINT,
    GREEN,
    GREY,
    MUTED,
    ORANGE,
    SMALL_TYPE,
    VERMILION,
    VIEW_WIDTH,
    is_narrow,
    side_by_side,
)
from analysis._replication.surgery.steps import SurgeryResults
from analysis._replication.surgery.tuning import BAR, CHANCE

HIDDEN, KEPT = "The pair (to be hidden)", "Other properties (to be kept)"
VARIANCE = "Variance (to be kept)"
CHARTS = {
    HIDDEN: {"Proven limit": (VERMILION, "s"), "Best probe": (BLUE, "o")},
    KEPT: {"Brightness": (ORANGE, "^"), "Top-heaviness": (GREEN, "v")},
    VARIANCE: {"Variance kept": (GREEN, "^")},
}
MEASURES = {  # the question, and the probe unless it is the best
    "Proven limit": ("bound", "limit"),
    "Best probe": ("pair",),
    "Brightness": ("brightness",),
    "Top-heaviness": ("top-heaviness",),
    "Variance kept": ("variance",),
}
UNITS = {HIDDEN: "Accuracy (%)", KEPT: "Accuracy (%)", VARIANCE: "Share (%)"}
CODES, OUR_BAR = "Codes", "Our bar"


@figure(
    "trade-off",
    title="More codes keep more, and raise the proven limit",
    caption=(
        "Transport at the chosen gate and rank, with the chosen number of codes marked. One code "
        "is merging, and with none there is no proof. Lines are means over the networks and bands "
        "their range. The two charts have different scales. In the HTML, a slider sets the codes."
    ),
    alt=(
        "Against the number of codes, the proven limit rises slowly while the best probe stays "
        "level. Brightness jumps with the second code, and top-heaviness climbs gradually."
    ),
    assumes={"coded-keeps-more": "holds", "coded-bound-holds": "holds"},
)
def trade_off(results: SurgeryResults) -> Drawing:
    settings = [1, *results.settings.effort.codes, None]
    labels = [str(codes or "No codes") for codes in settings]
    titles = HIDDEN, KEPT if results.settings.has_pixels else VARIANCE
    data = pd.DataFrame(
        {"seed": seed, "step": step, "codes": labels[step], "measure": name, "accuracy": accuracy}
        for step, codes in enumerate(settings)
        for title in titles
        for name in CHARTS[title]
        if (scores := results.read(results.coding.name(codes), *MEASURES[name])).size
        for seed, accuracy in zip(results.seeds, scores, strict=True)
    )
    chosen = settings.index(results.coding.codes)

    static, charts = side_by_side(2.3, [1, 1])
    for axes, title in zip(charts, titles, strict=True):
        axes.axvspan(chosen - 0.3, chosen + 0.3, color=FAINT, lw=0)
        axes.set_xticks(range(len(labels)), labels)
        _draw_curves(axes, title, data)
    static.legend(loc="outside lower center", ncols=2 if is_narrow() else 4)
    views = alt.concat(*(_view(title, data, labels) for title in titles), columns=2)
    panel = add_slider(views.resolve_scale(color="independent"), "code_step", CODES, labels, chosen)
    return Drawing(static, data.drop(columns="step").round(2), panel)


def _reach(title: str, data: pd.DataFrame) -> tuple[float, float]:
    scores = data.accuracy[data.measure.isin(CHARTS[title])]
    if title == VARIANCE:
        return 0, scores.max() + 2
    return min(CHANCE, scores.min()), max(BAR, scores.max()) + 2


def _draw_curves(axes: Axes, title: str, data: pd.DataFrame) -> None:
    for name, (color, marker) in CHARTS[title].items():
        points = data[data.measure == name]
        band(axes, points.accuracy, points.step, color, marker=marker, label=name)
    if title != VARIANCE:
        chance_line(axes, CHANCE, "y", GREY)
    if title == HIDDEN:
        chance_line(axes, BAR, "y")
        end = data.step.max() + 0.2
        axes.text(end, BAR - 0.3, OUR_BAR, color=MUTED, size=SMALL_TYPE, ha="right", va="top")
    axes.set(title=title, xlabel=CODES, ylabel=UNITS[title], ylim=_reach(title, data))
    axes.locator_params(axis="y", nbins=4, steps=[1, 5, 10])


def _view(title: str, data: pd.DataFrame, labels: list[str]) -> alt.LayerChart:
    colors = {name: color for name, (color, _) in CHARTS[title].items()}
    table = pd.concat(over_seeds(data[data.measure == x], "step", "accuracy", x) for x in colors)
    y = alt.Y("mean:Q", title=UNITS[title]).scale(
        domain=_reach(title, data), nice=False, zero=False
    )
    picked, reading = "datum.step == code_step", "datum.name + ': ' + datum.printed + '%'"
    lines = curves(alt.Chart(table), colors, step_axis(CODES, labels), y, picked, reading)
    lines = lines + level_line(BAR, OUR_BAR) if title == HIDDEN else lines
    return lines.properties(title=title, width=VIEW_WIDTH, height=220)
