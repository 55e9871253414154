"""What it costs to hide the pair by erasing ever more modes."""

from dataclasses import dataclass

import altair as alt
import numpy as np
import pandas as pd

from analysis._arrays import Floats
from analysis._document.figure import Drawing, figure
from analysis._document.marks import (
    PUBLISHED_MARK,
    band,
    chance_line,
    doubling_axis,
    legend_below,
    seed_table,
)
from analysis._document.panels import (
    add_slider,
    curves,
    level_line,
    over_seeds,
    published_points,
    step_axis,
)
from analysis._document.style import BLUE, INK, SMALL_TYPE, VERMILION, VIEW_WIDTH, side_by_side
from analysis._probing.figures.layouts import pair_name
from analysis._probing.results import ModeResults
from analysis._scores import share_left

FIRST_STEP = 5  # where the post reads its curve
TITLES = {"": "Accuracy of a linear probe (%)", "_left": "Share left of its lead over chance (%)"}


@dataclass(frozen=True)
class ForgettingCurve:
    column: str
    label: str
    color: str
    marker: str
    n_classes: int
    unedited: str  # the published number that stands for no edit

    def published(self, results: ModeResults, count: int, scale: str) -> float:
        """The post's figure at this point, or NaN."""
        value = results.published.get(f"forget-{count}-{self.column}", np.nan)
        before = results.published.get(self.unedited, np.nan)
        return share_left(value, before, self.n_classes) if scale else value


@figure(
    "forgetting",
    title="To a linear probe, erasing modes wears down the pair and the whole task together",
    caption=(
        "In plain accuracy the whole task falls further, but it has further to fall. Measured from "
        "chance, the two curves stay close. Lines are means over the networks, and bands their "
        "range. In the HTML, a slider moves along the curves."
    ),
    alt=(
        "Accuracy on the pair and on the whole task against the number of modes erased. The two "
        "curves part in plain accuracy, and fall together as shares of the accuracy above chance."
    ),
    assumes={"curves-cross": "holds", "task-decays-faster": "mixed"},
)
def forgetting(results: ModeResults) -> Drawing:
    counts, n_classes = results.counts, len(results.class_names)
    data = seed_table(
        results.seeds,
        (
            {"modes_erased": counts, "pair": pair, "task": task}
            | {"pair_left": _left(pair, 2), "task_left": _left(task, n_classes)}
            for pair, task in zip(results.curve("pair"), results.curve("task"), strict=True)
        ),
    )
    # The prefix also keeps a name that starts with an underscore in matplotlib's legend.
    shown = [
        ForgettingCurve(
            "pair", f"Pair: {pair_name(results)}", VERMILION, "o", 2, "refit-after-silencing"
        )
    ]
    if n_classes > 2:
        shown.append(
            ForgettingCurve(
                "task", f"All {n_classes} classes", BLUE, "s", n_classes, "network-accuracy"
            )
        )

    static, (plain, fair) = side_by_side(2.45, [1, 1])
    for curve in shown:
        for axes, scale in zip((plain, fair), TITLES, strict=True):
            line = {"marker": curve.marker, "label": curve.label}
            band(axes, data[curve.column + scale], data.modes_erased, curve.color, **line)
            post = [curve.published(results, count, scale) for count in counts]
            axes.plot(counts, post, color=curve.color, **PUBLISHED_MARK)
        chance = 100 / curve.n_classes
        chance_line(plain, chance, "y", curve.color)
        plain.text(0, chance + 1.5, "Chance", color=curve.color, size=SMALL_TYPE + 0.5)
    if results.published:
        plain.plot([], color=INK, label="The post", **PUBLISHED_MARK)

    for axes, title in zip((plain, fair), TITLES.values(), strict=True):
        doubling_axis(axes, counts[-1])
        axes.set(title=title, xlabel="Modes erased", ylim=(0, 105))
        axes.grid(axis="y")
    legend_below(static, *plain.get_legend_handles_labels())
    return Drawing(static, data, _panel(results, data, shown))


def _left(scores: Floats, choices: int) -> Floats:
    """A score that starts at chance has no share to lose."""
    return share_left(scores, scores[0] if scores[0] > 100 / choices else np.nan, choices)


def _panel(
    results: ModeResults, data: pd.DataFrame, shown: list[ForgettingCurve]
) -> alt.ConcatChart:
    counts = results.counts
    labels, colors = list(map(str, counts)), {curve.label: curve.color for curve in shown}
    x = step_axis("Modes erased", labels)
    reading = "datum.modes_erased + ' erased: ' + datum.of + ' ' + datum.printed + '%'"

    def view(scale: str) -> alt.LayerChart:
        # A line's name is data, so that no user's text enters an expression.
        table = pd.concat(
            over_seeds(data, "modes_erased", each.column + scale, each.label).assign(of=each.column)
            for each in shown
        )
        table["step"] = table.modes_erased.map(counts.index)
        y = alt.Y("mean:Q", title=TITLES[scale]).scale(domain=[0, 105], nice=False, clamp=True)
        lines = curves(alt.Chart(table), colors, x, y, "datum.step == forget_step", reading)
        for curve in shown:
            if not scale:
                lines += level_line(100 / curve.n_classes, "Chance", curve.color)
            if results.published:
                post = pd.Series([curve.published(results, count, scale) for count in counts])
                lines += published_points(post.dropna().rename_axis("step"), x, curve.color)
        return lines.properties(width=VIEW_WIDTH, height=240)

    views, opening = alt.concat(*map(view, TITLES), columns=2), min(FIRST_STEP, len(counts) - 1)
    return add_slider(views, "forget_step", "Modes erased", labels, opening)
