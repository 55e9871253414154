"""The panel under the evidence maps: the contribution identity, added up by the browser."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis._arrays import Mask
from analysis._document.panels import data_uri, menu, placed_image, view_title
from analysis._document.style import DARK, DIVERGING_STOPS, GREY, INK, VIEW_WIDTH
from analysis._replication.forest.results import NAMES, ForestResults, Words

LINEAR_BELOW = 1e-3  # the colour scale is linear inside this, and logarithmic outside

_TERMS = ("Prior", "For", "Against")
_TERM_COLORS = (GREY, DIVERGING_STOPS[3], DIVERGING_STOPS[1], INK)  # and the forest's own answer
_INSET = 0.21  # the image's size, as a share of its map's
_UNITS = 100_000  # in a probability of one; the page holds whole numbers of them, to stay small


def scale_title(words: Words) -> str:
    return f"Contribution to {words.probability}: − against, + for"


def explorer(results: ForestResults, accounts: pd.DataFrame, maps: NDArray[Any]) -> alt.ConcatChart:
    """`accounts` has a row, and `maps` a map, for each forest on each shown image."""
    words, colors = results.words, results.census.test_colors
    names = [f"{words.group(results.focus.label, colors[i])}, no. {i}" for i in results.shown]
    opening = results.shown[next(iter(results.illustrations.values()))]
    image = menu("image", "Test image", zip(results.shown, names, strict=True), opening)
    forest = menu("forest", "Forest", ((x, NAMES[x]) for x in results.evidence), "feedback")

    # Rounding each pixel on its own would let the errors pile up in the sum.
    terms = np.column_stack([accounts["prior"], maps.reshape(len(maps), -1)])
    levels = np.round(terms.cumsum(axis=1) * _UNITS).astype(int)
    whole = accounts.assign(
        prior=levels[:, 0],
        probability=(accounts["probability"] * _UNITS).round(),
        prediction=np.take(words.classes, accounts["prediction"]),
    )
    # The cells stay and look their values up, which is quicker than making them anew. The maps
    # are text because Altair takes seconds to check as many numbers.
    texts = {
        f"{row['forest']} {row['test_index']}": ",".join(map(str, steps))
        for row, steps in zip(accounts.to_dict("records"), np.diff(levels), strict=True)
    }
    lookups = (
        alt.param("maps", value=texts),
        alt.param("map", expr="split(maps[forest + ' ' + image], ',')"),
    )
    pixels = alt.Chart(alt.sequence(0, maps[0].size, as_="pixel")).transform_calculate(
        units="+map[datum.pixel]"
    )
    account = (
        alt.Chart(whole)
        .transform_filter("datum.test_index == image && datum.forest == forest")
        .transform_calculate(units="map")
        .transform_flatten(["units"])
    )
    reach = float(np.abs(maps).max(initial=LINEAR_BELOW))
    highest = float(terms.clip(min=0).sum(axis=1).max())
    views = _map_view(results, pixels, reach), _sum_view(account, highest, words)
    panel: alt.ConcatChart = alt.concat(*views, columns=2, spacing=30).resolve_scale(
        color="independent"
    )
    return panel.add_params(image, forest, *lookups).properties(usermeta={"below": True})


def _map_view(results: ForestResults, pixels: alt.Chart, reach: float) -> alt.LayerChart:
    scale = alt.Scale(
        type="symlog",
        constant=LINEAR_BELOW,
        domain=(-reach, reach),
        range=DIVERGING_STOPS,
        interpolate="rgb",
    )
    legend = alt.Legend(
        title=scale_title(results.words),
        titleLimit=VIEW_WIDTH,
        values=[tick for tick in (-0.01, 0, 0.01) if abs(tick) <= reach],
        format="~g",
        gradientLength=VIEW_WIDTH,
    )
    height, width = results.shown_images.shape[1:3]
    side = VIEW_WIDTH / max(height, width)
    cells = (
        pixels.transform_calculate(
            row=f"floor(datum.pixel / {width})",
            column=f"datum.pixel % {width}",
            contribution=f"datum.units / {_UNITS}",
        )
        .mark_rect(aria=False, width=side, height=side)
        .encode(
            alt.X("column:O", axis=None),
            alt.Y("row:O", axis=None),
            alt.Color("contribution:Q", scale=scale, legend=legend),
            tooltip=[
                alt.Tooltip("row:O", title="Row"),
                alt.Tooltip("column:O", title="Column"),
                alt.Tooltip("contribution:Q", title="Contribution", format="+.5f"),
            ],
        )
    )
    pictures = pd.DataFrame(
        {"test_index": index, "url": data_uri(image), "outline": _outline(ink)}
        for index, image, ink in zip(results.shown, results.shown_images, results.ink, strict=True)
    )
    picture = alt.Chart(pictures).transform_filter("datum.test_index == image")
    # Vega scales a path by half the square root of the mark's size.
    outline = picture.mark_point(
        x=0, y=0, size=(2 * side) ** 2, fill=None, stroke=DARK, strokeWidth=0.8, aria=False
    )
    # It stands clear of the map, since evidence may lie anywhere.
    zoom = _INSET * side
    inset = placed_image(picture, zoom * width, zoom * height, y=-zoom * height - 4)
    return alt.LayerChart(
        layer=[cells, outline.encode(alt.Shape("outline:N", scale=None)), inset],
        title="The image and its unblurred map",
    ).properties(width=side * width, height=side * height)


def _outline(ink: Mask) -> str:
    """The edges between ink and background, as an SVG path in pixels."""
    return "M0 0" + "".join(
        f"M{column} {row}{stroke}"
        for axis, stroke in enumerate(("h1", "v1"))
        for row, column in np.argwhere(np.diff(ink, axis=axis, prepend=False, append=False))
    )


def _sum_view(account: alt.Chart, highest: float, words: Words) -> alt.LayerChart:
    names = [*_TERMS, words.probability]

    def rounded(units: str) -> str:
        return f"round(({units}) / {_UNITS // 1000}) / 1000"

    totals = (
        account.transform_calculate(up="max(datum.units, 0)")
        .transform_aggregate(
            up="sum(up)", net="sum(units)", groupby=["prior", "probability", "prediction"]
        )
        .transform_calculate(
            first=rounded("datum.prior"),
            peak=rounded("datum.prior + datum.up"),
            last=rounded("datum.prior + datum.net"),
            own=rounded("datum.probability"),
        )
    )
    terms = (
        totals.transform_calculate(
            term=repr(names),
            start="[0, datum.first, datum.peak, 0]",
            end="[datum.first, datum.peak, datum.last, datum.own]",
            sign="['', '+', '−', '']",
        )
        .transform_flatten(["term", "start", "end", "sign"])
        .transform_calculate(
            top="max(datum.start, datum.end)",
            label="datum.sign + format(abs(datum.end - datum.start), '.3f')",
        )
        .encode(alt.X("term:N", scale=alt.Scale(domain=names), title=None).axis(labelAngle=0))
    )
    fill = alt.Scale(domain=names, range=_TERM_COLORS)
    # One scale serves every choice, so that a change of forest is a change of height.
    height = alt.Scale(domain=(0, 1.08 * highest), nice=False)
    bars = terms.mark_bar().encode(
        alt.Y("start:Q", title=f"Probability of {words.target}", scale=height).axis(tickCount=5),
        alt.Y2("end"),
        alt.Fill("term:N", scale=fill, legend=None),
    )
    figures = terms.mark_text(dy=-8).encode(y="top:Q", text="label:N")
    equation = (
        totals.transform_calculate(
            text="format(datum.first, '.3f') + ' + ' + format(datum.peak - datum.first, '.3f')"
            " + ' − ' + format(datum.peak - datum.last, '.3f')"
            " + ' = ' + format(datum.last, '.3f') + '; the forest says ' + datum.prediction"
        )
        .mark_text(x=VIEW_WIDTH / 2, y=VIEW_WIDTH + 42, fontSize=13, fontWeight="bold")
        .encode(text="text:N")
    )
    title = view_title("Adding it up")
    return alt.LayerChart(layer=[bars, figures, equation], title=title).properties(
        width=VIEW_WIDTH, height=VIEW_WIDTH
    )
