"""The kit for live panels: sliders, menus, curves, titles and pictures."""

import base64
import io
from collections.abc import Iterable, Mapping, Sequence

import altair as alt
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL import Image

from analysis._document.marks import printed_mean
from analysis._document.style import INK, MUTED, VIEW_WIDTH

_THUMBNAIL_PIXELS = 56
_GALLERY_SHAPE = 2, 3
_GALLERY_ROW_PIXELS = 92


def add_slider(
    panel: alt.ConcatChart, name: str, title: str, labels: Sequence[str], opening: int
) -> alt.ConcatChart:
    """A slider over uneven values. The parameter is its step, and the page shows that label."""
    steps = alt.binding_range(min=0, max=len(labels) - 1, step=1, name=title)
    with_slider: alt.ConcatChart = panel.add_params(
        alt.param(name=name, value=opening, bind=steps)
    ).properties(usermeta={"sliders": {name: list(labels)}})
    return with_slider


def menu(
    name: str, title: str, options: Iterable[tuple[int | str, str]], opening: int | str
) -> alt.Parameter:
    """A parameter that the reader picks from a list. Each option is a value and its label."""
    values, labels = map(list, zip(*options, strict=True))
    choice = alt.binding_select(options=values, labels=labels, name=title)
    return alt.param(name, value=opening, bind=choice if len(values) > 1 else alt.Undefined)


def view_title(text: str | alt.ExprRef) -> alt.Title:
    """Set over the plotting area, and not over the labels of its axis."""
    return alt.Title(text, frame="group")


def over_seeds(data: pd.DataFrame, by: str, column: str, name: str) -> pd.DataFrame:
    """The rows of one of `curves`: a column's lowest, mean and highest for each value of `by`."""
    seeds = data.dropna(subset=column).groupby(by)[column]
    found = seeds.agg(low="min", mean="mean", high="max", printed=printed_mean)
    return found.round(3).reset_index().assign(name=name)


def curves(
    chart: alt.Chart, colors: Mapping[str, str], x: alt.X, y: alt.Y, picked: str, reading: str
) -> alt.LayerChart:
    """A line over a band for each `name`, as `band` draws one.

    Rows that pass the expression `picked` are marked, and their `reading` stands above the plot.
    """
    names, legend = list(colors), alt.Legend(symbolOpacity=1, labelLimit=VIEW_WIDTH)
    color = alt.Color("name:N", title=None, legend=legend)
    lines = chart.encode(color.scale(domain=names, range=list(colors.values())))
    chosen, ink = lines.transform_filter(picked), alt.value(INK)
    readings = (
        chosen.transform_window(line="row_number()")
        .transform_calculate(text=reading, line=f"17 * (datum.line - {len(names)}) - 10")
        .mark_text(align="left", x=0, fontSize=13, fontWeight="bold")
    )
    return alt.LayerChart(
        layer=[
            lines.mark_area(opacity=0.18, aria=False).encode(x, y="low:Q", y2="high:Q"),
            lines.mark_line(aria=False).encode(x, y),
            chosen.mark_rule(aria=False).encode(x, color=ink),
            chosen.mark_circle(size=70, opacity=1, aria=False).encode(x, y),
            readings.encode(text="text:N", y=alt.value(alt.expr("datum.line")), color=ink),
        ]
    )


def step_axis(title: str, labels: Sequence[str]) -> alt.X:
    """Uneven values at even steps, as `add_slider` has them. The column is `step`."""
    steps = list(range(len(labels)))
    x = alt.X("step:Q", title=title).scale(domain=[0, steps[-1]], nice=False, padding=12)
    return x.axis(values=steps, labelExpr=f"{labels}[datum.value]", grid=False)


def level_line(
    level: float, label: str = "", color: str = MUTED, axis: str = "y"
) -> alt.LayerChart:
    """Dashes across a view, as for chance."""
    line = alt.Chart(pd.DataFrame({"mean": [level]})).encode(**{axis: "mean:Q"})
    words = line.mark_text(text=label, color=color, x="width", align="right", dy=9, aria=False)
    return alt.LayerChart(layer=[line.mark_rule(color=color, strokeDash=[4, 3], aria=False), words])


def published_points(values: pd.Series, x: alt.X, color: str = INK) -> alt.Chart:
    """Diamonds for the post's numbers, which are indexed by the column of `x`."""
    shape = alt.Shape("source:N", title=None, legend=alt.Legend(symbolStrokeColor=INK))
    points = alt.Chart(values.reset_index(name="mean").assign(source="The post"))
    diamonds = points.mark_point(size=55, color=color, aria=False)
    encoded: alt.Chart = diamonds.encode(shape.scale(range=["diamond"]), x, y="mean:Q")
    return encoded


def data_uri(image: NDArray[np.uint8]) -> str:
    """A picture inside a panel, which may not fetch anything. It looks as in `image_row`."""
    shown = 255 - image if image.ndim == 2 else image.repeat(3 // image.shape[-1], axis=-1)
    png = io.BytesIO()
    Image.fromarray(shown).save(png, "png", optimize=True)
    return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"


def placed_image(chart: alt.Chart, width: float, height: float, y: float = 0) -> alt.Chart:
    """The picture in the column `url`, at a view's left edge and `y` pixels from its top."""
    image: alt.Chart = chart.mark_image(
        x=0, y=y, width=width, height=height, align="left", baseline="top", smooth=False, aria=False
    ).encode(url="url:N")
    return image


def gallery(chosen: alt.Chart, title: str | alt.Title, width: int) -> alt.LayerChart:
    """Rows with an `image`, a `caption` and a `place` that counts from one, as a grid."""
    n_rows, n_columns = _GALLERY_SHAPE
    placed = (
        chosen.transform_filter(f"datum.place <= {n_columns * n_rows}")
        .transform_calculate(
            x=f"((datum.place - 1) % {n_columns} + 0.5) * {width / n_columns}",
            y=f"floor((datum.place - 1) / {n_columns}) * {_GALLERY_ROW_PIXELS} + 4",
        )
        .encode(x=alt.X("x:Q", scale=None, axis=None), y=alt.Y("y:Q", scale=None, axis=None))
    )
    side = _THUMBNAIL_PIXELS
    images = placed.mark_image(width=side, height=side, baseline="top", smooth=False, aria=False)
    captions = placed.mark_text(baseline="top", dy=side + 4)
    return alt.LayerChart(
        layer=[images.encode(url="image:N"), captions.encode(text="caption:N")],
        title=title,
        width=width,
        height=n_rows * _GALLERY_ROW_PIXELS,
    )
