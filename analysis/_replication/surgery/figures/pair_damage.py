"""Whether the damage of a cut lands where the class map says that it will."""

import altair as alt
import pandas as pd
from matplotlib.axes import Axes

from analysis._document.figure import Drawing, figure
from analysis._document.marks import printed_mean, seed_bars, seed_table
from analysis._document.panels import menu, view_title
from analysis._document.style import (
    BLUE,
    FAINT,
    GREEN,
    GREY,
    INK,
    SKY,
    SMALL_TYPE,
    VIEW_WIDTH,
    canvas,
    is_narrow,
)
from analysis._probing.figures.layouts import short_names
from analysis._probing.results import ModeResults

# With many classes, a mode shows this many of its riskiest pairs and of its most damaged.
MOST_PAIRS = 45
RANKED_PAIRS = 5
_WIDTH = VIEW_WIDTH - 25  # the names of the cuts need more room than numbers do
RISK, DAMAGE = "Predicted risk", "New confusions"
CONCENTRATION = "Worst pair's share of damage (%)"


@figure(
    "pair-damage",
    title="Predicted risk tracks the damage only roughly",
    caption=(
        "Each point is one pair of classes under the cut of one mode, in the first network. The "
        "bars are true shares, twice the post's statistic, and ticks are networks. In the HTML, "
        "choose the mode and the seed."
    ),
    alt=(
        "A loose, rising cloud of new confusions against predicted risk, and bars of how much of "
        "the damage falls on the worst pair for a mode, a random cut and a deleted feature."
    ),
    assumes={"risk-pearson": "matches|within spread"},
)
def pair_damage(results: ModeResults) -> Drawing:
    points = seed_table(
        results.seeds, (_points(x.damage, short_names(results)) for x in results.runs)
    )
    edits = ["Mode 1", "Random", results.feature_noun.capitalize()]
    worst = ({"cut": edits, "worst_pair_share": run.concentration.values()} for run in results.runs)
    shares = seed_table(results.seeds, worst)
    static = canvas(2.15, narrow_height=4.0)
    if is_narrow():
        areas = static.subfigures(2, height_ratios=[1.9, 1], squeeze=False)
        cloud, bars = (area.subplots() for area in areas.flat)
    else:
        cloud, bars = static.subplots(1, 2, width_ratios=[1.75, 1])
    _draw_cloud(cloud, points[points.seed == results.seeds[0]])
    by_cut = {cut: shares.worst_pair_share[shares.cut == cut] for cut in edits}
    seed_bars(bars, by_cut, (SKY, GREY, GREEN), "Concentration")
    bars.set_xlabel(CONCENTRATION)

    data = pd.concat([points, shares], ignore_index=True).round(4).convert_dtypes()
    return Drawing(static, data, _panel(results, points, shares))


