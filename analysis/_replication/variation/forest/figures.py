"""The forest's figures in a variation, and the record of its evidence maps."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.colors import LogNorm, Normalize

from analysis._document.figure import Drawing
from analysis._document.marks import chance_line, heatmap, outline_cell, write_cells
from analysis._document.style import SEQUENTIAL, canvas
from analysis._inputs.images.data import Data
from analysis._replication.forest.figures import accuracy, evidence, pictures
from analysis._replication.forest.results import ForestResults
from analysis._replication.forest.study import FOREST
from analysis._replication.variation.forest.judging import judged

_MOST_WRITTEN = 12  # cells on a side of a table that has room for numbers


def shortcut(results: ForestResults) -> Drawing:
    census, focus = results.census, results.focus
    counts = census.train_counts
    heights = *[1.2] * 2, 0.85 + 0.18 * len(counts)
    static = canvas(sum(heights))
    parts = static.subfigures(3, height_ratios=heights, squeeze=False)
    *strips, table = (part.subplots() for part in parts.flat)
    pictures.show_examples(strips, results)
    most = counts.max()
    norm = LogNorm(10, most, clip=True) if most > 1_000 else Normalize(0, most)
    words = results.words
    image = heatmap(table, counts, words.classes, words.colors, SEQUENTIAL, norm)
    write_cells(table, image, np.full(counts.shape, max(counts.shape) <= _MOST_WRITTEN), ".0f")
    outline_cell(table, focus.label, focus.color)
    table.set(title="Training images", ylabel="Class")
    return Drawing(static, pictures.training_counts(results))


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
    """With each image's class by name and its place in the user's files."""
    described, names = evidence.explanation_metadata(results), results.census.class_names
    for each in described["explanations"]:
        each["class_name"] = names[each["label"]]
        if data.test_origins:
            each["origin"] = data.test_origins[each["test_index"]]
    return described


_REDRAWN = {"shortcut": shortcut, "matched": matched}
FIGURES = [replace(each, draw=_REDRAWN.get(each.id, each.draw)) for each in FOREST.figures]
