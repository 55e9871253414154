"""Transport's first step: guess each row's cell, a class and a level, and take away its mean."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from analysis._arrays import Floats, Integers, one_row_per_class
from analysis.erasers._privacy import FEWEST_ROWS, is_shared, own_a_direction
from analysis.spectral._covariance import NOISE_FLOOR, column_scales, variances_and_axes

# Added to the variances of standardised columns, so that whitening does not magnify their noise.
RIDGE, RIDGE_FOR_WIDTH = 0.02, 10  # the second counts once for each column to a row
INVERSE_PENALTY = 0.1
ITERATIONS = 100
FEWEST_FOR_QUANTILES = 100


def fit_guesses(centred: Floats, *labellings: Integers) -> list[tuple[Floats, Floats]]:
    """For each, a logistic regression's weight (width, n_labels) and bias. Labels weigh alike."""
    scales = column_scales(centred)
    variances, axes = variances_and_axes(centred, scales)
    ridge = RIDGE + RIDGE_FOR_WIDTH * len(scales) / len(centred)
    whitening = axes / np.sqrt(variances + ridge) / scales[:, None]
    white = centred @ whitening

    def fit(labels: Integers) -> tuple[Floats, Floats]:
        if not (labels.any() and white.size):
            return np.zeros((len(scales), labels.max() + 1)), np.zeros(labels.max() + 1)
        model = LogisticRegression(C=INVERSE_PENALTY, class_weight="balanced", max_iter=ITERATIONS)
        # A guess need not be the best one, and few rows to a label are no sign of a quantity here.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            warnings.filterwarnings("ignore", "The number of unique classes")
            model.fit(white, labels)
        weight, bias = one_row_per_class((whitening @ model.coef_.T).T, model.intercept_)
        return weight.T, bias

    return [fit(labels) for labels in labellings]


def guess(centred: Any, weight: Any, bias: Any) -> Any:
    return (centred @ weight + bias).argmax(1)


def number_cells(
    classes: Integers, levels: Integers, subjects: Integers, shape: tuple[int, int]
) -> tuple[Integers, Integers]:
    """The cell of each class and level, and the group of each cell, whose quantiles are matched.

    The first numbers of both are the levels', which stand in for cells with too few rows.
    """
    n_classes, n_levels = shape

    def numbered(fewest: int) -> Integers:
        numbers = np.tile(np.arange(n_levels), n_classes)
        if n_classes > 1:
            own = is_shared(classes * n_levels + levels, subjects, len(numbers), fewest)
            numbers[own] = n_levels + np.arange(own.sum())
        return numbers.reshape(shape)

    cells = numbered(FEWEST_ROWS)
    groups = np.arange(max(n_levels, cells.max() + 1))
    groups[cells] = numbered(FEWEST_FOR_QUANTILES)
    return cells, groups


@dataclass(frozen=True, eq=False)
class Residuals:
    """What is `left` of each row without the mean of its cell."""

    left: Floats
    cells: Integers
    subjects: Integers
    cell_means: Floats
    avoided: Floats  # (width, any): the logits that no kept direction may correlate with
    floor: float  # a smaller variance is rounding

    def directions(self, rank: int) -> tuple[Floats, Self]:
        """The leading principal axes (width, rank), and the rows of which none owns one.

        Each axis is as long as its standard deviation. Whitening scores of that scale is the
        optimal map between Gaussians, up to a common factor.
        """
        rows = self
        while True:
            variances, axes = rows._principal_axes
            count = min(rank, len(rows.left) // FEWEST_ROWS)
            deviations, leading = np.sqrt(variances[:count]), axes[:, :count]
            scores = rows.left @ leading / deviations / np.sqrt(len(rows.left))
            kept = ~own_a_direction(scores, rows.subjects)
            if kept.all() or not kept.any():
                return leading * deviations, rows
            rows = replace(
                rows, left=rows.left[kept], cells=rows.cells[kept], subjects=rows.subjects[kept]
            )

    @cached_property
    def _principal_axes(self) -> tuple[Floats, Floats]:
        logits = self.left @ self.avoided
        explained = np.linalg.pinv(logits.T @ logits, NOISE_FLOOR, hermitian=True) @ logits.T
        slopes = explained @ self.left
        variances, axes = variances_and_axes(self.left - logits @ slopes)
        # The scores' covariance holds the squares of these variances, so it runs out of digits.
        usable = variances > max(self.floor, np.sqrt(NOISE_FLOOR) * variances.max(initial=0))
        axes = axes[:, usable][:, ::-1]
        return variances[usable][::-1], axes - self.avoided @ (slopes @ axes)


def whiten(scores: Floats, cells: Integers, count: int) -> tuple[Floats, Floats]:
    """Each cell's whitening matrix, and the whitened scores.

    A cell's covariance is shrunk as if it also had `rank` rows with the pooled one.
    """
    rank, white = scores.shape[1], np.empty_like(scores)
    prior, whiteners = rank * scores.T @ scores / len(scores), np.empty((count, rank, rank))
    ends = np.cumsum(np.bincount(cells, minlength=count))
    for cell, rows in enumerate(np.split(np.argsort(cells), ends[:-1])):
        own = scores[rows if len(rows) >= FEWEST_ROWS else rows[:0]]
        variances, axes = np.linalg.eigh((own.T @ own + prior) / (len(own) + rank))
        whiteners[cell] = (axes / np.sqrt(variances)) @ axes.T
        white[rows] = scores[rows] @ whiteners[cell]
    return whiteners, white
