"""Cutting from the loud end of the spectrum against cutting from the quiet end."""

import altair as alt
import numpy as np
import pandas as pd

from analysis._document.figure import Drawing, figure
from analysis._document.marks import PUBLISHED_MARK, band, chance_line, doubling_axis, seed_table
from analysis._document.panels import curves, level_line, over_seeds, published_points, view_title
from analysis._document.style import BLUE, INK, VERMILION, canvas, is_narrow
from analysis._probing.figures.layouts import (
    class_bars,
    class_names_parameter,
    shown_classes,
    view_width,
)
from analysis._probing.results import ModeResults

ENDS = {"head": ("Largest first", VERMILION), "tail": ("Smallest first", BLUE)}
FIRST_COUNT = 8


@figure(
    "head-tail",
    title="The readout lives in the head of the spectrum",
    caption=(
        "Modes are cut from either end, with no refit. Lines are means over the networks, and "
        "bands their range. The dashes mark chance. In the HTML, a slider shows what the cut does "
        "to each class."
    ),
    alt=(
        "Accuracy against the number of modes cut. Cutting the largest first, it falls at once; "
        "cutting the smallest first, it stays level until few are left."
    ),
    assumes={"head-outweighs-tail": "holds"},
)
def head_tail(results: ModeResults) -> Drawing:
    tables = (_columns(run.truncation, results.class_names) for run in results.runs)
    data = seed_table(results.seeds, tables).round(4)
    static = canvas(1.6, narrow_height=2.4)
    axes = static.subplots()
    for label, color in ENDS.values():
        band(axes, data[label], data.modes_cut, color, label=label)
    if results.published:
        axes.plot(_published(results), color=INK, label="The post", **PUBLISHED_MARK)
    chance_line(axes, results.guess, "y")
    axes.set(xlabel="Modes cut", ylabel="Accuracy (%)", ylim=(0, 100))
    axes.grid(axis="y")
    doubling_axis(axes, int(data.modes_cut.max()))
    if is_narrow():
        static.legend(loc="outside lower center", ncols=3, handlelength=1.2, columnspacing=1)
    else:
        static.legend(loc="outside right center")
    return Drawing(static, data, _panel(results, data))


def _published(results: ModeResults) -> pd.Series:
    post = results.published
    costs = pd.Series({8: post["head-8-cut"], 128: post["tail-128-cut"]})
    return post["network-accuracy"] - costs.rename_axis("modes_cut")


def _columns(truncation: pd.DataFrame, names: tuple[str, ...]) -> pd.DataFrame:
    overall = {label: truncation["all"][end] for end, (label, _) in ENDS.items()}
    by_class = {
        f"{label}: {name}": truncation[column][end].round(1)
        for end, (label, _) in ENDS.items()
        for column, name in enumerate(names)
    }
    return pd.DataFrame(overall | by_class).reset_index()


def _panel(results: ModeResults, data: pd.DataFrame) -> alt.ConcatChart:
    counts, classes = data.modes_cut.unique(), shown_classes(results)
    width, tables = int(counts[-1]), []
    for end, (label, _) in ENDS.items():
        table = over_seeds(data, "modes_cut", label, label)
        by_class = np.mean([run.truncation[classes].loc[end] for run in results.runs], axis=0)
        bars = np.nan_to_num(by_class).round(1).tolist()  # a class with no test rows gets none
        tables.append(table.assign(until=[*counts[1:], width + 1], by_class=bars))

    ends, colors = alt.Chart(pd.concat(tables)), dict(ENDS.values())
    picked = "datum.modes_cut <= cut_count && cut_count < datum.until"
    x = alt.X("modes_cut:Q", title="Modes cut").scale(type="symlog", domain=[0, width], nice=False)
    x = x.axis(values=[0, *(4**power for power in range(width.bit_length()))])
    y = alt.Y("mean:Q", title="Accuracy (%)").scale(domain=[0, 100])
    reading = "datum.name + ', ' + datum.modes_cut + ' cut: ' + datum.printed + '%'"
    lines = curves(ends, colors, x, y, picked, reading) + level_line(results.guess)
    if results.published:
        lines += published_points(_published(results), x)
    chosen = ends.transform_filter(picked).transform_calculate(label=str(classes), end="datum.name")
    by_end = class_bars(
        chosen.transform_flatten(["label", "by_class"]),
        results,
        alt.X("by_class:Q", title="Accuracy (%)").scale(domain=[0, 100]),
        alt.Tooltip("end:N", title="Cut"),
        alt.Tooltip("by_class:Q", title="Accuracy (%)"),
    ).encode(color="end:N", yOffset="end:N")
    size = {"width": view_width(results), "height": 260}
    views = lines.properties(**size), by_end.properties(title=view_title("By class"), **size)
    slider = alt.binding_range(min=0, max=width, step=1, name="Modes cut")
    count = alt.param(name="cut_count", value=min(FIRST_COUNT, width // 2), bind=slider)
    panel: alt.ConcatChart = alt.concat(*views, columns=2).add_params(
        count, class_names_parameter(results)
    )
    return panel
