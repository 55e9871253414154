"""How often a model is right in each group, and how far apart the groups are."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from analysis._arrays import Floats, Integers, Mask
from analysis._inputs.categories import Categories
from analysis._inputs.rows import GroupedRows
from analysis._probing.intervals import ALPHA, Contrast, effective_sizes, wilson


@dataclass(frozen=True)
class Scorer:
    """Sums up the groups' accuracies, which run along the last axis. Small groups do not count."""

    rows: GroupedRows
    small: Mask
    sizes: Integers | None = None  # what each group weighs in its class, if not its rows

    @property
    def rivals(self) -> list[Integers]:
        """The groups that count, for each label that has two or more."""
        labels = self.rows.group_labels
        each = (np.flatnonzero((labels == label) & ~self.small) for label in np.unique(labels))
        return [groups for groups in each if len(groups) > 1]

    @property
    def counted(self) -> Mask:
        return self.small if self.small.all() else ~self.small

    @property
    def can_tune(self) -> bool:
        """Whether groups of two classes count, so that no constant answer can win."""
        return len(set(self.rows.group_labels[~self.small])) > 1

    def accuracy(self, right: Mask) -> Floats:
        return 100 * np.bincount(self.rows.groups, right) / np.bincount(self.rows.groups)

    def gap(self, accuracy: Floats) -> Floats:
        ranges = [np.ptp(accuracy[..., groups], axis=-1) for groups in self.rivals]
        return np.asarray(np.max(ranges, axis=0) if ranges else accuracy[..., 0] * np.nan)

    def balanced(self, accuracy: Floats) -> Floats:
        """The mean recall of the classes that have a group that counts."""
        labels, sizes = self.rows.group_labels, self._weights
        shares = sizes / np.bincount(labels, sizes)[labels]
        weights = shares * np.isin(labels, labels[self.counted])
        return np.asarray(np.average(accuracy, axis=-1, weights=weights))

    def worst(self, accuracy: Floats) -> Floats:
        return np.asarray(accuracy[..., self.counted].min(axis=-1))

    def mean(self, accuracy: Floats) -> Floats:
        return np.asarray(accuracy[..., self.counted].mean(axis=-1))

    def overall(self, accuracy: Floats) -> Floats:
        return np.asarray(np.average(accuracy, axis=-1, weights=self._weights))

    def summary(self, accuracy: Floats) -> dict[str, float]:
        """Under the names that results.json gives them."""
        return {
            "accuracy": float(self.overall(accuracy)),
            "balanced_accuracy": float(self.balanced(accuracy)),
            "worst_group": float(self.worst(accuracy)),
            "mean_group": float(self.mean(accuracy)),
        }

    @property
    def _weights(self) -> Integers:
        return np.bincount(self.rows.groups) if self.sizes is None else self.sizes


@dataclass(frozen=True)
class Rates:
    """One model's accuracies in percent. `ends` are the rows of `groups` that make the `gap`."""

    groups: pd.DataFrame
    sizes: Floats  # how many independent rows each group is worth
    lowest: int  # the row of the worst group
    gap: Contrast | None
    ends: tuple[int, ...]
    summary: dict[str, float]

    def record(self) -> dict[str, Any]:
        gap = self.gap and asdict(self.gap)
        return {"gap": gap, **self.summary, "groups": self.groups.to_dict("records")}


def measure_rates(
    scorer: Scorer, right: Mask, label: Categories, nuisance: Categories, n_looks: int = 1
) -> Rates:
    """The gap's lower limit allows for `n_looks` such comparisons of the same answers."""
    rows, accuracy = scorer.rows, scorer.accuracy(right)
    sizes = effective_sizes(rows, right)
    low, high = wilson(accuracy, sizes)
    groups = pd.DataFrame(
        {
            "label": label.named(rows.group_labels).tolist(),
            "nuisance": nuisance.named(rows.group_levels).tolist(),
            "count": np.bincount(rows.groups),
            "correct": np.bincount(rows.groups, right).astype(np.int64),
            "accuracy": accuracy,
            "low": low,
            "high": high,
            "small": scorer.small,
        }
    )
    gap, ends = _gap(scorer, accuracy, sizes, n_looks)
    if gap and len(groups) < len(label.names) * len(nuisance.names):
        gap = replace(gap, high=100.0)  # a group with no rows could be anywhere
    lowest = int(np.where(scorer.counted, accuracy, np.inf).argmin())
    return Rates(groups, sizes, lowest, gap, ends, scorer.summary(accuracy))


def _gap(
    scorer: Scorer, accuracy: Floats, sizes: Floats, n_looks: int
) -> tuple[Contrast | None, tuple[int, ...]]:
    """The gap, and the worse and better group that make it.

    Its limits are the largest of Newcombe's for all the pairs of groups, however small. Any pair
    could lift the lower one by chance, so that has Bonferroni's correction, and one for continuity,
    without which a single wrong row can condemn. The upper one fails only if the truly widest
    pair's does, so it takes what is left of that pair's `ALPHA`. A bootstrap of the gap itself
    would never reach zero, since noise can only widen a range.
    """
    labels = scorer.rows.group_labels
    classes = (np.flatnonzero(labels == label) for label in np.unique(labels))
    worse, better = np.hstack([x[np.argwhere(~np.eye(len(x), dtype=bool)).T] for x in classes])
    if not len(worse):
        return None, ()
    points, tail = accuracy[better] - accuracy[worse], ALPHA / len(worse)

    half_row = 50 / sizes
    floor = wilson((accuracy - half_row).clip(0), sizes, 2 * tail / n_looks)[0]
    ceiling = wilson((accuracy + half_row).clip(max=100), sizes, 2 * tail / n_looks)[1]
    lows = points - np.hypot((accuracy - floor)[better], (ceiling - accuracy)[worse])
    floor, ceiling = wilson(accuracy, sizes, 2 * (ALPHA - tail))
    highs = points + np.hypot((ceiling - accuracy)[better], (accuracy - floor)[worse])

    # Small groups would make most gaps by their noise, so they make one only where it is shown.
    if not (counted := ~(scorer.small[worse] | scorer.small[better]) | (lows > 0)).any():
        return None, ()
    widest = np.where(counted, points, -np.inf).argmax()
    limits = max(0.0, float(lows.max())), min(100.0, float(highs.max()))
    return Contrast(float(points[widest]), *limits), (int(worse[widest]), int(better[widest]))
