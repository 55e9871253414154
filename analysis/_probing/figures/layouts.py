"""The names of classes, and arrangements that have room for them on a desk and on a phone."""

import altair as alt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.figure import SubFigure

from analysis._document.labels import shorten
from analysis._document.style import VIEW_WIDTH, canvas, is_narrow
from analysis._probing.results import ModeResults

MOST_CLASSES = 12
LONGEST_NAME = 16
# Panels look names up in a parameter, so that no user's text ever enters an expression.
CLASS_NAME = "class_names[datum.value]"
NAMED_VIEW_WIDTH = VIEW_WIDTH + 30  # in pixels, with the class names down its side
_LETTER_PIXELS = 5.6


def class_names_parameter(results: ModeResults) -> alt.Parameter:
    return alt.param(name="class_names", value=short_names(results))


def class_bars(chart: alt.Chart, results: ModeResults, x: alt.X, *tips: alt.Tooltip) -> alt.Chart:
    """A bar for each of the `shown_classes`, whose number is in the column `label`."""
    y = alt.Y("label:O", title=None).scale(domain=shown_classes(results)).axis(labelExpr=CLASS_NAME)
    named = chart.transform_calculate(name="class_names[datum.label]")
    bars: alt.Chart = named.mark_bar(height=alt.RelativeBandSize(0.7)).encode(
        x, y, tooltip=[alt.Tooltip("name:N", title="Class"), *tips]
    )
    return bars


def short_names(results: ModeResults) -> list[str]:
    return shorten(results.class_names, LONGEST_NAME)


def pair_name(results: ModeResults) -> str:
    return " against ".join(short_names(results)[label] for label in results.pair)


def shown_classes(results: ModeResults) -> list[int]:
    """All classes if they fit; otherwise the pair and those that the first cut hurts most."""
    first = results.runs[0]
    hurt = np.argsort(first.by_class(1) - first.by_class(0), kind="stable").tolist()
    return sorted(list(dict.fromkeys([*results.pair, *hurt]))[:MOST_CLASSES])


def charts_over_strip(
    heights: tuple[float, float], strip_height: float
) -> tuple[Canvas, Axes, Axes, SubFigure]:
    """Two charts, side by side or on a phone stacked, over a strip for pictures. All in inches.

    Each has margins of its own, so that one chart's class names do not narrow the other.
    """
    rows = [*heights] if is_narrow() else [max(heights)]
    rows.append(strip_height or 0.001)  # a row of no height collapses the layout
    static = canvas(sum(rows))
    grid = static.add_gridspec(len(rows), 1 if is_narrow() else 2, height_ratios=rows)
    first, second = (static.add_subfigure(grid[place]).subplots() for place in range(2))
    return static, first, second, static.add_subfigure(grid[-1, :])


def view_width(results: ModeResults) -> int:
    """What the class names leave for every view of a panel, since stacked views share a margin."""
    return round(NAMED_VIEW_WIDTH - _LETTER_PIXELS * max(8, *map(len, short_names(results))))
