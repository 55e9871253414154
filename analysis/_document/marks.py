"""The kit for static figures: bars over seeds, bands, heat maps, pictures and axes."""

import statistics
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.colors import Colormap, Normalize
from matplotlib.figure import FigureBase
from matplotlib.image import AxesImage
from matplotlib.patches import Rectangle
from numpy.typing import ArrayLike, NDArray

from analysis._arrays import Mask
from analysis._document.quantities import printed
from analysis._document.style import DARK, FAINT, INK, MUTED, SMALL_TYPE, VERMILION, is_narrow

PUBLISHED_MARK: dict[str, Any] = {"marker": "D", "ms": 5.5, "mfc": "none", "mew": 1, "ls": ""}

_LETTER_POINTS = 4.4  # the width of an average letter of a tick label


def seed_table(seeds: Iterable[int], tables: Iterable[Any]) -> pd.DataFrame:
    """Each seed's columns one under another, after a first column for the seed."""
    runs = zip(seeds, tables, strict=True)
    return pd.concat((pd.DataFrame({"seed": x, **table}) for x, table in runs), ignore_index=True)


def printed_mean(values: Iterable[float], decimals: int = 1) -> str:
    """As the prose prints it. A mean summed another way can round a tie the other way."""
    return printed(statistics.mean(map(float, values)), f".{decimals}f")


def band(axes: Axes, values: pd.Series, positions: ArrayLike, color: str, **line: Any) -> None:
    """A line through the mean at each position, over a band from the lowest seed to the highest."""
    spread = values.groupby(np.asarray(positions)).agg(["min", "mean", "max"])
    axes.fill_between(spread.index, spread["min"], spread["max"], color=color, alpha=0.18, lw=0)
    axes.plot(spread.index, spread["mean"], color=color, **line)


def seed_bars(
    axes: Axes, bars: Mapping[str, ArrayLike], colors: Iterable[str], title: str = ""
) -> None:
    """A whole chart of percentages, from each bar's name and its value in every seed."""
    for row, (values, color) in enumerate(zip(bars.values(), colors, strict=True)):
        bar_with_seeds(axes, row, values, color)
    bar_axes(axes, list(bars), title)


def bar_with_seeds(
    axes: Axes,
    position: float,
    values: ArrayLike,
    color: str,
    height: float = 0.62,
    decimals: int = 1,
    gap: float = 3,
) -> None:
    """A horizontal bar to the mean, with a tick for each seed and the mean printed beyond them."""
    seeds = np.atleast_1d(np.asarray(values, float))
    axes.barh(position, seeds.mean(), height, color=color)
    if len(seeds) > 1:
        reach = height / 4
        axes.vlines(seeds, position - reach, position + reach, color=INK, lw=0.6, clip_on=False)
    axes.annotate(
        printed_mean(seeds, decimals),
        (seeds.max(), position),
        (gap, -0.5),
        textcoords="offset points",
        va="center",
        size=SMALL_TYPE + 0.5,
        annotation_clip=False,
    )


def bar_axes(axes: Axes, rows: Sequence[str], title: str) -> None:
    """Rows named from the top, and percentages with room for a label beyond the longest bar."""
    name_rows(axes, rows)
    axes.set(title=title, xlim=(0, 119), xticks=[0, 50, 100])
    axes.spines["bottom"].set_bounds(0, 100)


def name_rows(axes: Axes, names: Sequence[str], places: ArrayLike | None = None) -> None:
    """From the top down, at 0, 1, 2, … unless `places` are given. Shorten users' names first."""
    ticks = np.arange(len(names)) if places is None else np.asarray(places)
    axes.set_yticks(ticks, names)
    axes.set_ylim(ticks[-1] + 0.55, -0.55)
    axes.tick_params(axis="y", length=0)


def legend_below(static: FigureBase, *keys: Any, **more: Any) -> None:
    """Three keys to a row, or one on a phone. The arguments are those of `legend`."""
    static.legend(*keys, loc="outside lower center", ncols=1 if is_narrow() else 3, **more)


