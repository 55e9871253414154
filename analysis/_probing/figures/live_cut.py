"""Cutting modes by hand. The static figure shows the first mode cut."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure as Canvas
from matplotlib.figure import SubFigure

from analysis._arrays import Integers
from analysis._document.figure import Drawing, figure
from analysis._document.marks import chance_line, heatmap, image_row, name_rows, write_cells
from analysis._document.panels import data_uri, gallery, level_line, view_title
from analysis._document.style import (
    BLUE,
    DARK,
    DIVERGING,
    DIVERGING_STOPS,
    INK,
    LIGHT,
    SMALL_TYPE,
    is_narrow,
)
from analysis._probing.cuts import Expansion
from analysis._probing.figures.layouts import (
    CLASS_NAME,
    NAMED_VIEW_WIDTH,
    charts_over_strip,
    class_bars,
    class_names_parameter,
    short_names,
    shown_classes,
    view_width,
)
from analysis._probing.results import ModeResults
from analysis._scores import accuracy, class_accuracies, confusions

VIEW_HEIGHT = 240
CONFUSIONS = "Change in confusions, by true class"
NEWLY_WRONG = "Some images that the cut gets wrong"
_FLIPS = {NEWLY_WRONG: "was", "Some that it puts right": "now"}
_RULES: dict[str, Any] = {"stroke": DARK, "strokeOpacity": 0.1}


@figure(
    "live-cut",
    title="Cut mode 1, and ankle boots are taken for clothes",
    caption=(
        "The first network's answers on {{< var panel-rows.value >}} of the test images. The "
        "dashes mark chance. Red cells gained images and blue cells lost them. In the HTML, tick "
        "any modes and every answer is recomputed."
    ),
    alt=(
        "Bars of accuracy by class before and after the cut, a matrix of the change in confusions, "
        "and examples whose predicted class changed."
    ),
    assumes={"boot-accuracy-collapses": "holds"},
)
def live_cut(results: ModeResults) -> Drawing:
    sample = results.runs[0].sample
    before, after = sample.predict([]), sample.predict([0])
    names = np.array(results.class_names)
    data = pd.DataFrame(
        {
            "test_row": sample.rows,
            "label": names[sample.labels],
            "answer": names[before],
            "answer_without_mode_1": names[after],
            **{
                f"right_without_mode_{mode + 1}": 1 * (sample.predict([mode]) == sample.labels)
                for mode in range(len(sample.readout))
            },
        }
    )
    return Drawing(_first_mode_cut(results), data, live_panel(results))


def _first_mode_cut(results: ModeResults) -> Canvas:
    sample, pictures = results.runs[0].sample, results.pictures
    before, after = sample.predict([]), sample.predict([0])
    static, bars, matrix, strip = charts_over_strip((2.1, 2.45), 0 if pictures is None else 0.95)
    if pictures is not None:
        _draw_flips(strip, results, pictures[sample.rows], before, after)
    _draw_accuracies(bars, results, before, after)
    _draw_confusions(matrix, results, before, after)
    return static


def _draw_accuracies(axes: Axes, results: ModeResults, before: Integers, after: Integers) -> None:
    labels, names = results.runs[0].sample.labels, short_names(results)
    classes = shown_classes(results)
    intact, cut = (class_accuracies(labels, each, len(names))[classes] for each in (before, after))
    rows = np.arange(len(classes))
    axes.barh(rows, cut, 0.62, color=BLUE)
    axes.vlines(intact, rows - 0.42, rows + 0.42, color=INK, lw=1.4, clip_on=False)
    name_rows(axes, [names[label] for label in classes])
    chance_line(axes, 100 / len(names))
    axes.set(
        title=f"Accuracy {accuracy(labels, after):.1f}% ({np.sum(labels == after)} of "
        f"{len(labels)}), from {accuracy(labels, before):.1f}%",
        xlabel="Accuracy (%); tick: before the cut",
        xlim=(0, 100),
    )


def _draw_confusions(axes: Axes, results: ModeResults, before: Integers, after: Integers) -> None:
    labels, names = results.runs[0].sample.labels, short_names(results)
    classes = shown_classes(results)
    change = confusions(labels, after, len(names)) - confusions(labels, before, len(names))
    change, reach = change[np.ix_(classes, classes)], color_reach(results)
    ticks = [names[label] for label in classes]
    image = heatmap(axes, change, ticks, ticks, DIVERGING, Normalize(-reach, reach))
    write_cells(axes, image, change != 0, "+d")
    edges = np.arange(len(classes) + 1) - 0.5
    for rule in (axes.hlines, axes.vlines):
        rule(edges, edges[0], edges[-1], color=DARK, alpha=0.12, lw=0.5, clip_on=False)
    axes.set(title=CONFUSIONS, xlabel="Answer")
    axes.tick_params(labelsize=SMALL_TYPE + 0.5)


def _draw_flips(
    area: SubFigure, results: ModeResults, images: np.ndarray, before: Integers, after: Integers
) -> None:
    names = short_names(results)
    broken = np.flatnonzero((before == results.runs[0].sample.labels) & (after != before))
    shown = broken[: 3 if is_narrow() else 6]
    captions = [f"{names[before[row]]}\n→ {names[after[row]]}" for row in shown]
    image_row(area.subplots(), images[shown], captions, NEWLY_WRONG, gap=1.9)


def live_panel(results: ModeResults) -> alt.ConcatChart:
    """Recomputes the logits in the browser, under any cut of the leading modes."""
    sample = results.runs[0].sample
    # One row per image, with arrays in its cells, recomputes several times faster than long form.
    rows = pd.DataFrame(
        {
            "order": range(len(sample.labels)),
            "label": sample.labels,
            "was": sample.predict([]),
            "logits": [_shortened(row) for row in sample.logits - sample.logits.max(1)[:, None]],
            "along": [_shortened(row) for row in sample.coordinates],
        }
    )
    modes = range(1, len(sample.readout) + 1)
    ticked = " + ".join(f"(cut_{mode} ? ',{mode}' : '')" for mode in modes)
    listed = f"slice({ticked}, 1) || 'none'"
    views = [_accuracies(results, listed), _confusions(results)]
    if results.pictures is not None:
        rows["image"] = [data_uri(image) for image in results.pictures[sample.rows]]
        views += [
            gallery(_flipped(correct), view_title(title), view_width(results))
            for title, correct in _FLIPS.items()
        ]

    switches = [
        alt.param(
            name=f"cut_{mode}", value=mode == 1, bind=alt.binding_checkbox(name=f"Mode {mode}")
        )
        for mode in modes
    ]
    buttons = {"Cut none": {switch.name: False for switch in switches}}
    panel: alt.ConcatChart = (
        alt.concat(*views, columns=2, data=rows)
        .transform_calculate(after=_logits_expression(sample))
        .transform_calculate(now="indexof(datum.after, extent(datum.after)[1])")
        .add_params(*switches, class_names_parameter(results))
        .properties(usermeta={"buttons": buttons})
    )
    return panel


def color_reach(results: ModeResults) -> float:
    """The change in a cell that gets the darkest colour: half of an average class."""
    return max(len(results.runs[0].sample.labels) / len(results.class_names) / 2, 1)


def _logits_expression(sample: Expansion) -> str:
    def logit(label: int) -> str:
        terms = (
            f"cut_{mode + 1}*datum.along[{mode}]*{weight:.9g}"
            for mode, weight in enumerate(sample.readout[:, label])
        )
        return f"datum.logits[{label}]-({'+'.join(terms)})"

    return f"[{','.join(map(logit, range(sample.logits.shape[1])))}]"


def _accuracies(results: ModeResults, listed: str) -> alt.LayerChart:
    """`listed` is the expression that names the modes that are cut."""
    sample, classes = results.runs[0].sample, shown_classes(results)
    width = view_width(results)
    scored = alt.Chart().transform_calculate(
        right="+(datum.now == datum.label)", was_right="+(datum.was == datum.label)"
    )
    by_class = (
        scored.transform_aggregate(
            right="sum(right)", was_right="sum(was_right)", size="count()", groupby=["label"]
        )
        .transform_filter(alt.FieldOneOfPredicate(field="label", oneOf=classes))
        .transform_calculate(cut="100 * datum.right / datum.size")
        .transform_calculate(intact="100 * datum.was_right / datum.size")
    )
    bars = class_bars(
        by_class,
        results,
        alt.X("cut:Q", title="Accuracy (%); tick: before the cut").scale(domain=[0, 100]),
        alt.Tooltip("intact:Q", title="Before (%)", format=".1f"),
        alt.Tooltip("cut:Q", title="After (%)", format=".1f"),
    )
    ticks = by_class.mark_tick(color=INK, thickness=2, opacity=1).encode(x="intact:Q", y="label:O")
    total, intact = len(sample.labels), accuracy(sample.labels, sample.predict([]))
    headline = (
        scored.transform_aggregate(right="sum(right)")
        .transform_calculate(
            text=f"['Accuracy ' + format(100 * datum.right / {total}, '.1f') + '% (' + datum.right"
            f" + ' of {total}), from {intact:.1f}%', 'Modes cut: ' + ({listed})]"
        )
        .mark_text(align="left", fontSize=14, fontWeight="bold", lineHeight=17)
        .encode(text="text:N", x=alt.value(width - NAMED_VIEW_WIDTH), y=alt.value(-28))
    )
    dashes = level_line(100 / len(results.class_names), axis="x")
    return alt.LayerChart(layer=[bars, ticks, dashes, headline], width=width, height=VIEW_HEIGHT)


def _confusions(results: ModeResults) -> alt.LayerChart:
    classes, reach = shown_classes(results), color_reach(results)
    place: dict[str, Any] = {
        "x": alt.X("answer:O", title="Answer")
        .scale(domain=classes)
        .axis(labelExpr=CLASS_NAME, labelAngle=-45),
        "y": alt.Y("label:O", title=None).scale(domain=classes).axis(labelExpr=CLASS_NAME),
    }
    cells = pd.MultiIndex.from_product([classes] * 2, names=["label", "answer"]).to_frame(
        index=False
    )
    grid = alt.Chart(cells).mark_rect(fill=LIGHT, **_RULES, aria=False).encode(**place)
    changes = (
        alt.Chart()
        .transform_filter("datum.now != datum.was")
        .transform_fold(["now", "was"], as_=["when", "answer"])
        .transform_calculate(step="datum.when == 'now' ? 1 : -1")
        .transform_aggregate(change="sum(step)", groupby=["label", "answer"])
        .transform_filter(
            f"datum.change && indexof({classes}, datum.label) >= 0"
            f" && indexof({classes}, datum.answer) >= 0"
        )
        .encode(**place)
    )
    stops = np.linspace(-reach, reach, len(DIVERGING_STOPS)).tolist()
    shades = changes.mark_rect(**_RULES).encode(
        color=alt.Color("change:Q", legend=None).scale(
            domain=stops, range=list(DIVERGING_STOPS), clamp=True, interpolate="rgb"
        )
    )
    on_dark = alt.when(f"abs(datum.change) > {0.6 * reach}")
    counts = changes.mark_text(fontSize=11).encode(
        text=alt.Text("change:Q", format="+d"),
        color=on_dark.then(alt.value("white")).otherwise(alt.value(DARK)),
    )
    return alt.LayerChart(
        layer=[grid, shades, counts],
        title=view_title(CONFUSIONS),
        width=view_width(results),
        height=VIEW_HEIGHT,
    )


def _flipped(correct: str) -> alt.Chart:
    """The images whose answer changed, and whose `correct` answer is the true one."""
    return (
        alt.Chart()
        .transform_filter(f"datum.now != datum.was && datum.{correct} == datum.label")
        .transform_window(place="row_number()", sort=[alt.SortField("order")])
        .transform_calculate(caption="[class_names[datum.was], '→ ' + class_names[datum.now]]")
    )


def _shortened(values: np.ndarray) -> list[float]:
    return [float(f"{value:.7g}") for value in values]
