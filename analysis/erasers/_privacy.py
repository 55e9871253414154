"""People share a fitted eraser, so nothing in it may be owed mostly to one row or one subject.

Subjects are numbered from 0. Where none were named, each row is its own.
"""

import warnings
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from analysis._arrays import Floats, Integers, Mask
from analysis._categories import renumber
from analysis.spectral._covariance import means_by

FEWEST_ROWS = 5  # behind a mean or a direction
CROWD = 20  # so many rows hide each other, however far out they lie
FAR = 3  # times the distance of the furthest row of the crowd
RARE = 4  # a level is rare if another has this many times its subjects


class LeftOutWarning(UserWarning):
    """An eraser was fitted without some rows, since they could have been read from it."""


class FittingRows(NamedTuple):
    features: Floats
    concept: Integers
    task: Integers
    subjects: Integers

    def without(self, left_out: Mask, reason: str) -> Self:
        if not left_out.any():
            return self
        count = f"{left_out.sum():,} of {len(left_out):,} rows"
        _warn(f"{count}, which could have been read from it: {reason}")
        kept: list[NDArray[Any]] = [column[~left_out] for column in self]
        return type(self)(*kept)

    def without_thin_classes(self) -> Self:
        """If no class of the task is shared, all the rows, as one class."""
        thin = ~is_shared(self.task, self.subjects, self.task.max() + 1)[self.task]
        if not thin.all():
            return self.without(thin, "their class of the task has too few rows or subjects")
        if self.task.any():
            _warn("the task: no class has five rows from three or more subjects")
        return self._replace(task=np.full_like(self.task, np.bincount(self.task).argmax()))


def _warn(left_out: str) -> None:
    warnings.warn(f"The eraser was fitted without {left_out}.", LeftOutWarning, stacklevel=5)


def is_shared(labels: Integers, subjects: Integers, count: int, fewest: int = FEWEST_ROWS) -> Mask:
    """Whether each of `count` labels has `fewest` rows, and under half from any one subject."""
    sizes = np.bincount(labels, minlength=count)
    return (sizes >= fewest) & (_effective_subjects(labels, subjects, count) > 2)


def in_rare_levels(rows: FittingRows) -> Mask:
    """Rows of levels that are not shared, unless all levels are small, as when each is a person."""
    count = rows.concept.max() + 1
    effective = _effective_subjects(rows.concept, rows.subjects, count)
    rare = ~is_shared(rows.concept, rows.subjects, count) & (RARE * effective < effective.max())
    return np.asarray(rare[rows.concept])


def outliers(rows: FittingRows) -> Mask:
    """The few rows or subjects that would stand out of a mean, as one in the wrong units does.

    Such a one lies far beyond the crowd, and weighs a twentieth as much as all of it. Its largest
    value is not counted, since one wild value does not give a row away.
    """
    squares = np.empty((len(rows.features), 2))
    for level in np.unique(rows.concept):
        own = rows.features[rows.concept == level]
        own = np.square(own - np.median(own[:: 1 + len(own) // 1000], axis=0))
        whole = own.sum(axis=1)
        squares[rows.concept == level] = np.c_[whole, whole - own.max(axis=1)]

    def too_far(units: Integers) -> Mask:
        whole, trimmed = (means_by(units) @ squares).T
        crowd = np.sort(whole)[: len(whole) - min(CROWD - 1, len(whole) // 10)]
        return np.asarray(trimmed[units] > max(FAR**2 * crowd[-1], crowd.sum() / CROWD))

    return np.logical_or(*map(too_far, _rows_and(rows.subjects)))


def own_a_direction(scores: Floats, subjects: Integers) -> Mask:
    """Rows or subjects that give a fifth of the variance in some direction, beyond a fair share.

    The columns of `scores` are orthonormal, so a row's squared length is its leverage.
    """

    def owns(units: Integers) -> Mask:
        sizes = np.bincount(units)
        leverage = sizes * np.square(means_by(units) @ scores).sum(axis=1)
        return np.asarray(leverage[units] > 1 / FEWEST_ROWS + 2 * scores.shape[1] / len(sizes))

    return np.logical_or(*map(owns, _rows_and(subjects)))


def _rows_and(subjects: Integers) -> tuple[Integers, Integers]:
    return np.arange(len(subjects)), renumber(subjects)


def _effective_subjects(labels: Integers, subjects: Integers, count: int) -> Floats:
    """Each label's rows, over those of the subject that gives it most."""
    table = csr_array((np.ones(len(labels)), (labels, subjects)), (count, subjects.max() + 1))
    return np.asarray(table.sum(axis=1) / np.maximum(table.max(axis=1).toarray().ravel(), 1))
