"""Which columns carry the nuisance, beyond what the label explains."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis._arrays import Floats, Integers, Mask
from analysis._inputs.categories import in_reading_order
from analysis._inputs.rows import SEED, GroupedRows, at_most, number_pairs, one_per_subject
from analysis._probing.intervals import ALPHA
from analysis.audits._result import Record
from analysis.audits._shortcut.rates import Scorer
from analysis.audits._shortcut.record import flagged
from analysis.forest._leaks import column_leaks

_N_SHUFFLES = 199
_FEWEST_UNUSUAL = 10
# Groups weigh equally in a leak, so more rows in the largest add time and little else.
_MOST_PER_GROUP = 2_000
_MOST_PER_SUBJECT_AND_GROUP = 100
_MOST_STRATA = 200
# With one row at each level, a shuffle within a subject changes no leak.
_FEWEST_WITHIN = 3
_DWARFED = 1 / 5


@dataclass(frozen=True)
class Comparison:
    """The positions of training `rows`, and for each the stratum within which it is shuffled."""

    kind: Literal["all groups", "large groups", "within subjects"]
    rows: Integers
    strata: Integers


def measure_leaks(train: GroupedRows, encoded: pd.DataFrame, headline: Mask) -> Record | None:
    """The clearest of the comparisons. None when no class meets two levels, so that none can tell.

    `headline` marks the rows of the groups that the answer names, which are never too small.
    """
    if len(set(train.group_labels)) == len(train.group_labels):
        return None
    tried = _comparisons(train, headline)
    results = (_compare(train, encoded, each, tried) for each in tried)
    return min(results, key=lambda each: (-len(flagged(each)), each["p_value"]))


def _compare(
    train: GroupedRows, encoded: pd.DataFrame, shown: Comparison, tried: list[Comparison]
) -> Record:
    values = encoded.to_numpy()[shown.rows]
    tested = _varied_features(values)
    leaks = column_leaks(
        values[:, tested], shown.strata, train.levels[shown.rows], _N_SHUFFLES, SEED
    )
    p_values = np.minimum(len(tried) * among_all_columns(leaks), 1)  # Bonferroni
    features = pd.DataFrame({"leak": np.zeros(len(tested)), "p_value": 1.0})
    features.loc[tested] = np.column_stack([leaks[0], p_values])
    columns = features.groupby(encoded.columns).agg({"leak": "max", "p_value": "min"})
    columns = columns.loc[list(in_reading_order(columns.index))].reset_index(names="column")
    columns["flagged"] = columns["p_value"] <= ALPHA
    threshold = np.sort(leaks[1:].max(axis=1))[-(round(ALPHA * (_N_SHUFFLES + 1)) // len(tried))]
    return {
        "p_value": float(columns["p_value"].min()),
        "threshold": float(threshold),  # the leak that a flagged column exceeds
        "rows": len(shown.rows),
        "left_out": len(train.group_labels) - len(np.unique(train.groups[shown.rows])),
        "shown": shown.kind,
        "tried": [each.kind for each in tried],
        "columns": columns.sort_values("leak", ascending=False, kind="stable").to_dict("records"),
    }


def among_all_columns(leaks: Floats) -> Floats:
    """For each of the `column_leaks`, the chance of so large a one in any column if none leaks."""
    return np.asarray(np.mean(leaks.max(axis=1) >= leaks[0, :, None] - 1e-12, axis=1))


def _varied_features(values: NDArray[np.floating]) -> Mask:
    """All but the nearly constant, whose wild leaks would top every shuffle and hide real ones."""
    commonest = [np.unique(feature, return_counts=True)[1].max() for feature in values.T]
    unusual = len(values) - np.array(commonest)
    return np.asarray(unusual >= min(_FEWEST_UNUSUAL, len(values) // 10, unusual.max()))


def _comparisons(train: GroupedRows, headline: Mask) -> list[Comparison]:
    """One to three ways to look for a leak, each of which can see what the others miss.

    The choice of rows never looks at a column's leak.
    """
    labels, small = train.labels, train.small()
    # Shuffling treats rows as independent, and copies of one patient would pass for evidence.
    rows = np.flatnonzero(one_per_subject(train.subjects))
    rows = rows[at_most(_MOST_PER_GROUP, train.groups[rows])]
    if Scorer(train, small).rivals:
        rows = rows[~small[train.groups[rows]] | headline[rows]]
    found = [Comparison("all groups", rows, labels[rows])]

    large = np.union1d(_in_large_cells(rows, labels, train.groups), rows[headline[rows]])
    if len(large) < len(rows):
        found.append(Comparison("large groups", large, labels[large]))

    strata = number_pairs(train.subjects, labels)
    if len(within := _within_subjects(strata, number_pairs(strata, train.groups))):
        found.append(Comparison("within subjects", within, strata[within]))
    return found


def _within_subjects(strata: Integers, cells: Integers) -> Integers:
    """Rows of the subjects who meet several levels under one label."""
    rows = np.flatnonzero(np.bincount(cells)[cells] >= _FEWEST_WITHIN)
    if not len(rows):
        return rows
    rows = rows[at_most(_MOST_PER_SUBJECT_AND_GROUP, cells[rows])]
    rows = _in_large_cells(rows, strata, cells)
    n_levels = pd.Series(cells[rows]).groupby(strata[rows]).nunique()
    return rows[np.isin(strata[rows], n_levels.index[n_levels > 1][:_MOST_STRATA])]


def _in_large_cells(rows: Integers, strata: Integers, cells: Integers) -> Integers:
    """Cells weigh equally, so the noise of a tiny one drowns what the large ones show.

    Tiny is judged against a stratum's second cell, not its first: under a strong shortcut all
    but the first are small, and they are the only evidence.
    """
    sizes = pd.DataFrame({"stratum": strata[rows], "cell": cells[rows]}).value_counts()
    best_second = sizes.groupby("stratum").nth(1).to_numpy().max(initial=0)
    return np.asarray(rows[np.bincount(cells[rows])[cells[rows]] >= _DWARFED * best_second])
