"""What the audit is asked about a `Dataset`: what to erase, how far, and at what price."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np

from analysis._arrays import Floats, Integers, Mask
from analysis._errors import InputError
from analysis._inputs.categories import Categories
from analysis._inputs.dataset import Embedding, Sample
from analysis._inputs.names import option, quote
from analysis._probing.problem import Rows
from analysis.erasers._privacy import FittingRows, outliers

MARGIN = 10.0
FEWEST_ROWS = 5  # held out, for a level to be scored


@dataclass(frozen=True)
class Question:
    data: Embedding
    margin: float = MARGIN
    rank: int | None = None
    erasers: Mapping[str, Any] = field(default_factory=dict)
    score: Callable[[Any], Any] | None = None
    min_score: float | None = None
    take: str | None = None  # an eraser to save beside the recommended one

    def __post_init__(self) -> None:
        if self.rank is not None and not (isinstance(self.rank, Integral) and self.rank >= 0):
            raise InputError(f"{option('rank')} takes a whole number, 0 or more.")
        if not (isinstance(self.margin, Real) and 0 < self.margin < 100):
            raise InputError(f"{option('margin')} takes points over chance, between 0 and 100.")
        if self.score is not None and not callable(self.score):
            raise InputError("score= takes a function from an edit to a number.")
        if self.min_score is not None and self.score is None:
            raise InputError("There is min_score= but no score= to measure it with.")
        if not isinstance(least := self.min_score or 0, Real) or not math.isfinite(least):
            raise InputError("min_score= takes a finite number.")
        self._check_held_out()

    def _check_held_out(self) -> None:
        data, unit = self.data, "group" if self.data.subject else "row"
        if self.task and len(np.unique(data.test.labels)) < 2:
            raise InputError(
                f"Under two classes of {quote(data.label.column)} have held-out rows, so it cannot "
                "be scored. Add rows, or check that it is the right array."
            )
        if len(self.scored) < 2:
            rare = quote(self.names(self.unscored)[0])
            raise InputError(
                f"No test row has the label {rare}. Add some, or give no test arrays."
                if data.outside_test
                else f"The level {rare} has too few {unit}s to hold any out. Add {unit}s of it."
            )

    @cached_property
    def scored(self) -> tuple[int, ...]:
        """The levels that probes try to tell apart."""
        sizes = self.sizes(self.test, self.erased)
        enough = sizes >= (FEWEST_ROWS if np.sum(sizes >= FEWEST_ROWS) > 1 else 1)
        return tuple(np.compress(enough, self.erased).tolist())

    @cached_property
    def train(self) -> Rows:
        """Its labels are the concept's levels. The classes to keep are the property "task"."""
        return _for_probes(self.data.train)

    @cached_property
    def test(self) -> Rows:
        return _for_probes(self.data.test)

    @cached_property
    def usual(self) -> tuple[Mask, Mask]:
        """Of `train` and of `test`."""
        return usual(self.train), usual(self.test)

    @property
    def concept(self) -> Categories:
        return self.data.nuisance

    @property
    def task(self) -> Categories | None:
        return None if self.data.label is self.concept else self.data.label

    @cached_property
    def for_structure(self) -> Mask:
        """The training rows that show the input's exact structure. The rest teach its probes."""
        return ~self.train.held_out(2)

    @property
    def chance(self) -> float:
        return 100 / len(self.scored)

    @property
    def goal(self) -> float:
        """The most that a proven limit may be."""
        return self.chance + self.margin

    @property
    def width(self) -> int:
        return int(self.train.features.shape[1])

    @property
    def erased(self) -> tuple[int, ...]:
        return self.data.pair or tuple(range(len(self.concept.names)))

    @property
    def unscored(self) -> list[int]:
        return sorted(set(self.erased) - set(self.scored))

    @property
    def pair_alone(self) -> bool:
        """Whether a pair is erased, and the other levels are what is kept."""
        return self.data.pair is not None and self.task is None and len(self.concept.names) > 2

    def classes_to_keep(self, rows: Rows) -> Integers:
        """The task's or, with none, the levels that are not erased. Other rows have -1."""
        task = rows.truth("task")
        return np.where(self.task is None and np.isin(task, self.erased), -1, task)

    def sizes(self, rows: Rows, levels: Sequence[int]) -> Integers:
        return np.bincount(rows.labels, minlength=len(self.concept.names))[list(levels)]

    def names(self, levels: Sequence[int]) -> list[str]:
        return [self.concept.names[level] for level in levels]


def usual(rows: Rows) -> Mask:
    """All but the few rows, as in the wrong units, that would set every column's scale."""
    return ~outliers(FittingRows(rows.features, rows.labels, rows.truth("task"), rows.subjects))


def _for_probes(sample: Sample[Floats]) -> Rows:
    return Rows(sample.features, sample.levels, {"task": sample.labels, "subject": sample.blocks})
