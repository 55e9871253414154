"""Transport's later steps: give groups of rows one distribution, and round them to a few codes.

The first is iterative distribution transfer, which matches quantiles a few axes at a time.
A map of one axis is a table of how far to move each of `GRID`'s points, with straight lines between
them. Looking it up takes the same few operations for any number of groups, in NumPy or in torch.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri
from sklearn.cluster import KMeans

from analysis._arrays import Floats, Integers
from analysis.erasers._privacy import CROWD, is_shared
from analysis.erasers._tensors import as_indices, library_of

REACH = 5.0  # in standard deviations; rows beyond it move as the last point does
POINTS = 41
GRID = np.linspace(-REACH, REACH, POINTS)
KNOTS = 1.5  # quantiles that are matched, for each cube root of a group's rows
DOUBT = 0.4  # the share of that noise to allow for, chosen on validation rows
STARTS = 3  # a single start of k-means often spends a code on a thin tail


def fit_rounds(
    rows: Floats, groups: Integers, n_groups: int, rounds: int, random: np.random.RandomState
) -> tuple[Floats, NDArray[np.float32], Floats]:
    """Rotations (rounds, rank, rank), moves (rounds, n_groups, rank, POINTS) and the moved rows."""
    rank = rows.shape[1]
    rotations = np.linalg.qr(random.normal(size=(rounds, rank, rank))).Q
    moves = np.zeros((rounds, n_groups, rank, POINTS), dtype=np.float32)
    members = {group: np.flatnonzero(groups == group) for group in np.unique(groups)}
    for rotation, tables in zip(rotations, moves, strict=True):
        turned = rows @ rotation
        ordered = {group: np.sort(turned[each].T) for group, each in members.items()}
        pooled = np.sort(turned.T)
        for group, own in ordered.items():
            tables[group] = _moves(own, pooled)
        rows = move(rows, groups, rotation, tables)
    return rotations, moves, rows


def move(rows: Any, groups: Any, rotation: Any, tables: Any) -> Any:
    """One round: move each row along the rotation's axes, as its group's tables say."""
    place = ((rows @ rotation).clip(-REACH, REACH) + REACH) * ((POINTS - 1) / (2 * REACH))
    left = as_indices(place).clip(0, POINTS - 2)
    rank = rows.shape[1]
    axes = library_of(rows).arange(rank, device=rows.device)
    at = (groups[:, None] * rank + axes) * POINTS + left  # one index is much quicker than three
    low, high = tables.reshape(-1)[at], tables.reshape(-1)[at + 1]
    return rows + (low + (place - left) * (high - low)) @ rotation.T


def _moves(own: Floats, pooled: Floats) -> Floats:
    """Tables (rank, POINTS) that take a group's sorted values to the pooled quantiles.

    A move that only follows sampling noise would give the group's new rows a mark of their own. So
    each table shrinks, in James and Stein's way, by the share of it that noise would explain.
    """
    size = own.shape[1]
    edge = ndtri(min(2 / size, 0.25))
    normal = np.linspace(edge, -edge, int(np.clip(KNOTS * size ** (1 / 3), 3, POINTS)))
    shares = ndtr(normal)
    start, end = (each[:, (shares * each.shape[1]).astype(int)] for each in (own, pooled))
    # The variance of the gap between the quantiles, if the group were a draw from normal rows.
    noise = shares * (1 - shares) * 2 * np.pi * np.exp(normal**2) * (1 / size - 1 / pooled.shape[1])
    with np.errstate(divide="ignore", invalid="ignore"):
        kept = np.fmax(1 - DOUBT / np.mean((end - start) ** 2 / noise, axis=1), 0)
    tables = [np.interp(GRID, here, there - here) for here, there in zip(start, end, strict=True)]
    return np.asarray(kept[:, None] * tables)


def fit_codebook(
    scores: Floats, subjects: Integers, decoder: Floats, most: int, random_state: Any
) -> Floats:
    """From 1 to `most` vectors to stand for the centred rows ``scores @ decoder``, by k-means."""
    # Or a row that is repeated could be a code by itself.
    distinct, first = np.unique(scores, axis=0, return_index=True)
    count = min(most, len(distinct) // CROWD)
    only_the_mean = np.zeros((1, decoder.shape[1]))
    if count <= 1:
        return only_the_mean
    # The rows have the same distances in these few coordinates as at their full width.
    axes, stretch = np.linalg.qr(decoder.T)
    clusters = KMeans(count, n_init=STARTS, random_state=random_state).fit(distinct @ stretch.T)
    shared = is_shared(clusters.labels_, subjects[first], count, CROWD)
    return clusters.cluster_centers_[shared] @ axes.T if shared.any() else only_the_mean


def nearest_code(rows: Any, codebook: Any) -> Any:
    """Each row's place in the codebook, for NumPy or torch."""
    return ((codebook**2).sum(1) - 2 * rows @ codebook.T).argmin(1)
