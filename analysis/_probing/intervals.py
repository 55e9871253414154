"""Confidence limits on accuracies and on sums of them, in percent, for audits and variations alike.

Each counts as many independent rows as its subjects are worth.
"""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from analysis._arrays import Floats, Mask
from analysis._inputs.rows import FEWEST, GroupedRows, for_each

ALPHA = 0.05


@dataclass(frozen=True)
class Contrast:
    """A difference in points, and its 95% interval."""

    points: float
    low: float
    high: float


def wilson(accuracy: Floats, sizes: ArrayLike, alpha: float = ALPHA) -> tuple[Floats, Floats]:
    """Each limit fails with a chance of half `alpha`."""
    share, pull = accuracy / 100, np.divide(NormalDist().inv_cdf(1 - alpha / 2) ** 2, sizes)
    centre, half = share + pull / 2, np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = 100 * (centre - half) / (1 + pull), 100 * (centre + half) / (1 + pull)
    return low.clip(0, accuracy), high.clip(accuracy, 100)


def weighted_sum(
    weights: ArrayLike, accuracy: Floats, sizes: ArrayLike, alpha: float = ALPHA
) -> Contrast:
    """Of the accuracies of separate sets of rows, which share Agresti and Coull's added rows.

    Joining each set's own limits would fail too often where the sets are many and small.
    """
    z, weights = NormalDist().inv_cdf(1 - alpha / 2), np.broadcast_to(weights, accuracy.shape)
    added = z**2 * np.abs(weights) / np.abs(weights).sum()
    counts = np.add(sizes, added)
    pulled = (np.multiply(accuracy, sizes) + 50 * added) / counts
    reach = z * np.sqrt(np.sum(weights**2 * pulled * (100 - pulled) / (counts - 1)))
    total, centre = weights @ accuracy, weights @ pulled
    low = np.clip(centre - reach, 100 * weights.clip(max=0).sum(), total)
    high = np.clip(centre + reach, total, 100 * weights.clip(min=0).sum())
    return Contrast(float(total), float(low), float(high))


def mean_recall(rows: GroupedRows, right: Mask, alpha: float = ALPHA) -> Contrast:
    """Balanced accuracy, whatever the rows' levels."""
    classes = GroupedRows(rows.labels, np.zeros_like(rows.labels), rows.subjects)
    recall = 100 * np.bincount(classes.groups, right) / np.bincount(classes.groups)
    return weighted_sum(1 / len(recall), recall, effective_sizes(classes, right), alpha)


def fewest_independent(rows: GroupedRows) -> Floats:
    """How many rows each group is worth if a subject's rows are all alike (Kish)."""
    group, n_rows = for_each(rows.units, rows.groups), np.bincount(rows.units).astype(float)
    return np.asarray(np.bincount(group, n_rows) ** 2 / np.bincount(group, n_rows**2))


def effective_sizes(rows: GroupedRows, right: Mask) -> Floats:
    """How many independent rows would measure each group as well as its subjects' rows do."""
    counts = np.bincount(rows.groups).astype(float)
    if rows.independent:
        return counts
    group, n_rows = for_each(rows.units, rows.groups), np.bincount(rows.units)
    share, fewest = np.bincount(rows.groups, right) / counts, fewest_independent(rows)
    residuals = np.bincount(rows.units, right) - share[group] * n_rows
    spread = np.bincount(group, residuals**2) * rows.n_subjects / (rows.n_subjects - 1).clip(1)
    known = (spread > 0) & (rows.n_subjects >= FEWEST // 2)  # fewer do not show how they differ
    sizes = np.divide(share * (1 - share) * counts**2, spread, fewest.copy(), where=known)
    return np.asarray(sizes.clip(fewest, counts))
