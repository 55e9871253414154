"""One root of one tree, and the split that it takes as the penalty grows."""

from itertools import cycle, islice
from string import ascii_uppercase
from typing import Any

import altair as alt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from numpy.typing import NDArray

from analysis._document import style
from analysis._document.figure import Drawing, figure
from analysis._document.marks import legend_below, show_image
from analysis._document.panels import data_uri, placed_image, view_title
from analysis._document.style import INK, MUTED, VIEW_WIDTH, canvas, is_narrow
from analysis._replication.forest.results import ForestResults

_COLORS = (style.ORANGE, style.SKY, style.PURPLE, style.VERMILION, style.GREEN)
_UTILITY = "Gain − penalty × leak"
_LINES_TITLE, _PICTURE_TITLE = "Which split wins", "The pixels that they read"
_KEY = "{test}: {channel} > {threshold:g}; gain {gain:.4f}, leak {leak:.3f}"
_SLIDER_STEPS = 100
_PICTURE_PIXELS = 196


@figure(
    "root-audit",
    title="Raise the penalty, and a root changes its mind",
    caption="""The *root*, or first node, of one of our trees: the first in which feedback gave up
    gain for a smaller leak. Each line is a split that this root took at some penalty. It starts at
    its gain and falls as steeply as it leaks, and the highest line wins. Gains and leaks come from
    all the tree's training images; the 9 only shows where the pixels are. In the HTML, move the
    penalty.""",
    alt="""Falling lines of utility against penalty, and a 9 with the pixel of each split boxed.
    Gini's split starts highest and falls fastest, so another overtakes it.""",
    assumes={"root-trade-off": "holds"},
)
def root_audit(results: ForestResults) -> Drawing:
    static = canvas(2.5, narrow_height=4.4)
    if results.traded_roots[0].empty:
        static.text(0.5, 0.5, "No root traded gain for leak in this build.", ha="center")
        return Drawing(static, results.traded_roots[0])

    splits, reach = _contenders(results)
    keys = [_KEY.format_map(split) for _, split in splits.iterrows()]
    marked = splits.assign(color=list(islice(cycle(_COLORS), len(splits))), text=keys)
    leading, *_ = results.illustrations.values()
    image = results.shown_images[leading] // 2  # so that letters show over it
    if is_narrow():
        lines, picture = static.subplots(2, height_ratios=(1.3, 1))
    else:
        lines, picture = static.subplots(1, 2, width_ratios=(1.9, 1))
    _draw_lines(lines, marked, reach)
    _draw_picture(picture, marked, image)
    tight: dict[str, Any] = {"handlelength": 0.8, "handletextpad": 0.4, "columnspacing": 1}
    legend_below(static, fontsize=8, **tight)
    return Drawing(static, splits, _panel(marked, reach, image))


def _contenders(results: ForestResults) -> tuple[pd.DataFrame, float]:
    """The splits that one root took, Gini's first, and the strongest penalty that is drawn."""
    arm, traded = results.arms["feedback"], results.traded_roots[0]
    tree, root, penalty = traded.index[0], traded.iloc[0], arm.recipe.penalty
    taken = {recipe.penalty: trial.roots.loc[tree] for recipe, trial in arm.sweep.items()}
    flip = (root["gini_gain"] - root["guided_gain"]) / (root["gini_leak"] - root["guided_leak"])
    # The whole grid would squeeze the first flip against the axis.
    reach = min((each for each in taken if each >= max(4 * flip, penalty)), default=max(taken))

    def split(audit: pd.Series, side: str, choice: str) -> dict[str, object]:
        shape = results.settings.scale.coloring.shape
        row, column, channel = np.unravel_index(int(audit[f"{side}_feature"]), shape)
        place = {"row": row, "column": column, "channel": results.words.channels[channel]}
        measured = {name: audit[f"{side}_{name}"] for name in ("threshold", "gain", "leak")}
        return {"choice": choice, **place, **measured}

    others = (x for at, x in taken.items() if at <= reach and pd.notna(x["guided_feature"]))
    rows = [split(root, side, side) for side in ("gini", "guided")]
    rows += [split(each, "guided", "other") for each in others]
    splits = pd.DataFrame(rows).drop_duplicates(["row", "column", "channel", "threshold"])
    splits = splits.sort_values("gain", ascending=False, ignore_index=True)
    splits = splits.assign(penalty=penalty, utility=splits["gain"] - penalty * splits["leak"])
    return splits.assign(tree=tree, test=list(ascii_uppercase[: len(splits)])), reach


