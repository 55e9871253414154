"""Test accuracy of several models side by side, and what feedback adds to it."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from analysis._arrays import Floats
from analysis._document import style
from analysis._document.figure import Drawing, figure
from analysis._document.marks import name_rows, seed_bars, show_image
from analysis._document.style import BLUE, GREY, INK, VERMILION, canvas, is_narrow, side_by_side
from analysis._replication.forest import gain
from analysis._replication.forest.images import Coloring, Scale, load
from analysis._replication.forest.protocol import FROZEN, MATCHED, under
from analysis._replication.forest.results import NAMES, ForestResults

Charts = Mapping[str, Mapping[str, Floats]]  # by chart, then by bar, then by seed

_METRICS = {
    "conflicting": "Conflicting",
    "aligned": "Aligned",
    "following": "Colour-following",
    "green9": "Green 9s",
}
_COLORS = {
    NAMES["ordinary"]: GREY,
    NAMES["weighted"]: style.ORANGE,
    NAMES["feedback"]: BLUE,
    NAMES["tuned-weighting"]: VERMILION,
    NAMES["pooled-tuned-weighting"]: VERMILION,
    NAMES["global-pooled"]: style.PURPLE,
    NAMES["found-tests"]: style.GREEN,
    NAMES["neural-baseline"]: style.SKY,
}


def _compare(results: ForestResults, labels: Mapping[str, str], metrics: Sequence[str]) -> Drawing:
    """A chart for each metric, with a bar for each of the arms that `labels` names."""
    charts = {
        _METRICS[metric]: {label: results.measure(arm, metric) for arm, label in labels.items()}
        for metric in metrics
    }
    return bar_charts(results, charts)


@figure(
    "weighting",
    title="Weighting recovers most conflicting images, but not green 9s",
    caption="""scikit-learn's forests, trained on a subset of {{< var forest-subset-size.value >}}
    images or on all {{< var train-images.value >}}. Bars are means over
    {{< var forest-seeds.value >}} seeds, and ticks are seeds.""",
    alt="""Bars for four forests. Aligned accuracy is near the top for all. Conflicting accuracy is
    low for ordinary forests and high for weighted ones. Green 9 accuracy is near zero for all.""",
    assumes={"full-weighted-conflicting": "matches", "full-weighted-green9": "matches"},
)
def weighting(results: ForestResults) -> Drawing:
    labels = {
        "subset-plain": "Subset, ordinary",
        "subset-weighted": "Subset, weighted",
        "full-plain": "All images, ordinary",
        "full-weighted": "All images, weighted",
    }
    return _compare(results, labels, ("aligned", "conflicting", "green9"))


@figure(
    "matched",
    title="In our usual learner, weighting makes the difference and feedback adds little",
    caption="""The first four forests are ours. The step from the second to the third is the effect
    of feedback alone. Colour-following is the share of conflicting images that are given their
    colour's digit, so lower is better. Bars are means over {{< var forest-seeds.value >}} seeds,
    and ticks are seeds.""",
    alt="""Bars of four measures for five forests. Weighting makes a large difference to conflicting
    accuracy and to colour-following, and feedback hardly any more. Only tuned weighting reads most
    green 9s.""",
    assumes={"feedback-gain-is-small-on-grid": "holds", "tuned-reads-green9s": "holds"},
)
def matched(results: ForestResults) -> Drawing:
    arms = *MATCHED, "tuned-weighting", "full-weighted"
    return _compare(results, {arm: NAMES[arm] for arm in arms}, list(_METRICS))


@figure(
    "scarce",
    title="Clean splits and their rivals, with the usual share of conflicts and with few",
    caption="""Accuracy on conflicting test digits. The forests are all ours. Only clean splits are
    not told which inputs make up a pixel, and only the last forest sees edited images. The first
    chart has means over {{< var forest-seeds.value >}} seeds, which ticks mark. The second has
    one seed.""",
    alt="""Two charts of bars for five methods. With the usual share of conflicts, all but tuned
    weighting come near the top. With few conflicts, tuned weighting falls far behind, and clean
    splits stay near the forest on grey images.""",
    assumes={"found-beats-pooled": "holds", "found-beats-rivals-when-scarce": "holds"},
)
def scarce(results: ForestResults) -> Drawing:
    forests = "pooled-tuned-weighting", "global-pooled", "found-tests"
    arms = *forests, "neural-baseline", "grey-reference"
    charts = {
        "Conflicts as usual": {NAMES[x]: results.measure(x) for x in arms},
        "Conflicts scarce": {NAMES[x]: results.measure(under("scarce", x)) for x in arms},
    }
    return bar_charts(results, charts)


@figure(
    "found-frozen",
    title="On four more shortcuts, clean splits beat tuned weighting",
    caption="""Conflicting accuracy of our forests in percent, in one seed, under three test images
    of each kind.""",
    alt="""Four groups of bars, each under sample images. In every group clean splits are ahead of
    tuned weighting.""",
    assumes={"frozen-beats-tuned": "holds"},
)
def found_frozen(results: ForestResults) -> Drawing:
    arms = "tuned-weighting", "found-tests"
    charts = {
        name.capitalize(): {NAMES[arm]: results.measure(under(name, arm)) for arm in arms}
        for name in FROZEN
    }
    n_rows, n_columns = (2, 2) if is_narrow() else (1, 4)
    static = canvas(1.15, narrow_height=2.1)
    grid = static.subplots(2 * n_rows, n_columns, height_ratios=(1, 1) * n_rows)
    for name, picture, axes in zip(FROZEN, grid[::2].flat, grid[1::2].flat, strict=True):
        show_image(picture, _samples(FROZEN[name]))
        picture.set(title=name.capitalize(), anchor="W")
        seed_bars(axes, charts[name.capitalize()], [_COLORS[NAMES[arm]] for arm in arms])
        axes.set(xlim=(0, 135), xticks=[])
        axes.spines["bottom"].set_visible(False)
        axes.tick_params(labelleft=axes in grid[:, 0])
    return Drawing(static, _chart_data(results, charts))


def _samples(coloring: Coloring) -> NDArray[np.uint8]:
    """The three darkest of the first test images, side by side. A patch shows on these."""
    first = load(coloring, Scale(n_train=1, n_held_out=12)).test.features
    darkest = first[np.sort(first.sum(axis=1).argsort()[:3])]
    return np.hstack([image.reshape(coloring.shape) for image in darkest])


@figure(
    "penalty",
    title="Strong penalties hurt",
    caption="""Our forest with weights and feedback, in the first seed. The validation score chooses
    the penalty, and its best is ringed. It is the worse of aligned and conflicting accuracy, with
    digits counted equally. The test results choose nothing.""",
    alt="Three lines of accuracy against penalty. All fall steeply at the strongest penalty.",
    assumes={"strong-penalty-hurts": "holds"},
)
def penalty(results: ForestResults) -> Drawing:
    arm = results.arms["feedback"]
    data = pd.DataFrame(
        {
            "Penalty": recipe.penalty,
            "Test, aligned": trial.test["aligned"],
            "Validation score": trial.validation[0],
            "Test, conflicting": trial.test["conflicting"],
        }
        for recipe, trial in arm.sweep.items()
    )
    static = canvas(1.5, narrow_height=2.6)
    axes, steps = static.subplots(), [f"{each:g}" for each in data["Penalty"]]
    for name, color in zip(data.columns[1:], (GREY, INK, BLUE), strict=True):
        axes.plot(steps, data[name], color=color, marker="o", label=name)
    chosen = f"{arm.recipe.penalty:g}", arm.trials[0].validation[0]
    axes.plot(*chosen, "o", ms=9, mfc="none", mec=INK)
    axes.set(xlabel="Penalty", ylabel="Accuracy, %")
    axes.margins(0.05, 0.1)
    axes.grid(axis="y")
    static.legend(loc="outside lower center" if is_narrow() else "outside right upper")
    return Drawing(static, data)


@figure(
    "when-feedback-helps",
    title="Of these learners, feedback helps only deep trees that try few inputs at a node",
    caption="""What feedback adds to the conflicting accuracy of our weighted learners: the mean
    over {{< var colorings.value >}} colourings, with a 95% interval. Validation chose each penalty.
    Each row gives a learner's trees, and its accuracy with that penalty. "New colourings" repeats
    the best of them at a fixed penalty, beside pruning's gain and the difference of the two.""",
    alt="""Five small charts of gains with their intervals. Deep trees with few inputs at a node
    gain nearly as much as the post reports, and three other kinds of learner gain nothing. On new
    colourings the gain returns, and pruning gives most of it.""",
    assumes={
        "larger-learner-gain-is-clear": "holds",
        "others-gain-a-point": "fails",
        "pruning-gives-most": "holds",
    },
)
def when_feedback_helps(results: ForestResults) -> Drawing:
    data = _gains(results)
    static = canvas(2.7, narrow_height=6.5)
    layout = "k;a;b;c;d;e" if is_narrow() else "abe;cdk"
    cells = static.subplot_mosaic(layout, sharex=True)
    for cell, (title, rows) in zip("abcde", data.groupby("chart", sort=False), strict=True):
        cells[cell].set_title(str(title), size=9)
        _intervals(cells[cell], rows)
    static.supxlabel("Gain in conflicting accuracy, points")
    key = [
        Line2D([], [], color=VERMILION, ls="--", lw=1, label="The gain that the post reports"),
        Line2D([], [], color=BLUE, marker="o", label="Trails scikit-learn, like the post’s"),
        Line2D([], [], color=BLUE, marker="o", mfc="white", label="Leads scikit-learn"),
    ]
    cells["k"].axis("off")
    cells["k"].legend(handles=key, loc="center right", borderaxespad=0).set_in_layout(False)
    return Drawing(static, data.round(4))


