"""Matching a user's readout to its classes, and refusing one that plainly does not fit them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.stats import binom
from sklearn.metrics import pairwise_distances_argmin

from analysis._arrays import Floats, Integers, Mask, as_floats, as_readout, one_row_per_class
from analysis._errors import InputError
from analysis._inputs.categories import Categories
from analysis._inputs.dataset import Embedding, Sample
from analysis._inputs.names import listing, quote, remark
from analysis._inputs.rows import hold_out
from analysis._scores import balanced_accuracy, confusions
from analysis.spectral._covariance import column_scales

# A refusal must be all but certain, since the user can do nothing about a false one.
FALSE_ALARM_RATE = 1e-4


def with_readout(data: Embedding, weight: Any, bias: Any) -> Embedding:
    """Keep a row of the weight and bias for each of the label's classes."""
    width = data.train.features.shape[1]
    weight, offsets = as_readout(np.atleast_2d(as_floats(weight, "weight")), bias, width)
    if bias is None:
        data = data.noting(remark("no bias"))
    used = _rows_of_classes(len(weight), data.label)
    if len(used) < len(weight):
        data = data.noting(remark("spare weights", count=len(weight) - len(used), of=len(weight)))
    readout = one_row_per_class(weight[used], offsets[used])
    _check_fits(data.train, *readout, data.label.names)
    return replace(data, readout=readout)


def _rows_of_classes(n_rows: int, given: Categories) -> list[int]:
    classes = given.names
    if n_rows == len(classes) or (n_rows, len(classes)) == (1, 2):
        return list(range(n_rows))
    if n_rows == len(given.all_names):
        return [given.all_names.index(name) for name in classes]
    if given.numeric and all(name.isdecimal() and int(name) < n_rows for name in classes):
        return [int(name) for name in classes]
    raise InputError(
        f"'weight' has shape ({n_rows:,}, …) but there are {len(classes):,} classes in "
        f"{quote(given.column)} ({listing(classes, 5)}). Give one row for each class in that "
        "order, or give each label as the number of its row, counting from 0. In an audit, a "
        "readout belongs to the task if there is one."
    )


def _check_fits(
    train: Sample[Floats], weight: Floats, bias: Floats, classes: Sequence[str]
) -> None:
    """Its shape cannot show that its rows are in another order, or come from another model.

    So on half of the rows it faces two crude rivals, which are fitted on the rest.
    """
    if not (scored := hold_out(train.labels, train.blocks, 2)).any():
        return
    answers = (train.features @ weight.T + bias).argmax(axis=1)
    meaning = _best_order(train.labels[~scored], answers[~scored], len(classes))
    labels, answers = train.labels[scored], answers[scored]

    moved = meaning[labels] != labels
    if _plainly_worse(labels[moved], answers[moved], meaning[answers[moved]], chance=0):
        gained = (meaning[answers] == labels) & moved
        row = int(np.bincount(answers[gained]).argmax())
        raise InputError(
            f"The readout does not fit the labels: it answers {quote(classes[row])} for rows of "
            f"{quote(classes[meaning[row]])}. The rows of 'weight' and 'bias' must follow the "
            f"sorted labels ({listing(classes, 5)}), and a single row must score the second. "
            "Reorder them, check that they are this model's, or leave both out to have a readout "
            "fitted."
        )

    nearest = _nearest_mean(train, ~scored, len(classes))[scored]
    if _plainly_worse(labels, answers, nearest, chance=100 / len(classes)):
        raise InputError(
            "The readout does not fit the features: its mean accuracy over the classes is "
            f"{balanced_accuracy(labels, answers):.0f}%, where choosing the nearest class mean "
            f"gives {balanced_accuracy(labels, nearest):.0f}%. Check that 'weight' has a row for "
            "each class, that 'bias' is saved, and that 'features' is this layer's own input; or "
            "leave both arrays out to have a readout fitted."
        )


def _best_order(labels: Integers, answers: Integers, n_classes: int) -> Integers:
    """(n_classes,): the class that each row of the readout would best stand for."""
    counts = confusions(labels, answers, n_classes)
    rates = counts / counts.sum(axis=1, keepdims=True)
    return np.asarray(linear_sum_assignment(rates.T, maximize=True)[1])


def _nearest_mean(rows: Sample[Floats], fitted: Mask, n_classes: int) -> Integers:
    standard = (rows.features - rows.features.mean(axis=0)) / column_scales(rows.features)
    means = [standard[fitted & (rows.labels == label)].mean(axis=0) for label in range(n_classes)]
    return np.asarray(pairwise_distances_argmin(standard, np.array(means)))


def _plainly_worse(labels: Integers, answers: Integers, rival: Integers, chance: float) -> bool:
    """Whether the answers get under a third as far from chance as the rival's, significantly."""
    won = np.sum((answers == labels) & (rival != labels))
    lost = np.sum((answers != labels) & (rival == labels))
    if binom.cdf(won, won + lost, 0.5) > FALSE_ALARM_RATE:
        return False
    ours, theirs = (balanced_accuracy(labels, each) - chance for each in (answers, rival))
    return 3 * ours < theirs
