"""The one rule of the verdict.

A model is cleared if it beats chance and the gap's upper limit is under the margin. It exceeds the
margin if the lower limit is above it. Anything between is "cannot tell".
"""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from statistics import NormalDist

import numpy as np

from analysis._arrays import Floats, Integers
from analysis._inputs.categories import Categories
from analysis._inputs.dataset import Table
from analysis._inputs.limits import MAX_LEVELS
from analysis._inputs.rows import GroupedRows, one_per_subject
from analysis._probing.intervals import ALPHA, mean_recall
from analysis.audits._result import Record
from analysis.audits._shortcut.dependence import as_stretches, dependence_p_value, p_value
from analysis.audits._shortcut.pattern import find_pattern
from analysis.audits._shortcut.rates import Rates, Scorer, measure_rates

MARGIN = 10.0
"""In points."""

_POWER = 0.9
_MOST_SHOWN = 24

_N_RANGES = 8, 16, 32, 64
_MOST_GROUPS = 2000
_FEWEST_PER_VALUE = 5
_STRICT = 0.003  # each way to cut gets two tests, and together they should seldom err


@dataclass(frozen=True)
class Levels:
    """The answers for the scored rows, compared across the levels of one nuisance.

    `n_looks` is how many such comparisons the audit makes. Any could show a gap by chance.
    """

    data: Table
    nuisance: Categories
    predicted: Integers
    margin: float
    n_looks: int

    @cached_property
    def given(self) -> GroupedRows:
        return replace(self.data.test.codes, levels=self.nuisance.codes[self.data.scored])

    @cached_property
    def rows(self) -> GroupedRows:
        """With subjects that can be taken for independent."""
        return self.given if self.data.subject else as_stretches(self.given, self.predicted)

    @cached_property
    def rates(self) -> Rates:
        scorer, right = Scorer(self.rows, self.given.small()), self.predicted == self.rows.labels
        return measure_rates(scorer, right, self.data.label, self.nuisance, self.n_looks)

    def shows(self, points: float) -> bool:
        return self.rates.gap is not None and self.rates.gap.low > points

    def rules_out(self, points: float) -> bool:
        return self.rates.gap is not None and self.rates.gap.high < points

    def shortfall(self, room: float) -> Floats:
        """For each group, by what factor it must grow to settle a gap `room` from the margin.

        It is the textbook size for showing two proportions equivalent, corrected for continuity.
        """
        labels, groups = self.rows.group_labels, self.rates.groups
        n_right, n_rows = (np.bincount(labels, groups[x])[labels] for x in ("correct", "count"))
        accuracy, n_levels = (n_right + 2) / (n_rows + 4), len(self.nuisance.names)
        n_differences = len(self.data.label.names) * n_levels * (n_levels - 1)
        quantile = NormalDist().inv_cdf
        spread = quantile(1 - ALPHA / 2) + quantile(1 - (1 - _POWER) / n_differences)
        ratio = 100 * spread / max(room, 1e-3)
        return np.asarray((2 * accuracy * (1 - accuracy) * ratio**2 + 2 * ratio) / self.rates.sizes)


def verdict(data: Table, predicted: Integers, margin: float, n_cuts: int) -> Record:
    """Judge each nuisance and their crossing. Their ranges were chosen among `n_cuts` ways."""
    nuisances = [*data.nuisances, data.nuisance] if len(data.nuisances) > 1 else data.nuisances
    views = [Levels(data, each, predicted, margin, n_cuts * len(nuisances)) for each in nuisances]
    skill = mean_recall(views[-1].rows, predicted == data.test.labels)
    chance = 100 / len(np.unique(data.test.labels))
    doubts = [_doubt(each, skill.low > chance) for each in views]
    n_tests = len(views) + (n_cuts > 1)  # choosing the ranges is a test too
    found = [_told(each, doubt, n_tests) for each, doubt in zip(views, doubts, strict=True)]
    exceeds, leans = (_any(each[key] for each in found) for key in ("exceeds", "leans"))

    # The crossing speaks for all, unless its groups are too small to show what one nuisance does.
    ranks = [(bool(x["exceeds"]), bool(x["gap"]), place) for place, x in enumerate(found)]
    main = max(ranks)[-1]
    leaning = (view for view, each in zip(views, found, strict=True) if each["leans"])
    return {
        "leans": leans,
        "gap": found[main]["gap"],
        "p_value": found[main]["p_value"],
        "margin": margin,
        "exceeds": exceeds,
        "doubt": None if exceeds else next(filter(None, reversed(doubts)), None),
        "beats_chance": skill.low > chance,
        "skill": asdict(skill) | {"chance": chance},
        "pattern": _pattern(next(leaning)) if leans else None,
        "groups": found[-1]["groups"],
        "nuisances": found,
        "main": main,
    }


def _any(verdicts: Iterable[bool | None]) -> bool | None:
    return max(verdicts, key=[False, None, True].index)


def _told(view: Levels, doubt: Record | None, n_tests: int) -> Record:
    rates, otherwise = view.rates, None if doubt else False
    p = p_value(view.given, view.rows, view.predicted)
    p = p and min(1.0, n_tests * p)  # Bonferroni
    # One bad group among very many can be lost in the test, and stand out in the interval.
    leans = (p is not None and p <= ALPHA) or view.shows(min(view.margin, MARGIN))
    worst_first = rates.groups.sort_values(["small", "accuracy"], kind="stable").index.tolist()
    return {
        "nuisance": view.nuisance.column,
        "leans": leans or otherwise,
        "exceeds": view.shows(view.margin) or otherwise,
        "p_value": p,
        "ranges": len(view.nuisance.names) if view.nuisance.cuts else None,
        "in_runs": view.rows is not view.given,
        "ends": rates.ends,
        "worst": rates.lowest,
        "shown": sorted(list(dict.fromkeys([*rates.ends, *worst_first]))[:_MOST_SHOWN]),
        **rates.record(),
    }