def _gains(results: ForestResults) -> pd.DataFrame:
    def row(chart: str, name: str, by_image: gain.Points, **more: object) -> dict[str, object]:
        mean, (low, high) = by_image.mean(dtype=float), gain.gain_interval(by_image)
        return {"chart": chart, "row": name, "gain": mean, "low": low, "high": high, **more}

    rows, reference = [], results.measure("full-weighted").mean()
    for learner, outcomes in results.grid.items():
        leaves = "deep trees" if learner.leaf == 1 else f"leaves of {learner.leaf}"
        accuracy = results.grid_accuracy(learner, gain.VALIDATED)
        names = f"{learner.inputs} inputs, {leaves}", f"{learner.trees} trees, {accuracy:.0f}%"
        gained = gain.gains(outcomes, gain.VALIDATED)
        rows.append(row(*names, gained, accuracy=accuracy, trails=accuracy < reference))
    controlled = gain.contrasts(results.control, results.settings.control_penalty)
    return pd.DataFrame(rows + [row("New colourings", *each) for each in controlled.items()])


def _intervals(axes: Axes, rows: pd.DataFrame) -> None:
    axes.axvline(0, color=GREY, lw=0.8)
    axes.axvline(gain.PUBLISHED_GAIN, color=VERMILION, ls="--", lw=1)
    for position, row in enumerate(rows.to_dict("records")):
        color, marker = (INK, "s") if pd.isna(row["trails"]) else (BLUE, "o")
        axes.hlines(position, row["low"], row["high"], color=color)
        fill = color if row["trails"] else "white"
        axes.plot(row["gain"], position, marker, color=color, mfc=fill, ms=5)
    name_rows(axes, rows["row"].tolist())
    axes.tick_params(labelbottom=True)
    axes.spines["left"].set_visible(False)


def bar_charts(results: ForestResults, charts: Charts) -> Drawing:
    n_bars = max(map(len, charts.values()))
    static, row = side_by_side(0.5 + 0.18 * n_bars, [1] * len(charts), sharey=True)
    for axes, (title, bars) in zip(row, charts.items(), strict=True):
        seed_bars(axes, bars, [_COLORS.get(x, style.MUTED) for x in bars], f"{title}, %")
        axes.set_xlim(right=110 + 6 * len(charts))
    return Drawing(static, _chart_data(results, charts))


def _chart_data(results: ForestResults, charts: Charts) -> pd.DataFrame:
    return pd.DataFrame(
        {"chart": title, "model": label, "seed": seed, "percent": percent}
        for title, bars in charts.items()
        for label, values in bars.items()
        for seed, percent in zip(results.settings.seeds, values, strict=False)
    )