def chance_line(axes: Axes, chance: float, axis: str = "x", color: str = MUTED, **more: Any) -> Any:
    line = axes.axvline if axis == "x" else axes.axhline
    return line(chance, color=color, lw=0.8, ls=(0, (3, 2)), **more)


def doubling_axis(axes: Axes, largest: int) -> None:
    """Space 0, 1, 2, 4, … evenly along the x axis."""
    axes.set_xscale("symlog", base=2, linthresh=1, linscale=0.5)
    ticks = [0, *(2**power for power in range(largest.bit_length()))]
    axes.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    axes.set_xlim(-0.25, largest * 1.2)
    axes.minorticks_off()


def heatmap(
    axes: Axes,
    values: NDArray[Any],
    rows: Sequence[str],
    columns: Sequence[str],
    colors: Colormap,
    norm: Normalize,
) -> AxesImage:
    """Cells that are NaN look grey. The columns' names slant unless they fit upright."""
    image = axes.imshow(values, cmap=colors, norm=norm, aspect="auto")
    axes.set_facecolor(FAINT)
    axes.set_yticks(range(len(rows)), rows)
    axes.set_xticks(range(len(columns)), columns)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)

    # The layout is not settled yet, so the room is reckoned in letters.
    width = axes.bbox.width * 72 / axes.figure.dpi
    letters = width / _LETTER_POINTS - max(map(len, rows), default=0)
    if any((len(name) + 1) * len(columns) > letters for name in columns):
        for name in axes.get_xticklabels():
            name.set(rotation=45, ha="right", rotation_mode="anchor")
    return image


def write_cells(axes: Axes, image: AxesImage, shown: Mask, spec: str) -> None:
    """Print the values of a heat map's `shown` cells, in white where the cell is dark."""
    values = np.asarray(image.get_array())
    lightness = image.to_rgba(values)[..., :3] @ (0.3, 0.59, 0.11)
    for row, column in np.argwhere(shown):
        color = "white" if lightness[row, column] < 0.5 else DARK
        text = format(values[row, column], spec).replace("-", "−")
        axes.text(column, row, text, ha="center", va="center", size=SMALL_TYPE, color=color)


def outline_cell(axes: Axes, row: int, column: int) -> None:
    corner = column - 0.5, row - 0.5
    axes.add_patch(
        Rectangle(corner, 1, 1, fill=False, ec=VERMILION, lw=1.6, clip_on=False, zorder=3)
    )


def color_bar(colors: ScalarMappable, beside: Sequence[Axes], label: str, **look: Any) -> Colorbar:
    """The scale of some maps: to their right, or on a phone under several."""
    side = "bottom" if is_narrow() and len(beside) > 1 else "right"
    bar = beside[0].figure.colorbar(colors, ax=beside, location=side, label=label, **look)
    bar.ax.spines[:].set_visible(False)
    return bar


def show_image(axes: Axes, image: NDArray[np.uint8]) -> None:
    axes.imshow(image, cmap="gray", vmin=0, vmax=255)  # these apply only to one channel
    hide_axes(axes)


def image_row(
    axes: Axes, images: NDArray[np.uint8], captions: Sequence[str], title: str, gap: float
) -> None:
    """Captioned pictures in squares, `gap` squares apart.

    Those with no axis of channels are inverted, as ink on paper.
    """
    height, width = np.divide(images.shape[1:3], max(images.shape[1:3]))
    axes.set(title=title, yticks=[], ylim=(0, 1), aspect="equal", anchor="W")
    places = np.arange(len(images)) * (1 + gap)
    for place, image in zip(places, images, strict=True):
        extent = (place - width / 2, place + width / 2, 0, height)
        axes.imshow(image, "gray_r" if image.ndim == 2 else "gray", vmin=0, vmax=255, extent=extent)
    axes.set_xlim(-(1 + gap) / 2, (max(len(images), 1) - 0.5) * (1 + gap))
    axes.set_xticks(places, captions, size=SMALL_TYPE)
    axes.tick_params(length=0, pad=2)
    axes.spines[:].set_visible(False)


def hide_axes(axes: Axes) -> None:
    """Unlike `axis("off")`, this keeps the axis labels."""
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set_visible(False)
