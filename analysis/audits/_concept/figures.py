"""The audit's figure, from its record: what each eraser leaves, and what it keeps."""

from itertools import cycle

import pandas as pd
from matplotlib.axes import Axes

from analysis._document.figure import Drawing, figure
from analysis._document.marks import chance_line
from analysis._document.style import (
    CATEGORIES,
    FAINT,
    INK,
    LIGHT,
    MUTED,
    SMALL_TYPE,
    canvas,
    is_narrow,
)
from analysis.audits._concept.record import erasers_table
from analysis.audits._result import Record

_FAMILIES = {"leace": "LEACE", "transport": "Transport", "merging": "Merging", "user": "Yours"}


@figure(
    "erasers",
    title="What each eraser leaves, and what it keeps",
    caption=(
        "The best place is at the bottom right. Numbers are ranks of transport. A whisker ends at "
        "a proven limit, which must lie in the grey band. The dashed line is chance."
    ),
    alt="Each eraser as a point: the best probe's score on the concept, against what is kept.",
)
def trade_off(record: Record) -> Drawing:
    table, before, chance = erasers_table(record), record["before"], record["chance"]
    kept = "variance" if before["score"] is None else "score"
    static = canvas(3.2, 3.8)
    axes = static.subplots()
    axes.axhspan(-100, chance + record["margin"], color=FAINT, lw=0, zorder=0)
    chance_line(axes, chance, "y")
    axes.plot(before[kept], before["concept"], "s", color=MUTED, ms=7, label="No edit")
    _points(axes, table.assign(kept=table[kept]))
    if (overlap := record["overlap"]) and overlap["correlated"]:
        floor = overlap["concept_from_label"]
        axes.axhline(floor, color=INK, lw=1, ls=":", zorder=1, label="Task's label")
    axes.set_xlabel("Variance kept (%)" if kept == "variance" else "Your score")
    axes.set(ylabel="Concept: best probe (%)", ylim=(min(chance, table.concept.min()) - 5, 104))
    static.legend(loc="outside lower center", ncols=2 if is_narrow() else 5, labelspacing=1)
    return Drawing(static, table.reset_index(drop=True))


def _points(axes: Axes, table: pd.DataFrame) -> None:
    families = table.eraser.replace(_FAMILIES).where(table.codes.isna(), "With codes")
    for color, (family, rows) in zip(cycle(CATEGORIES), table.groupby(families, sort=False)):
        axes.plot(rows.kept, rows.concept, "o", color=color, ms=8, label=family)
        proven = rows.dropna(subset="limit")
        axes.vlines(proven.kept, proven.concept, proven.limit, color=color, lw=1)
        axes.plot(proven.kept, proven.limit, "_", color=color, ms=8)
        # Each number has a disc of its own, so that one that lies on another stays legible.
        disc = {"boxstyle": "circle,pad=0.15", "fc": color, "ec": "white", "lw": 0.5}
        centred = {"ha": "center", "va": "center", "size": SMALL_TYPE}
        for x, y, rank in rows[["kept", "concept", "rank"]].dropna().itertuples(index=False):
            axes.text(x, y, f"{rank:^3}", centred, color=LIGHT, bbox=disc)
    if len(chosen := table[table.recommended]):
        axes.plot(chosen.kept, chosen.concept, "o", ms=15, mfc="none", mec=INK, label="Recommended")
