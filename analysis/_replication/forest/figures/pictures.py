"""Pictures that explain: the shortcut, the feedback loop, and a clean split."""

from collections.abc import Sequence
from itertools import pairwise, product

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import FancyBboxPatch, Rectangle

from analysis._document.figure import Drawing, figure
from analysis._document.labels import shorten
from analysis._document.marks import hide_axes, image_row, name_rows
from analysis._document.style import BLUE, FAINT, GREEN, INK, VERMILION, canvas, is_narrow
from analysis._replication.forest.images import NINE
from analysis._replication.forest.results import CHANNELS, ForestResults
from analysis.datasets._bundled import SIDE
from analysis.datasets._colored import COLOR_NAMES, INK_THRESHOLD, PALETTE, paint_ink

Point = tuple[float, float]

_STAGES = {
    "Take": "the RGB images\nthat reach\nthe node",
    "Propose": "candidate splits,\neach on a single\ninput",
    "Score": "each split’s gain\non the digit, and\nits leak of colour",
    "Choose": "the split of highest\nutility, or stop\nat a leaf",
    "Predict": "with the finished\nforest, from pixels\nalone",
}
_CAPTION_LETTERS = 11
_GUIDED = ("Score", "Choose")
_CHANNEL_COLORS = ("#d62728", "#2ca02c", "#3b6fe0")  # these stand for themselves, in any theme


@figure(
    "shortcut",
    title="The shortcut in Colored MNIST",
    caption="""Test images, each in different handwriting. Green is the colour of 4: training has
    {{< var train-green4s.value >}} green 4s, and {{< var train-green9s.value >}} green 9s.""",
    alt="Two rows of digits: each in its own colour, and 9s in the same colours.",
)
def shortcut(results: ForestResults) -> Drawing:
    static = canvas(2.2)
    show_examples(static.subplots(2), results)
    return Drawing(static, training_counts(results))


def show_examples(rows: Sequence[Axes], results: ForestResults) -> None:
    census, words, label = results.census, results.words, results.focus.label
    classes, levels = (shorten(x, _CAPTION_LETTERS) for x in (words.classes, words.colors))
    noun, in_each = words.class_noun, product([label], range(len(levels)))
    strips = {
        f"Each {noun} in its usual {words.color_noun}": enumerate(census.usual),
        f"{noun.capitalize()} {words.classes[label]} by {words.color_noun}": in_each,
    }
    most, shape = 5 if is_narrow() else 10, results.settings.scale.coloring.shape
    for axes, (title, wanted) in zip(rows, strips.items(), strict=True):
        shown = [group for group in wanted if group in census.examples][:most]
        images = np.reshape([census.examples[x] for x in shown], (-1, *shape))
        captions = [f"{classes[label]}\n{levels[level]}" for label, level in shown]
        image_row(axes, images, captions, title, gap=0.25)


def training_counts(results: ForestResults) -> pd.DataFrame:
    census, words = results.census, results.words
    groups = pd.MultiIndex.from_product(
        [census.class_names, census.color_names], names=[words.class_noun, words.color_noun]
    )
    return pd.Series(census.train_counts.ravel(), groups).reset_index(name="training images")


