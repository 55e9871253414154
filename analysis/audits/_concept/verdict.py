"""The rules. Only an upper limit clears an eraser, and only a lower limit condemns one."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from scipy.stats import chi2_contingency
from scipy.stats.contingency import crosstab

from analysis._arrays import Integers
from analysis._probing.intervals import fewest_independent
from analysis.audits._concept.candidates import EraserCandidate
from analysis.audits._concept.measuring import EditScores
from analysis.audits._concept.question import Question
from analysis.erasers import Bound
from analysis.erasers._bound import BOUND_CONFIDENCE

Finding = Literal["recoverable", "nonlinear", "undetermined", "not found", "inseparable"]
Obstacle = Literal["task", "rare", "price", "leak", "empty", "rows"]

CORRELATED_BELOW = 0.01  # the p-value of a chi-squared test
SPARE = 2  # a limit that is only expected to pass would fail half of the time


@dataclass(frozen=True)
class EraserTrial:
    candidate: EraserCandidate
    scores: EditScores
    bound: Bound | None
    score: float | None  # the user's

    @property
    def concept(self) -> float:
        """The best probe's score. Among a few outputs, counting finds the best that there is."""
        return self.bound.value if self.bound else max(x.score for x in self.scores.probes.values())


class Overlap(NamedTuple):
    """What the labels alone settle. Both scores are balanced accuracies."""

    correlated: bool  # by more than sampling error
    concept_from_label: float  # the best guess of the concept from the task's true label
    task_ceiling: float  # the best that answers independent of the concept can do on the task


def prove(question: Question, candidates: list[EraserCandidate]) -> list[Bound | None]:
    """Limits that all hold at once with 95% confidence, so that any may be chosen by its limit."""
    rows = question.test.of_classes(question.scored)
    group = None if np.bincount(rows.subjects).max() == 1 else rows.subjects
    confidence = 1 - (1 - BOUND_CONFIDENCE) / max(1, sum(each.has_proof for each in candidates))

    def bound(candidate: EraserCandidate) -> Bound:
        found = candidate.eraser.bound(
            rows.features, rows.labels, group=group, confidence=confidence
        )
        return Bound(found.value, math.ceil(10 * found.limit) / 10)

    return [bound(each) if each.has_proof else None for each in candidates]


