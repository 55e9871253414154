"""What the protocols work on: any features, a readout of them, and a pair of classes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from analysis._arrays import Floats, Integers, Mask
from analysis._inputs.rows import GroupedRows, hold_out

Edit = Callable[[Floats], Floats]  # of (n_rows, width) features
Pair = tuple[int, int]  # two classes


@dataclass(frozen=True)
class Rows:
    features: Floats  # (n_rows, width)
    labels: Integers  # (n_rows,), in range(n_classes)
    properties: Mapping[str, Integers] = field(default_factory=dict)  # further labels, by name

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def subjects(self) -> Integers:
        """What no split may divide: the property "subject", or else each row."""
        return self.properties.get("subject", np.arange(len(self)))

    @property
    def grouped(self) -> GroupedRows:
        """With a group for each label."""
        return GroupedRows(self.labels, np.zeros_like(self.labels), self.subjects)

    def held_out(self, one_in: int = 3) -> Mask:
        return hold_out(self.labels, self.subjects, one_in)

    def take(self, rows: Mask | slice) -> "Rows":
        if not isinstance(rows, slice) and rows.all():
            return self
        properties = {name: levels[rows] for name, levels in self.properties.items()}
        return Rows(self.features[rows], self.labels[rows], properties)

    def of_classes(self, classes: tuple[int, ...]) -> "Rows":
        return self.take(np.isin(self.labels, classes))

    def edited(self, edit: Edit) -> "Rows":
        return replace(self, features=edit(self.features))

    def about(self, question: str) -> "Rows":
        """With a property in the labels' place."""
        return replace(self, labels=self.truth(question))

    def truth(self, question: str) -> Integers:
        """A property by its name, and otherwise the labels."""
        return self.properties.get(question, self.labels)


@dataclass(frozen=True)
class Problem:
    train: Rows
    test: Rows
    weight: Floats  # (n_classes, width); see `one_row_per_class`
    bias: Floats  # (n_classes,)
    pair: Pair

    @property
    def n_classes(self) -> int:
        return len(self.weight)

    def logits(self, features: Floats) -> Floats:
        return features @ self.weight.T + self.bias