@figure(
    "one-pixel",
    title="One channel of a pixel leaks its colour, and the brightest channel does not",
    caption="""One 9 in the ten colours, and the red, green and blue values of the boxed pixel. Each
    row of dots is a split, and a filled dot means yes.""",
    alt="""Ten copies of a 9 in ten colours, above bars for the three channels of one pixel. A split
    on the green channel is true for only some colours. A split on the brightest channel is true for
    all ten.""",
)
def one_pixel(results: ForestResults) -> Drawing:
    grey = results.census.examples[NINE, 0].max(axis=-1).reshape(1, -1)
    nines = paint_ink(grey.repeat(len(PALETTE), axis=0), PALETTE).reshape(-1, SIDE, SIDE, 3)
    inked = np.argwhere(grey.reshape(SIDE, SIDE) > INK_THRESHOLD)
    row, column = inked[np.abs(inked - SIDE // 2).sum(axis=1).argmin()]
    values, x = nines[:, row, column], np.arange(len(PALETTE))
    splits = {
        f"green > {INK_THRESHOLD}": values[:, CHANNELS.index("green")] > INK_THRESHOLD,
        f"max > {INK_THRESHOLD}": values.max(axis=1) > INK_THRESHOLD,
    }

    static = canvas(1.7, narrow_height=1.4)
    heights = (0.4 if is_narrow() else 1, 0.8, 0.7)
    pictures, levels, answers = static.subplots(3, sharex=True, height_ratios=heights)
    pictures.imshow(np.hstack(list(nines)), extent=(-0.5, x[-1] + 0.5, 1, 0), aspect="auto")
    for left in x - 0.5:
        corner, side = (left + (column - 1) / SIDE, (row - 1) / SIDE), 3 / SIDE
        pictures.add_patch(Rectangle(corner, side, side, fill=False, ec="white", lw=0.7))
    hide_axes(pictures)
    for offset, channel, color in zip((-0.25, 0, 0.25), values.T, _CHANNEL_COLORS, strict=True):
        levels.bar(x + offset, channel, 0.23, color=color)
    levels.axhline(INK_THRESHOLD, color=INK, lw=0.6, ls=":")
    levels.set(yticks=(INK_THRESHOLD, 255), ylim=(0, 255))
    for position, yes in enumerate(splits.values()):
        color, verdict = (GREEN, "clean") if yes.all() else (VERMILION, "leaks")
        answers.scatter(x, [position] * len(x), 34, np.where(yes, color, "none"), edgecolors=color)
        answers.text(x[-1] + 0.6, position, verdict, color=color, va="center", weight="bold")
    hide_axes(answers)
    name_rows(answers, list(splits))
    answers.set_xlim(-0.5, x[-1] + 0.5)

    data = pd.DataFrame(values, pd.Index(COLOR_NAMES, name="colour"), CHANNELS).assign(**splits)
    return Drawing(static, data.reset_index())


@figure(
    "feedback-loop",
    title="The feedback loop",
    caption="""Feedback acts while each tree grows. Colour labels enter at one stage of
    training, and the finished forest never sees them.""",
    alt="""Five boxes in order: take, propose, score, choose, predict. An arrow returns from
    choose to take for each child node, and colour labels feed into score.""",
)
def feedback_loop(_: ForestResults) -> Drawing:
    static = canvas(1.65, narrow_height=3.5)
    axes = static.subplots()
    axes.axis("off")
    (_draw_down if is_narrow() else _draw_across)(axes)
    stages = {"stage": list(_STAGES), "action": [" ".join(a.split()) for a in _STAGES.values()]}
    return Drawing(static, pd.DataFrame(stages))


def _draw_across(axes: Axes) -> None:
    axes.set(xlim=(-0.45, 4.45), ylim=(-1.0, 0.95))
    for x, (stage, action) in enumerate(_STAGES.items()):
        _box(axes, stage, (x - 0.42, -0.5), 0.84, 1)
        axes.text(x, 0.33, stage, ha="center", va="center", weight="bold")
        axes.text(x, 0.18, action, ha="center", va="top", size=8.5)
    for start, end in pairwise(range(len(_STAGES))):
        _arrow(axes, (start + 0.42, 0), (end - 0.42, 0))
    _arrow(axes, (3, -0.5), (3, -0.78), (0, -0.78), (0, -0.5))
    axes.text(1.5, -0.85, "again for each child node", ha="center", va="top", size=8.5)
    _arrow(axes, (2, 0.78), (2, 0.5), color=BLUE)
    axes.text(2, 0.84, "colour labels", ha="center", size=8.5, color=BLUE)


def _draw_down(axes: Axes) -> None:
    axes.set(xlim=(-2.1, 2.35), ylim=(4.4, -0.4))
    for y, (stage, action) in enumerate(_STAGES.items()):
        _box(axes, stage, (-1.45, y - 0.38), 2.9, 0.76)
        axes.text(-1.35, y, stage, va="center", weight="bold")
        axes.text(-0.42, y, action, va="center", size=8.5)
    for start, end in pairwise(range(len(_STAGES))):
        _arrow(axes, (0, start + 0.38), (0, end - 0.38))
    _arrow(axes, (-1.45, 3), (-1.8, 3), (-1.8, 0), (-1.45, 0))
    axes.text(-1.86, 1.5, "again for each child node", rotation=90, ha="right", va="center")
    _arrow(axes, (1.75, 2), (1.45, 2), color=BLUE)
    axes.text(1.8, 2, "colour\nlabels", va="center", size=8.5, color=BLUE)


def _box(axes: Axes, stage: str, corner: Point, width: float, height: float) -> None:
    fill = (BLUE, 0.18) if stage in _GUIDED else FAINT
    style = "round,pad=0,rounding_size=0.04"
    axes.add_patch(FancyBboxPatch(corner, width, height, style, fc=fill, ec="none"))


def _arrow(axes: Axes, *points: Point, color: str = INK) -> None:
    axes.plot(*zip(*points[:-1], strict=True), color=color, lw=1)
    head = {"arrowstyle": "-|>", "shrinkA": 0, "shrinkB": 0, "color": color}
    axes.annotate("", points[-1], points[-2], arrowprops=head)