def _reigns(splits: pd.DataFrame, reach: float) -> pd.DataFrame:
    """The span of penalties over which each split is the best, and is worth more than a leaf."""
    penalties = np.linspace(0, reach, 1001)
    utilities = splits["gain"].to_numpy() - np.outer(penalties, splits["leak"])
    worthwhile = utilities.max(axis=1) > 0
    spans = pd.Series(penalties[worthwhile]).groupby(utilities.argmax(axis=1)[worthwhile])
    return splits.join(spans.agg(start="min", end="max"), how="inner")


def _draw_lines(axes: Axes, splits: pd.DataFrame, reach: float) -> None:
    for split in splits.to_dict("records"):
        ends = split["gain"], split["gain"] - reach * split["leak"]
        axes.plot((0, reach), ends, color=split["color"], lw=2, label=split["text"])
    for split in _reigns(splits, reach).to_dict("records"):
        axes.axvspan(split["start"], split["end"], color=split["color"], alpha=0.15, lw=0)
        middle = (split["start"] + split["end"]) / 2
        axes.text(middle, 1.08 * splits["gain"].max(), split["test"], ha="center", weight="bold")
    axes.set(title=_LINES_TITLE, xlabel="Penalty", ylabel=_UTILITY)
    axes.set(xlim=(0, reach), ylim=(0, 1.2 * splits["gain"].max()))
    axes.locator_params(nbins=5)


def _draw_picture(axes: Axes, splits: pd.DataFrame, image: NDArray[np.uint8]) -> None:
    show_image(axes, image)
    axes.set_title(_PICTURE_TITLE, loc="center")
    for split in _pixels(splits, image).to_dict("records"):
        x, y, color = split["column"], split["row"], split["color"]
        axes.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, fill=False, ec=color, lw=1.5))
        axes.text(
            x, split["label_row"], split["test"], c="white", ha="center", va="center", weight="bold"
        )


def _pixels(splits: pd.DataFrame, image: NDArray[np.uint8]) -> pd.DataFrame:
    """A row for each pixel, since several splits may read the same one."""
    by_pixel = splits.groupby(["row", "column"], as_index=False)
    pixels = by_pixel.agg(test=("test", ", ".join), color=("color", "first"))
    gap = 0.5 + 0.065 * max(image.shape[:2])
    return pixels.assign(label_row=pixels["row"] + np.where(pixels["row"] < 1.5 * gap, gap, -gap))


def _panel(splits: pd.DataFrame, reach: float, image: NDArray[np.uint8]) -> alt.ConcatChart:
    scored = (
        alt.Chart(splits)
        .transform_calculate(at="root_penalty", utility="datum.gain - root_penalty * datum.leak")
        .transform_window(place="row_number()", sort=[alt.SortField("utility", "descending")])
        .transform_calculate(wins="datum.place == 1 && datum.utility > 0")
    )
    views = _lines_view(splits, scored, reach), _picture_view(splits, scored, image)
    slider = alt.binding_range(min=0, max=reach, step=reach / _SLIDER_STEPS, name="Penalty")
    penalty = alt.param("root_penalty", value=0, bind=slider)
    return alt.concat(*views, columns=2, spacing=30).add_params(penalty)