@dataclass(frozen=True)
class Verdict:
    question: Question
    before: EraserTrial
    trials: list[EraserTrial]  # LEACE's first

    def exposes_a_level(self, trial: EraserTrial) -> bool:
        return trial.scores.single.low > 50 + self.question.margin

    def leaks(self, trial: EraserTrial) -> bool:
        """Whether a probe is shown to pass the margin."""
        surest = max(each.low for each in trial.scores.probes.values())
        return surest > self.question.goal or self.exposes_a_level(trial)

    def hides(self, trial: EraserTrial) -> bool:
        is_proven = trial.bound is not None and trial.bound.limit <= self.question.goal
        return is_proven and not self.question.unscored and not self.exposes_a_level(trial)

    def keeps_something(self, trial: EraserTrial) -> bool:
        task, chance = trial.scores.task, 100 / len(self.question.data.label.names)
        return round(trial.scores.variance) > 0 or (task is not None and task.low > chance)

    def is_affordable(self, trial: EraserTrial) -> bool:
        least = self.question.min_score
        return least is None or (trial.score is not None and trial.score >= least)

    @cached_property
    def recommended(self) -> EraserTrial | None:
        return max(filter(self.hides, self._worth_having), key=self._keeps, default=None)

    @cached_property
    def closest(self) -> EraserTrial | None:
        """Of the erasers with no proof: what leaves least, or keeps most within the margin.

        A level that can be picked out counts as one more margin.
        """
        chance, margin = self.question.chance, self.question.margin
        rivals = [
            each
            for each in self._worth_having
            if each.bound is None
            and (self.recommended is None or self._keeps(each) > self._keeps(self.recommended))
        ]

        def merit(trial: EraserTrial) -> tuple[float, tuple[float, ...]]:
            left = max(trial.concept - chance, margin) + margin * self.exposes_a_level(trial)
            return -left, self._keeps(trial)

        return max(rivals, key=merit, default=None)

    @cached_property
    def obstacle(self) -> Obstacle | None:
        """Why nothing is recommended."""
        if self.recommended:
            return None
        proven = [each for each in self.trials if each.bound]
        wanted = list(filter(self.is_affordable, proven))
        # Rank 0 keeps the guessed class alone, which can reveal more than the true one does.
        guesses = (x for x in proven if x.candidate.name == "transport-0")
        guess_leaks = self._floor > self.question.chance and any(map(self.leaks, guesses))
        found: dict[Obstacle, bool] = {
            "task": self._floor >= self.question.goal or guess_leaks,
            "rare": bool(self.question.unscored),
            "price": bool(proven) and not wanted,
            "leak": bool(wanted) and all(map(self.leaks, wanted)),
            "empty": not any(map(self.keeps_something, self.trials)),
            "rows": True,
        }
        return next(obstacle for obstacle, applies in found.items() if applies)

    @property
    def more_rows(self) -> int | None:
        """Enough for a proof, if all that a limit adds to the task's floor is sampling error."""
        if self.obstacle != "rows":
            return None
        question = self.question
        sizes = fewest_independent(question.test.of_classes(question.scored).grouped)
        # A limit stops at 100, so with very few rows only their number says how far there is to go.
        error = 200 * math.sqrt(np.sum(1 / sizes)) / len(sizes)
        lowest = min((each.bound.limit for each in self.trials if each.bound), default=0)
        error = max(error, lowest - self._floor)
        growth = SPARE * max(1, error / (question.goal - self._floor)) ** 2
        return int(float(f"{(growth - 1) * (len(question.train) + len(question.test)):.2g}"))

    @property
    def finding(self) -> Finding:
        """LEACE's outcome."""
        leace, goal = self.trials[0], self.question.goal
        if self.leaks(leace):
            linear = (self.before.scores.probes[x].score for x in ("linear", "linear_new_rows"))
            return "recoverable" if max(linear) > goal else "nonlinear"
        if leace.concept > goal:
            return "undetermined"
        return "not found" if self.before.concept > goal else "inseparable"

    @cached_property
    def overlap(self) -> Overlap | None:
        if self.question.task is None:
            return None
        rows = self.question.data.rows
        return measure_overlap(crosstab(rows.levels, rows.labels).count, self.question.scored)

    @property
    def _floor(self) -> float:
        """The least that an eraser can leave if it keeps the whole task."""
        if self.overlap and self.overlap.correlated:
            return self.overlap.concept_from_label
        return self.question.chance

    @property
    def _worth_having(self) -> list[EraserTrial]:
        return [x for x in self.trials if self.keeps_something(x) and self.is_affordable(x)]

    def _keeps(self, trial: EraserTrial) -> tuple[float, ...]:
        """By the user's measure if there is one. Among equals, the lower limit is better."""
        score = -math.inf if trial.score is None else trial.score
        return score, round(trial.scores.variance), -trial.bound.limit if trial.bound else -100


def measure_overlap(counts: Integers, erased: tuple[int, ...]) -> Overlap:
    """`counts` has a row for each level of the concept and a column for each class of the task."""
    table = counts[list(erased)]
    rates = table / table.sum(axis=1, keepdims=True)
    p_value = chi2_contingency(table[:, table.any(axis=0)], correction=False).pvalue
    return Overlap(
        correlated=bool(p_value < CORRELATED_BELOW),
        concept_from_label=100 * float(rates.max(axis=0).sum()) / len(table),
        task_ceiling=_task_ceiling(table, counts.sum(axis=0)),
    )


def _task_ceiling(table: Integers, class_sizes: Integers) -> float:
    """If features reveal nothing of the concept, each answer is given at one rate in every level.

    An answer given at the rate q is right on at most min(q, r) of a level in which its class has
    the rate r. So raising q gains less each time that it passes a level's r, and the best rates,
    which must sum to 1, take the most gainful stretches first.
    """
    sizes = table.sum(axis=1)
    rates = table / sizes[:, None]
    order = np.argsort(rates, axis=0)
    lengths = np.diff(np.take_along_axis(rates, order, axis=0), axis=0, prepend=0).ravel()
    gain = (np.cumsum(sizes[order][::-1], axis=0)[::-1] / class_sizes).ravel()
    best_first = np.argsort(-gain, kind="stable")
    taken = np.diff(np.minimum(np.cumsum(lengths[best_first]), 1), prepend=0)
    unerased = 1 - table.sum(axis=0) / class_sizes  # rows of other levels may all be right
    return 100 * float(taken @ gain[best_first] + unerased.sum()) / len(class_sizes)