def _points(damage: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    ranks = damage.groupby("mode")[["risk", "damage"]].rank(method="first", ascending=False)
    shown = damage[ranks.min(axis=1) <= MOST_PAIRS]
    pairs = [f"{names[a]} / {names[b]}" for a, b in shown[["first", "second"]].to_numpy()]
    return shown.assign(pair=pairs)[["mode", "pair", "risk", "damage"]]


def _draw_cloud(axes: Axes, points: pd.DataFrame) -> None:
    first, rest = points[points["mode"] == 1], points[points["mode"] > 1]
    axes.plot(first.risk, first.damage, "o", color=BLUE, mew=0, ms=4.5, label="Mode 1", zorder=3)
    (others,) = axes.plot(rest.risk, rest.damage, "o", color=GREY, mew=0, label="Other modes")
    others.set(alpha=0.7, rasterized=True)
    worst = first.iloc[int(first.damage.argmax())]
    on_right = worst.risk > points.risk.max() / 2
    axes.annotate(
        worst.pair,
        (worst.risk, worst.damage),
        (-5 if on_right else 5, 0),
        textcoords="offset points",
        ha="right" if on_right else "left",
        va="center",
        size=SMALL_TYPE + 0.5,
        color=BLUE,
    )
    axes.set(title="Damage to each pair of classes", xlabel=RISK, ylabel=DAMAGE)
    axes.axhline(0, color=GREY, lw=0.6, zorder=1)
    axes.legend(handletextpad=0, frameon=True, edgecolor=FAINT)  # or its dots pass for data


def _panel(results: ModeResults, points: pd.DataFrame, shares: pd.DataFrame) -> alt.ConcatChart:
    modes = [(0, "All"), *((mode, str(mode)) for mode in points["mode"].unique().tolist())]
    seeds = [(seed, str(seed)) for seed in results.seeds]
    pickers = (
        menu("damage_mode", "Mode cut", modes, 1),
        menu("damage_seed", "Seed", seeds, seeds[0][0]),
    )
    picked = "damage_mode == 0 || datum.mode == damage_mode"
    of_seed = alt.Chart(points.round(3)).transform_filter("datum.seed == damage_seed")
    tooltip = [
        alt.Tooltip("pair:N", title="Pair"),
        alt.Tooltip("mode:O", title="Mode"),
        alt.Tooltip("risk:Q", title=RISK, format=".3~g"),
        alt.Tooltip("damage:Q", title=DAMAGE),
    ]
    dots = of_seed.encode(x=alt.X("risk:Q", title=RISK), y=alt.Y("damage:Q", title=DAMAGE))
    chosen = "damage_mode ? 'Mode ' + damage_mode : 'All modes'"
    legend = alt.Legend(labelExpr=f"datum.value ? ({chosen}) : 'Other modes'", symbolOpacity=1)
    color = alt.Color("picked:N", title=None, legend=legend)
    dots = dots.transform_calculate(picked=picked).encode(
        color.scale(domain=[True, False], range=[BLUE, GREY]), tooltip=tooltip
    )
    cloud = alt.layer(
        dots.transform_filter("!datum.picked").mark_circle(opacity=0.45, size=22, aria=False),
        dots.transform_filter("datum.picked").mark_circle(size=48, opacity=0.9),
    ).properties(title=view_title("Damage to each pair of classes"), width=_WIDTH, height=320)

    worst = (
        of_seed.transform_filter(picked)
        .transform_window(place="row_number()", sort=[alt.SortField("damage", "descending")])
        .transform_filter(f"datum.place <= {RANKED_PAIRS}")
        .transform_calculate(
            name="datum.pair + (damage_mode ? '' : ', mode ' + datum.mode) + ': ' + datum.damage"
        )
        .encode(y=alt.Y("place:O", axis=None))
    )
    ranking = alt.layer(
        worst.mark_bar(height=8, yOffset=8).encode(
            x=alt.X("damage:Q", title=DAMAGE).axis(grid=False), tooltip=tooltip
        ),
        worst.mark_text(align="left", dx=3, dy=-4).encode(text="name:N", x=alt.value(0)),
    ).properties(title=view_title("The worst pairs"), width=_WIDTH, height=170)

    cuts = alt.Y("cut:N", title=None, sort=list(shares.cut.unique()))
    by_cut = alt.Chart(shares).encode(y=cuts)
    means = shares.groupby("cut").worst_pair_share.agg(printed_mean).reset_index(name="mean")
    concentration = alt.layer(
        by_cut.mark_bar(color=GREY, height=16).encode(
            x=alt.X("mean(worst_pair_share):Q", title=CONCENTRATION).scale(domain=[0, 100]),
            tooltip=alt.Tooltip("mean(worst_pair_share):Q", title="Mean share (%)", format=".1f"),
        ),
        by_cut.mark_tick(color=INK, size=9, opacity=1).encode(x="worst_pair_share:Q"),
        alt.Chart(means)
        .mark_text(align="right")
        .encode(y=cuts, x=alt.value(_WIDTH), text="mean:N"),
    ).properties(title=view_title("Concentration, over all seeds"), width=_WIDTH, height=70)
    panel: alt.ConcatChart = alt.concat(cloud, ranking & concentration, columns=2).add_params(
        *pickers
    )
    return panel
