"""Scores of predictions. Accuracies and shares run from 0 to 100."""

from typing import TypeVar

import numpy as np

from analysis._arrays import Floats, Integers

Score = TypeVar("Score", float, Floats)


def accuracy(labels: Integers, predicted: Integers) -> float:
    return 100 * float(np.mean(labels == predicted))


def balanced_accuracy(labels: Integers, predicted: Integers) -> float:
    """The mean over the classes present, so that chance on a pair is 50 whatever their sizes."""
    return float(np.nanmean(class_accuracies(labels, predicted, int(labels.max()) + 1)))


def share_left(after: Score, before: Score | float, n_classes: int) -> Score:
    """The share of the accuracy above chance that remains: one scale for any number of classes."""
    chance = 100 / n_classes
    return 100 * (after - chance) / (before - chance)


def class_accuracies(labels: Integers, predicted: Integers, n_classes: int) -> Floats:
    """(n_classes,), with NaN for a class that has no rows."""
    right = np.bincount(labels[labels == predicted], minlength=n_classes)
    with np.errstate(invalid="ignore"):
        return 100 * right / np.bincount(labels, minlength=n_classes)


def confusions(labels: Integers, predicted: Integers, n_classes: int) -> Integers:
    """Counts by true class (row) and predicted class (column)."""
    counts = np.bincount(labels * n_classes + predicted, minlength=n_classes**2)
    return counts.reshape(n_classes, n_classes)
