"""What an edit leaves of the concept, and what it keeps, on the held-out rows.

Accuracies are balanced, and all scores run from 0 to 100. A probe's score comes with a lower
confidence limit only, since a probe can show a leak and never that there is none.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.stats.contingency import crosstab

from analysis._arrays import Floats, Integers
from analysis._categories import number_rows
from analysis._inputs.rows import assign_folds, number_pairs
from analysis._probing.harness import FOLDS, NO_EDIT, KnownEdit, Questions, variance_kept
from analysis._probing.intervals import ALPHA, fewest_independent, mean_recall, weighted_sum
from analysis._probing.probes import (
    Learner,
    fit_boosted_trees,
    fit_neighbours,
    fit_perceptron,
    fit_tuned_linear,
)
from analysis._probing.problem import Edit, Rows
from analysis._probing.structure import ExactStructure, fit_quadratic
from analysis._scores import balanced_accuracy
from analysis.audits._concept.question import Question
from analysis.spectral._covariance import Whitener, column_scales, within

PROBES: Mapping[str, Learner] = {
    "linear": fit_tuned_linear,
    "nonlinear": partial(fit_perceptron, epochs=60),  # or it goes on to learn noise
    "trees": fit_boosted_trees,
    "quadratic": fit_quadratic,
}
# An eraser hides more on its own rows than on others, so these learn from held-out rows.
PROBES_OF_NEW_ROWS: Mapping[str, Learner] = {
    "linear_new_rows": fit_tuned_linear,
    "quadratic_new_rows": fit_quadratic,
    "neighbours_new_rows": fit_neighbours,
}
RIDGE = 1e-6  # on whitened rows

_CODED = KnownEdit(NO_EDIT.change, is_coded=True)


class Reading(NamedTuple):
    score: float
    low: float
    level: int | None = None  # that was told from the rest, where chance is 50


@dataclass(frozen=True)
class EditScores:
    probes: dict[str, Reading]
    single: Reading  # of the level that is most surely picked out
    task: Reading | None  # or, for a pair and no task, the other classes
    readout: float | None  # the same, by the user's readout
    variance: float


def measure(question: Question, edit: Edit, structure: ExactStructure | None) -> EditScores:
    """Without a `structure` to probe for, the edit has few outputs, and these are counted."""
    fitting, usual = question.usual
    unedited, test = question.train.take(fitting), question.test.edited(edit)
    width, scored = test.features.shape[1], question.scored
    # An attacker would magnify whatever varies, so no scales are given.
    edited = Questions(("concept",), unedited, question.test, None, PROBES, width // 2).after(edit)
    asked, keeps_width = edited.test.of_classes(scored), width == question.width
    if structure is None:
        coded = test.of_classes(scored)
        answers = replace(edited, test=coded, probes={}).answer_in_folds(_CODED)
        outputs = [number_rows(coded.features)]
    else:
        of_concept = replace(edited, train=edited.train.of_classes(scored), test=asked)
        answers = (
            of_concept.answer() | replace(of_concept, probes=PROBES_OF_NEW_ROWS).answer_in_folds()
        )
        others = edited.train.take(~question.for_structure[fitting]).of_classes(scored)
        if keeps_width and others.features.shape[1] == width and len(others):
            answers |= replace(of_concept, train=others, probes=structure.probes(edit)).answer()
        outputs = list(answers.values())

    task = readout = None
    if (priced := question.classes_to_keep(test) >= 0).any():
        rows, probes = edited.test.take(priced), {"refit": fit_tuned_linear}
        (refit,) = replace(edited, names=("task",), test=rows, probes=probes).answer().values()
        task = _read(refit, rows.about("task"), 1)
        if (given := question.data.readout) and keeps_width:
            logits = test.features[priced] @ given[0].T + given[1]
            readout = balanced_accuracy(rows.truth("task"), logits.argmax(axis=1))

    before, cells = question.test.features[usual], cells_of(test)[usual]
    recovered = [test.features] * keeps_width + [_mapped_back(edited, unedited)]
    return EditScores(
        probes={name: _read(each, asked, len(answers)) for (_, name), each in answers.items()},
        single=pick_out(outputs, asked),
        task=task,
        readout=readout,
        variance=max(variance_kept(before, each[usual], cells) for each in recovered),
    )


def pick_out(outputs: Collection[Integers], rows: Rows) -> Reading:
    """Tell each level from the rest, by a probe's answers or an eraser's codes.

    Among many levels, one can be wholly readable while the mean of their accuracies stays low.
    """
    levels, own = np.unique(rows.labels, return_inverse=True)
    folds, sizes = assign_folds(rows.labels, rows.subjects, FOLDS), fewest_independent(rows.grouped)
    alpha, readings = 2 * ALPHA / (len(outputs) * len(levels)), []
    weights = np.where(np.eye(len(levels)), 1 / 2, -1 / (2 * (len(levels) - 1)))
    for each in outputs:
        counts = crosstab(folds, each, own).count
        others = counts.sum(axis=0) - counts
        taught = others / others.sum(axis=1, keepdims=True).clip(1)
        claims = taught > taught.mean(axis=2, keepdims=True)
        # For each level, how often it is claimed among the rows of every true one.
        rates = 100 * np.tensordot(claims, counts, ([0, 1], [0, 1])) / np.bincount(own)
        for level, weight, rate in zip(levels.tolist(), weights, rates, strict=True):
            lead = weighted_sum(weight, rate, sizes, alpha)
            readings.append(Reading(50 + lead.points, 50 + lead.low, level))
    return max(readings, key=lambda reading: reading.low)


def cells_of(rows: Rows) -> Integers:
    """A number for the rows of one level and one class."""
    return number_pairs(rows.truth("task"), rows.labels)


def _read(answers: Integers, rows: Rows, tries: int) -> Reading:
    found = mean_recall(rows.grouped, answers == rows.labels, 2 * ALPHA / tries)
    return Reading(found.points, found.low)


def _mapped_back(edited: Questions, unedited: Rows) -> Floats:
    """The test rows as a linear map restores them, so that a change of basis costs nothing."""
    train, cells = edited.train.features, cells_of(unedited)
    whitener = Whitener.fit(train, column_scales(train))
    known = within(whitener(train), cells)
    gram = known.T @ known + RIDGE * len(known) * np.eye(known.shape[1])
    weight = np.linalg.solve(gram, known.T @ within(unedited.features, cells))
    return np.asarray(whitener(edited.test.features) @ weight)
