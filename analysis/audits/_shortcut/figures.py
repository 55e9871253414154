"""The audit's figures. Each shows the most telling part, and its CSV holds the whole."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from analysis._document import style
from analysis._document.figure import Drawing, figure
from analysis._document.labels import shorten
from analysis._document.marks import chance_line, legend_below, name_rows
from analysis._document.style import BLUE, FAINT, GREY, INK, VERMILION, canvas, is_narrow
from analysis.audits._result import Record
from analysis.audits._shortcut.record import flagged, table

_MOST_LEAKS = 20
_MOST_CREDITED = 12
_MARKERS = "os^DXv<>P*p"
_COLORS = VERMILION, GREY, BLUE, style.ORANGE, style.GREEN, style.PURPLE, style.SKY


@figure(
    "groups",
    title="Accuracy in each group",
    caption="""A model that does not lean is as often right at every level of the nuisance, so
        the dots of one label line up. The two levels in bold make the gap. Lines are 95%
        intervals, and a hollow dot is a small group.""",
    alt="A dot with an interval for the accuracy of each label at each level of the nuisance.",
)
def groups(record: Record) -> Drawing:
    main, methods = record["nuisances"][record["main"]], record["methods"]
    series = [main]
    # Thresholds on given scores are judged on fewer rows, and remedies only on the crossing.
    if record["remedy"] and record["model"] != "predictions" and main is record["nuisances"][-1]:
        series = [methods["ordinary"], methods[record["remedy"]]]
    table = pd.DataFrame(main["groups"]).loc[main["shown"]]
    # Each label has a row for its name, above its levels.
    places = np.arange(len(table)) + pd.factorize(table["label"])[0] + 1.0
    height = 0.85 + (0.13 + 0.05 * len(series)) * (places[-1] + 1)
    static = canvas(height, narrow_height=height + 0.3)
    axes, keys = static.subplots(), []
    for index, (each, color) in enumerate(zip(series, (VERMILION, BLUE), strict=False)):
        rows = pd.DataFrame(each["groups"]).loc[table.index]
        y = places + 0.32 * (index - (len(series) - 1) / 2)
        axes.hlines(y, rows["low"], rows["high"], color=color, lw=1.2)
        fill = np.where(rows["small"], "white", color)
        axes.scatter(rows["accuracy"], y, 22, fill, edgecolors=color, zorder=3, clip_on=False)
        keys.append(Line2D([], [], c=color, marker="o", label=each.get("title")))
    if len(series) > 1:
        legend_below(static, handles=keys)

    name_rows(axes, shorten(table["nuisance"], 20 if is_narrow() else 40), places)
    for tick, group in zip(axes.get_yticklabels(), table.index, strict=True):
        tick.set(weight="bold" if group in main["ends"] else "normal")
    firsts = ~table["label"].duplicated().to_numpy()
    [column] = shorten([record["data"]["label"]], 14 if is_narrow() else 30)
    names = shorten(table["label"][firsts], 16 if is_narrow() else 40)
    for name, place in zip(names, places[firsts] - 1, strict=True):
        axes.axhspan(place - 0.42, place + 0.42, color=FAINT, lw=0, zorder=2)
        across = axes.get_yaxis_transform()
        axes.text(0.015, place, f"{column}: {name}", transform=across, va="center", size=8.5)
    axes.set(xlabel="Accuracy (%)", xlim=(max(0, axes.get_xlim()[0]), 100))
    axes.grid(axis="x")

    each_method = methods | {"ordinary": record}
    tables = {name: pd.DataFrame(each["groups"]) for name, each in each_method.items()}
    return Drawing(static, pd.concat(tables, names=["method"]).reset_index("method"))


@figure(
    "leaks",
    title="How much each column leaks",
    caption="""The largest leaks, on a scale from none (zero) to complete (one). A column is flagged
        when it passes the dashed line, which by chance the largest leak of all passes in at most
        one table in twenty.""",
    alt="A bar for each of the columns with the largest leaks, and a line at the chance level.",
)
def leaks(record: Record) -> Drawing:
    columns = pd.DataFrame(record["leaks"]["columns"])
    shown = columns.head(_MOST_LEAKS)
    height = 0.95 + 0.17 * len(shown)
    static = canvas(height, narrow_height=height + 0.4)
    axes = static.subplots()
    axes.barh(range(len(shown)), shown["leak"], color=np.where(shown["flagged"], VERMILION, GREY))
    chance = chance_line(axes, record["leaks"]["threshold"], color=INK, label="Limit of chance")
    name_rows(axes, shorten(shown["column"], 20 if is_narrow() else 40))
    [nuisance] = shorten([record["data"]["nuisance"]], 20 if is_narrow() else 60)
    axes.set(xlabel=f"Leak of {nuisance}", xlim=(0, None))
    axes.grid(axis="x")
    keys = [Patch(color=VERMILION, label="Flagged"), Patch(color=GREY, label="Not flagged")]
    legend_below(static, handles=[*keys, chance])
    return Drawing(static, columns)


@figure(
    "trade-off",
    title="What each remedy leaves of the gap, and what it costs",
    caption="""In cross-validation on the training rows, where the choice is made. Down and to
        the left is better.""",
    alt="A mark for each method, with its gap across and its price up.",
)
def trade_off(record: Record) -> Drawing:
    remedies = table(record)
    static = canvas(2.7, narrow_height=2.6 + 0.18 * len(remedies))
    axes = static.subplots()
    keys = []
    for index, row in enumerate(remedies.to_dict("records")):
        method, marker = record["methods"][row["method"]], _MARKERS[index % len(_MARKERS)]
        place, title = (row["cv_gap"], method["cv_price"]), method["title"]
        color = _COLORS[index % len(_COLORS)]
        keys += axes.plot(*place, marker, label=title, color=color, ms=6, clip_on=False)
        if row["recommended"]:
            ring: dict[str, Any] = {"mfc": "none", "mec": INK, "ms": 13, "clip_on": False}
            keys.insert(0, *axes.plot(*place, "o", label="Recommended", **ring))
    axes.set(xlabel="Cross-validated gap (points)", ylabel="Cross-validated\nprice (points)")
    axes.margins(0.08)
    axes.set_xlim(left=0)
    axes.grid()
    static.legend(handles=keys, loc="outside lower left" if is_narrow() else "outside right upper")
    return Drawing(static, remedies)


@figure(
    "credit",
    title="The columns that carry the credit",
    caption="""Each column's share of the absolute path contributions to the true label, on
        held-out rows. The names of flagged columns are in bold.""",
    alt="Bars of each column's share of the credit, for the columns with the largest shares.",
)
def credit(record: Record) -> Drawing:
    shares = pd.DataFrame(record["credit"])
    shares = shares.loc[shares.max(axis=1).sort_values(ascending=False, kind="stable").index]
    shown, n_forests = shares.head(_MOST_CREDITED), shares.shape[1]
    height = 0.95 + (0.1 + 0.07 * n_forests) * len(shown)
    static = canvas(height, narrow_height=height + 0.2)
    axes = static.subplots()
    thickness, bars = 0.8 / n_forests, []
    for index, (method, color) in enumerate(zip(shown.columns, (GREY, BLUE), strict=False)):
        places = np.arange(len(shown)) + thickness * (index - (n_forests - 1) / 2)
        title = record["methods"][method]["title"]
        bars.append(axes.barh(places, shown[method], thickness, color=color, label=title))
    name_rows(axes, shorten(shown.index, 20 if is_narrow() else 40))
    leaking = flagged(record["leaks"])
    for tick, column in zip(axes.get_yticklabels(), shown.index, strict=True):
        if column in leaking:
            tick.set(color=VERMILION, weight="bold")
    axes.set_xlabel("Share of the credit (%)")
    axes.set_xlim(left=0)
    legend_below(static, handles=bars)
    data = shares.assign(flagged=shares.index.isin(leaking))
    return Drawing(static, data.reset_index(names="column"))


FIGURES = groups, leaks, credit, trade_off
