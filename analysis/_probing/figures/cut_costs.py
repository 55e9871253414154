"""The cost of each cut, beside edits of the same size that target nothing."""

from textwrap import fill

import pandas as pd
from matplotlib.axes import Axes

from analysis._document.figure import Drawing, figure
from analysis._document.marks import PUBLISHED_MARK, bar_with_seeds, name_rows, seed_table
from analysis._document.style import (
    BLUE,
    FAINT,
    GREEN,
    GREY,
    INK,
    ORANGE,
    SMALL_TYPE,
    canvas,
    is_narrow,
)
from analysis._probing.results import ModeResults

BAR_WIDTH = 0.27
LOSS = "Accuracy lost (points)"
SERIES = {
    "mode_cut": ("The mode itself", BLUE),
    "random_same_weight": ("Random, same weight", GREY),
    "random_same_logit_change": ("Random, same readout energy", ORANGE),
}
# The post's figures for mode 1 and its controls, in the order of the first chart.
CLAIMED = ("mode1-cut", "random-direction-cut", "energy-matched-control", "prototype-cut")


@figure(
    "cut-costs",
    title="Whether a mode looks special depends on the control",
    caption=(
        "Each random cut is averaged over {{< var random-draws.value >}} directions. Bars are "
        "means, and ticks and dots are networks. The post has one figure for its random cut, which "
        "is marked beside both of ours."
    ),
    alt=(
        "Bars of accuracy lost for the first mode, two random controls and the deletion of the "
        "most heavily weighted feature, above grouped bars for each leading mode and its controls."
    ),
    assumes={"matched-noise-costs-more": "holds"},
)
def cut_costs(results: ModeResults) -> Drawing:
    columns = ["mode", *SERIES, "heaviest_feature_deleted"]
    data = seed_table(results.seeds, (run.modes[columns] for run in results.runs))
    static = canvas(3.2, narrow_height=4.2)
    first, every = static.subfigures(2, height_ratios=[1, 1.2], squeeze=False).flat
    _draw_first_mode(first.subplots(), data[data["mode"] == 1], results)
    _draw_every_mode(every.subplots(), data, results)
    return Drawing(static, data.round(6))


def _draw_first_mode(axes: Axes, data: pd.DataFrame, results: ModeResults) -> None:
    deletion = (f"Heaviest {results.feature_noun} deleted", GREEN)
    rows = SERIES | {"heaviest_feature_deleted": deletion}
    for row, (column, (_, color)) in enumerate(rows.items()):
        decimals = 2 if abs(data[column].mean()) < 1 else 1
        bar_with_seeds(axes, row, data[column], color, decimals=decimals, gap=9)
    if post := results.published:
        axes.plot([post[claim] for claim in CLAIMED], range(len(rows)), c=INK, **PUBLISHED_MARK)
    labels = [fill(label, 20) if is_narrow() else label for label, _ in rows.values()]
    name_rows(axes, labels)
    axes.set(title="Mode 1 and its controls", xlabel=LOSS)
    axes.margins(x=0.25 if is_narrow() else 0.1)


def _draw_every_mode(axes: Axes, data: pd.DataFrame, results: ModeResults) -> None:
    for slot, (column, (label, color)) in enumerate(SERIES.items(), start=-1):
        places = data["mode"].to_numpy() + slot * BAR_WIDTH
        means = data[column].groupby(places).mean()
        axes.bar(means.index, means, BAR_WIDTH, color=color, label=label)
        if len(results.runs) > 1:
            axes.plot(places, data[column], ".", ms=2.5, mew=0, color=INK)
    if post := results.published:
        costs = {mode - BAR_WIDTH: post[f"mode{mode}-cut"] for mode in (1, 5, 6)}
        axes.plot(list(costs), list(costs.values()), c=INK, label="The post", **PUBLISHED_MARK)
    # Framed, or the post's mark would pass for data.
    axes.legend(frameon=True, edgecolor=FAINT, fontsize=SMALL_TYPE, ncols=1 if is_narrow() else 2)
    axes.set(title="Every leading mode", xlabel="Mode", ylabel=LOSS, xticks=data["mode"].unique())
    if is_narrow():
        axes.tick_params(axis="x", labelsize=SMALL_TYPE)
    axes.margins(x=0.01)
    axes.grid(axis="y")