def _doubt(view: Levels, beats_chance: bool) -> Record | None:
    """Why the model is not cleared, and which rows would settle it."""
    data, rates, margin = view.data, view.rates, view.margin
    doubt = dict.fromkeys(["reason", "column", "label", "nuisance", "count", "needed", "rows"])
    # Rows that a model has learnt are right at every level, which dilutes a gap in proportion.
    new = 1 - data.n_seen / len(view.rows)
    if not beats_chance:
        return doubt | {"reason": "chance"}
    if view.rules_out(new * margin):
        return None
    if not margin:
        return doubt | {"reason": "zero margin"}
    if not new or view.rules_out(margin):
        return doubt | {"reason": "seen rows"}

    gap, groups = rates.gap, rates.groups
    room = margin if gap is None else min(margin, max(margin - gap.low, gap.points - margin))
    shortfall, counts = view.shortfall(room), groups["count"].to_numpy()
    absent = np.ones((len(data.label.names), len(view.nuisance.names)), bool)
    absent[view.rows.group_labels, view.rows.group_levels] = False
    # A pass needs rows of every group. A failure, where one is in sight, needs only those of two.
    if gap and gap.points > margin and groups["high"][rates.ends[0]] < groups["low"][rates.ends[1]]:
        shortfall, absent = shortfall * groups.index.isin(rates.ends), np.zeros_like(absent)
    if absent.any():
        label, level = np.argwhere(absent)[0]
        count, needed, rows = 0, _round_up(np.max(shortfall * counts)), None
    else:
        scarcest = shortfall.argmax()
        label, level = view.rows.group_labels[scarcest], view.rows.group_levels[scarcest]
        count, factor = int(counts[scarcest]), max(2.0, shortfall[scarcest])
        needed, rows = _round_up(factor * count), _round_up(factor * len(view.rows))
    return {
        "reason": "few rows" if count else "empty group",
        "column": view.nuisance.column,
        "label": data.label.names[label],
        "nuisance": view.nuisance.names[level],
        "count": count,
        "needed": needed,
        "rows": rows,
    }


def _pattern(view: Levels) -> Record:
    data = view.data
    training = replace(data.train.codes, levels=view.nuisance.codes[data.training])
    return find_pattern(view.rates, view.given, None if data.scored.all() else training)


def _round_up(count: float) -> int:
    """To two significant digits."""
    step = 10 ** max(0, len(str(int(count))) - 2)
    return int(math.ceil(count / step) * step)


def refine(data: Table, predicted: Integers, margin: float) -> tuple[Table, int]:
    """Cut again each nuisance whose ranges nobody asked for, since wide ones dilute a fault.

    Also count the ways looked at.
    """
    n_cuts = 1
    for place, nuisance in enumerate(data.nuisances):
        if nuisance.cuts and not data.quantiles:
            cuts = _ever_finer(nuisance, data)
            n_cuts = max(n_cuts, len(cuts))
            views = [Levels(data, each, predicted, margin, len(cuts)) for each in cuts]
            data = _swapped(data, place, _choose(views, place).nuisance)
    return data, n_cuts


def _ever_finer(nuisance: Categories, data: Table) -> list[Categories]:
    """Last comes a level for each value, if they repeat."""
    assert nuisance.given is not None
    n_values = nuisance.given.nunique()
    sizes = [size for size in _N_RANGES if 2 * size <= n_values]
    most = max(MAX_LEVELS, _MOST_GROUPS / len(data.label.names))
    if n_values <= min(most, len(data.test) / _FEWEST_PER_VALUE):
        sizes.append(n_values)
    return [nuisance, *map(nuisance.cut, sizes)]


def _choose(views: list[Levels], place: int) -> Levels:
    finest = views[-1]
    if not finest.nuisance.cuts and _differ(views[-2], finest.given.levels):
        return finest  # even neighbouring values differ, as codes do
    if showing := next((each for each in views if each.shows(each.margin)), None):
        return showing
    chosen = views[0]
    for finer in views[1:]:
        levels = finer.given.levels
        # Faults gather at the extremes, which a test of all the levels at once would drown.
        ends = np.digitize(levels, [1, levels.max()])
        if _rows_allow(finer, place) or _differ(chosen, ends) or _differ(chosen, levels):
            chosen = finer
    return chosen


def _rows_allow(view: Levels, place: int) -> bool:
    """Whether a model with no gap would still be cleared, across any other nuisances too."""
    crossed = replace(view, nuisance=_swapped(view.data, place, view.nuisance).nuisance)
    n_groups = len(view.data.label.names) * len(crossed.nuisance.names)
    complete = len(crossed.rates.groups) == n_groups
    return bool(complete and view.margin and crossed.shortfall(view.margin).max() <= 1)


def _differ(view: Levels, levels: Integers) -> bool:
    """Whether accuracy differs between these finer `levels` within the groups of a view."""
    rows = GroupedRows(view.given.groups, levels, view.given.subjects)
    chosen, right = one_per_subject(rows.subjects), view.predicted == view.given.labels
    return dependence_p_value(rows[chosen], 1 * right[chosen]) <= _STRICT


def _swapped(data: Table, place: int, nuisance: Categories) -> Table:
    return data.with_nuisances((*data.nuisances[:place], nuisance, *data.nuisances[place + 1 :]))