def _lines_view(splits: pd.DataFrame, scored: alt.Chart, reach: float) -> alt.LayerChart:
    color = alt.Color("color:N", scale=None)
    x = alt.X("at:Q", title="Penalty").scale(domain=(0, reach), nice=False)
    y = alt.Y("utility:Q", title=_UTILITY).scale(domain=(0, 1.2 * splits["gain"].max()), nice=False)
    x, y = x.axis(tickCount=4, grid=False), y.axis(tickCount=5, grid=False)
    reigns = alt.Chart(_reigns(splits, reach).rename(columns={"start": "at"}))
    lines = (
        alt.Chart(splits)
        .transform_calculate(at=f"[0, {reach}]")
        .transform_flatten(["at"])
        .transform_calculate(utility="datum.gain - datum.at * datum.leak")
    )
    verdict = scored.transform_filter("datum.place == 1").transform_calculate(
        text="!datum.wins ? 'The root stays a leaf' : 'The root takes ' + datum.test"
        " + (datum.choice == 'gini' ? ', as Gini would' : ' and overrules Gini')"
    )
    dots = scored.transform_filter("datum.utility >= 0").encode(
        x,
        y,
        color,
        size=alt.condition("datum.wins", alt.value(170), alt.value(50)),
        tooltip=[
            alt.Tooltip("test:N", title="Split"),
            alt.Tooltip("utility:Q", title="Utility", format=".4f"),
        ],
    )
    layers = [
        reigns.mark_rect(opacity=0.15, aria=False).encode(x, color, x2="end:Q"),
        reigns.transform_calculate(at="(datum.at + datum.end) / 2")
        .mark_text(y=10, fontWeight="bold", aria=False)
        .encode(x, text="test:N"),
        lines.mark_line(clip=True, strokeWidth=2.5, aria=False).encode(x, y, color),
        verdict.mark_rule(color=INK, aria=False).encode(x),
        dots.mark_circle(opacity=1),
        verdict.mark_text(x=0, y=-12, align="left", fontSize=14, fontWeight="bold").encode(
            text="text:N"
        ),
    ]
    title = view_title(_LINES_TITLE)
    return alt.LayerChart(layer=layers, title=title, width=VIEW_WIDTH - 20, height=VIEW_WIDTH - 20)


def _picture_view(
    splits: pd.DataFrame, scored: alt.Chart, image: NDArray[np.uint8]
) -> alt.LayerChart:
    zoom, color = _PICTURE_PIXELS / max(image.shape[:2]), alt.Color("color:N", scale=None)
    height, width = (zoom * size for size in image.shape[:2])
    rows, columns = (
        alt.Scale(domain=(-0.5, size - 0.5), range=(0, zoom * size), nice=False, zero=False)
        for size in image.shape[:2]
    )
    place = alt.X("column:Q", scale=columns, axis=None), alt.Y("row:Q", scale=rows, axis=None)
    picture = placed_image(alt.Chart(pd.DataFrame({"url": [data_uri(image)]})), width, height)
    boxes = alt.Chart(_pixels(splits, image)).encode(*place)
    key = scored.transform_calculate(
        line=f"{height + 18} + 20 * indexof('{ascii_uppercase}', datum.test)"
    ).encode(alt.Y("line:Q", scale=None, axis=None))
    named = key.encode(text="text:N")
    layers = [
        picture,
        boxes.mark_point(shape="square", size=60, opacity=1, aria=False).encode(color),
        scored.transform_filter("datum.wins")
        .mark_square(size=150, opacity=1)
        .encode(*place, color),
        boxes.mark_text(color="white", fontSize=14, fontWeight="bold").encode(
            alt.Y("label_row:Q", scale=rows, axis=None), text="test:N"
        ),
        key.mark_square(x=6, size=120, opacity=1, aria=False).encode(color),
        named.transform_filter("datum.wins").mark_text(x=18, align="left", fontWeight="bold"),
        named.transform_filter("!datum.wins").mark_text(x=18, align="left", color=MUTED),
    ]
    return alt.LayerChart(layer=layers, title=_PICTURE_TITLE).properties(width=width, height=height)
