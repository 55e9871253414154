"""What the modes are: how large, which classes they separate, and what they look like."""

import altair as alt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import SubFigure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from analysis._document.figure import Drawing, figure
from analysis._document.marks import band, color_bar, heatmap, image_row, seed_table
from analysis._document.panels import curves, data_uri, gallery, over_seeds, view_title
from analysis._document.style import (
    BLUE,
    DIVERGING,
    DIVERGING_STOPS,
    GREY,
    SMALL_TYPE,
    VERMILION,
    is_narrow,
)
from analysis._probing.figures.layouts import (
    charts_over_strip,
    class_bars,
    class_names_parameter,
    short_names,
    shown_classes,
    view_width,
)
from analysis._probing.results import ModeResults

MAPPED_MODES = 8
PICTURES_PER_END = 3
SHARES = {
    "variance_share": ("Feature variance", BLUE),
    "readout_share": ("Readout energy", VERMILION),
}
SIZES = "Size of each mode"
ENDS = ("negative", "positive")
_VIEW_HEIGHT = 220
_PICKED = "datum.mode == picked_mode"


@figure(
    "spectrum",
    title="A few modes hold most of the variance, and they line up with kinds of clothing",
    caption=(
        "The shares are means over the networks. The rest is from the first network: where each "
        "class's mean lies along a mode, and the test images at mode 1's two ends. In the HTML, "
        "slide to any leading mode."
    ),
    alt=(
        "Two steeply falling curves of share against mode, a heat map of class means along the "
        "leading modes, and images from the two ends of the first mode."
    ),
)
def spectrum(results: ModeResults) -> Drawing:
    names, first = results.class_names, results.runs[0]
    data = seed_table(
        results.seeds, (run.modes[["mode", "eigenvalue", *SHARES]] for run in results.runs)
    )
    data[[f"mean of {name}" for name in names]] = np.hstack([x.class_means for x in results.runs]).T
    pictures = results.pictures
    strip_height = 0 if pictures is None else 1.7 if is_narrow() else 0.85
    static, shares, class_map, strip = charts_over_strip((1.9, 2.1), strip_height)
    if pictures is not None:
        _draw_ends(strip, results, pictures)
        for end, labels in zip(ENDS, results.labels[first.poles].swapaxes(0, 1), strict=True):
            listed = ["; ".join(names[label] for label in mode) for mode in labels]
            data.loc[data["seed"] == results.seeds[0], f"classes_at_{end}_end"] = listed

    for (column, (label, color)), marker in zip(SHARES.items(), "os", strict=True):
        band(shares, data[column], data["mode"], color, marker=marker, label=label)
    shares.set(title=SIZES, xlabel="Mode", ylabel="Share (%)", ylim=(0, None))
    shares.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    shares.grid(axis="y")
    shares.legend()
    _draw_class_map(class_map, results)
    return Drawing(static, data, _panel(results, data))


def _draw_class_map(axes: Axes, results: ModeResults) -> None:
    classes, names = shown_classes(results), short_names(results)
    means = results.runs[0].class_means[classes, :MAPPED_MODES]
    reach = max(np.abs(means).max(), 1.0)
    rows, modes = [names[label] for label in classes], range(1, means.shape[1] + 1)
    image = heatmap(axes, means, rows, list(map(str, modes)), DIVERGING, Normalize(-reach, reach))
    axes.set(title="Class means", xlabel="Mode")
    scale = color_bar(image, [axes], "Standard deviations", aspect=25)
    scale.ax.tick_params(labelsize=SMALL_TYPE)


def _draw_ends(area: SubFigure, results: ModeResults, pictures: NDArray[np.uint8]) -> None:
    grid = area.subplots(*((2, 1) if is_narrow() else (1, 2)))
    for end, axes in enumerate(grid):
        rows = results.runs[0].poles[0, end, :PICTURES_PER_END]
        captions = [short_names(results)[label] for label in results.labels[rows]]
        image_row(axes, pictures[rows], captions, f"The {ENDS[end]} end of mode 1", gap=1.5)


def _panel(results: ModeResults, data: pd.DataFrame) -> alt.ConcatChart:
    """One slider picks a mode, and every view describes that mode."""
    width, views = view_width(results), []
    if results.pictures is not None:
        views += [_end(results, results.pictures, end, width) for end in (0, 1)]
    views += [_class_means(results, width), _shares(data, width)]
    slider = alt.binding_range(min=1, max=int(data["mode"].max()), step=1, name="Mode")
    return alt.concat(*views, columns=2).add_params(
        alt.param("picked_mode", value=1, bind=slider), class_names_parameter(results)
    )


def _shares(data: pd.DataFrame, width: int) -> alt.LayerChart:
    table = pd.concat(over_seeds(data, "mode", x, name) for x, (name, _) in SHARES.items())
    x = alt.X("mode:O", title="Mode").axis(labelAngle=0, labelOverlap=True, labelSeparation=3)
    y = alt.Y("mean:Q", title="Share (%)").axis(tickCount=5)
    reading = "datum.name + ': ' + datum.printed + '%'"
    lines = curves(alt.Chart(table), dict(SHARES.values()), x, y, _PICKED, reading)
    return lines.properties(title=view_title(SIZES), width=width, height=_VIEW_HEIGHT)


def _class_means(results: ModeResults, width: int) -> alt.LayerChart:
    classes = shown_classes(results)
    means = results.runs[0].class_means[classes]
    rows = pd.DataFrame(
        {"label": classes[row], "mode": mode + 1, "mean": round(mean, 3)}
        for (row, mode), mean in np.ndenumerate(means)
    )
    reach = max(float(np.abs(means).max()), 1.0)
    sides = alt.value(DIVERGING_STOPS[1]), alt.value(DIVERGING_STOPS[3])
    bars = class_bars(
        alt.Chart(rows).transform_filter(_PICKED),
        results,
        alt.X("mean:Q", title="Standard deviations").scale(domain=(-reach, reach), nice=False),
        alt.Tooltip("mean:Q", title="Standard deviations", format="+.2f"),
    ).encode(fill=alt.condition("datum.mean < 0", *sides))
    zero = alt.Chart(pd.DataFrame({"mean": [0]})).mark_rule(color=GREY, aria=False)
    return alt.LayerChart(
        layer=[bars, zero.encode(x="mean:Q")],
        title=_title("Class means along"),
        width=width,
        height=_VIEW_HEIGHT,
    )


def _end(results: ModeResults, pictures: NDArray[np.uint8], end: int, width: int) -> alt.LayerChart:
    names = short_names(results)
    rows = pd.DataFrame(
        {
            "mode": mode + 1,
            "place": place + 1,
            "image": data_uri(pictures[row]),
            "caption": names[results.labels[row]],
        }
        for (mode, place), row in np.ndenumerate(results.runs[0].poles[:, end])
    )
    chosen = alt.Chart(rows).transform_filter(_PICKED)
    return gallery(chosen, _title(f"The {ENDS[end]} end of"), width)


def _title(opening: str) -> alt.Title:
    return view_title(alt.ExprRef(f"'{opening} mode ' + picked_mode"))
