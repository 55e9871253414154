"""The forest's figures in a variation, and the record of its evidence maps."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize

from analysis._document.figure import Drawing
from analysis._document.labels import shorten
from analysis._document.marks import chance_line, heatmap, image_row, outline_cell, write_cells
from analysis._document.style import SEQUENTIAL, canvas, is_narrow
from analysis._inputs.images.data import Data
from analysis._replication.forest.figures import accuracy, evidence, pictures
from analysis._replication.forest.results import ForestResults
from analysis._replication.forest.study import FOREST
from analysis._replication.variation.forest.judging import judged

_CAPTION_LETTERS = 11
_MOST_WRITTEN = 12  # cells on a side of a table that has room for numbers


def shortcut(results: ForestResults) -> Drawing:
    census, focus = results.census, results.focus
    counts = census.train_counts
    heights = *[1.2] * 2, 0.85 + 0.18 * len(counts)
    static = canvas(sum(heights))
    parts = static.subfigures(3, height_ratios=heights, squeeze=False)
    *strips, table = (part.subplots() for part in parts.flat)
    _show_examples(strips, results)
    most = counts.max()
    norm = LogNorm(10, most, clip=True) if most > 1_000 else Normalize(0, most)
    words = results.words
    image = heatmap(table, counts, words.classes, words.colors, SEQUENTIAL, norm)
    write_cells(table, image, np.full(counts.shape, max(counts.shape) <= _MOST_WRITTEN), ".0f")
    outline_cell(table, focus.label, focus.color)
    table.set(title="Training images", ylabel="Class")
    return Drawing(static, pictures.training_counts(results))


def _show_examples(rows: Sequence[Axes], results: ForestResults) -> None:
    census, words, label = results.census, results.words, results.focus.label
    classes, levels = (shorten(x, _CAPTION_LETTERS) for x in (words.classes, words.colors))
    strips = {
        f"Classes in their usual {words.color_noun}s": enumerate(census.usual),
        f"Class {words.classes[label]} by {words.color_noun}": product([label], range(len(levels))),
    }
    most, shape = 4 if is_narrow() else 10, results.settings.scale.coloring.shape
    for axes, (title, wanted) in zip(rows, strips.items(), strict=True):
        shown = [group for group in wanted if group in census.examples][:most]
        images = np.reshape([census.examples[x] for x in shown], (-1, *shape))
        captions = [f"{classes[label]}\n{levels[level]}" for label, level in shown]
        image_row(axes, images, captions, title, gap=0.25)


def matched(results: ForestResults) -> Drawing:
    judge, hits = judged(results)
    charts = {
        title: {results.name(arm): x.seeds for arm in hits if (x := score(hits[arm]))}
        for title, score in (("Conflicting", judge.conflicting), ("Aligned", judge.aligned))
    }
    drawing = accuracy.bar_charts(results, {title: bars for title, bars in charts.items() if bars})
    for axes in drawing.static.axes:
        chance_line(axes, judge.chance)
    return drawing


def metadata(results: ForestResults, data: Data) -> dict[str, Any]:
    """In words for any images, with each one's class by name and its place in the user's files."""
    described, names = evidence.explanation_metadata(results), results.census.class_names
    for each in described["explanations"]:
        each["label"] = each.pop("digit")
        each["class_name"] = names[each["label"]]
        if results.settings.scale.coloring.paint == "none":
            each["level"], each["level_name"] = each.pop("color"), each.pop("color_name")
        if data.test_origins:
            each["origin"] = data.test_origins[each["test_index"]]
    return described


_REDRAWN = {"shortcut": shortcut, "matched": matched}
FIGURES = [replace(each, draw=_REDRAWN.get(each.id, each.draw)) for each in FOREST.figures]
