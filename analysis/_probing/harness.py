"""The harness: edit some features, ask fresh probes what is left, and tabulate their scores."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Self

import numpy as np
import pandas as pd

from analysis._arrays import Floats, Integers, Mask
from analysis._categories import number_rows
from analysis._inputs.rows import assign_folds
from analysis._probing.probes import Learner
from analysis._probing.problem import Edit, Rows
from analysis._scores import balanced_accuracy
from analysis.spectral._covariance import Whitener, column_scales, within

COLUMNS = ["edit", "question", "probe", "accuracy"]
WRONG = -1
FOLDS = 3

Answers = dict[tuple[str, str], Integers]  # a label for each test row, by question and probe


@dataclass(frozen=True)
class KnownEdit:
    """An edit whose form the probes are told, as an attacker would be."""

    change: Edit
    catches: Callable[[Floats], Mask] | None = None  # the other rows escape the change
    is_coded: bool = False  # whether `change` has only a few outputs


NO_EDIT = KnownEdit(lambda features: features)


@dataclass(frozen=True)
class Questions:
    """What probes are asked about one set of rows. They learn on `train` and answer on `test`."""

    names: tuple[str, ...]  # each is one of the rows' properties, or else asks for their labels
    train: Rows
    test: Rows
    scales: Floats | None  # `column_scales` from before any edit, or else those of the edited rows
    probes: Mapping[str, Learner]
    # Edited rows that vary along no more axes are probed on those, which is stronger and quicker.
    few_axes: int = 0
    must_escape: bool = False  # whether a row that a gate catches counts as wrongly answered

    def after(self, change: Edit) -> Self:
        """The same questions of the edited rows, for asking several times."""
        found = replace(
            self, train=self.train.edited(change), test=self.test.edited(change), few_axes=0
        )
        if self.few_axes:
            whitener = Whitener.fit(found.train.features, found._scales)
            if 0 < (n_axes := whitener.matrix.shape[1]) <= self.few_axes:
                scales = None if self.scales is None else np.ones(n_axes)
                return replace(found.after(whitener), scales=scales)
        return found

    def answer(self, edit: Edit | KnownEdit = NO_EDIT) -> Answers:
        if edit is NO_EDIT:
            return self._unedited
        known = edit if isinstance(edit, KnownEdit) else KnownEdit(edit)
        if known.catches is None:
            return self._answer(known, self.train, self.test)

        # Anyone can tell a caught row from one that escaped, so each sort gets its own probe.
        taught, asked = known.catches(self.train.features), known.catches(self.test.features)
        if self.must_escape:
            return {key: np.where(asked, WRONG, each) for key, each in self._unedited.items()}
        answers = {key: each.copy() for key, each in self._unedited.items()}
        if taught.any() and asked.any():
            inside = self._answer(known, self.train.take(taught), self.test.take(asked))
            for key, each in answers.items():
                each[asked] = inside[key]
        return answers

    def answer_in_folds(self, edit: KnownEdit = NO_EDIT) -> Answers:
        """The same, from probes that learn on the other folds of `test`, and never on `train`."""
        rows, folds = self.test, assign_folds(self.test.labels, self.test.subjects, FOLDS)
        guess = np.full(len(rows), rows.labels.min())  # if one subject has all the rows
        answers = {key: guess.copy() for key in self._keys}
        for asked in folds == np.unique(folds)[:, None] if folds.any() else ():
            others = replace(self, train=rows.take(~asked), test=rows.take(asked))
            for key, each in others.answer(edit).items():
                answers[key][asked] = each
        return answers

    @cached_property
    def _unedited(self) -> Answers:
        return self._answer(NO_EDIT, self.train, self.test)

    def _answer(self, edit: KnownEdit, train: Rows, test: Rows) -> Answers:
        if edit.is_coded:
            outputs = number_rows(np.vstack([edit.change(each.features) for each in (train, test)]))
            best = {
                x: self._look_up(x, train, *np.split(outputs, [len(train)])) for x in self.names
            }
            return {(name, probe): best[name] for name, probe in self._keys}
        new = replace(self, train=train, test=test).after(edit.change)
        return {
            (name, probe): fit(new.train.about(name), new._scales).predict(new.test.features)
            for name, (probe, fit) in product(self.names, self.probes.items())
        }

    @cached_property
    def _scales(self) -> Floats:
        return column_scales(self.train.features) if self.scales is None else self.scales

    @property
    def _keys(self) -> list[tuple[str, str]]:
        """A coded edit needs no probe, since its outputs are counted."""
        return list(product(self.names, self.probes or ["count"]))

    def _look_up(self, name: str, train: Rows, seen: Integers, new: Integers) -> Integers:
        """All that any probe can learn of a few outputs: the answer most likely to give each."""
        answers, sizes = np.unique(self.train.truth(name), return_counts=True)
        counts = np.zeros((max(seen.max(), new.max()) + 1, len(sizes)))
        np.add.at(counts, (seen, np.searchsorted(answers, train.truth(name))), 1)
        return np.asarray(answers[(counts / sizes).argmax(axis=1)[new]])


def score_edits(edits: Mapping[str, Edit | KnownEdit], *asked: Questions) -> pd.DataFrame:
    """A row for each edit, question and probe, with its balanced accuracy from 0 to 100."""
    rows = [
        (name, question, probe, balanced_accuracy(questions.test.truth(question), answers))
        for name, edit in edits.items()
        for questions in asked
        for (question, probe), answers in questions.answer(edit).items()
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def best_score(table: pd.DataFrame, edit: str, question: str, probe: str = "") -> float:
    """Of all the probes, or else of the one that is named. It is NaN if none was asked."""
    rows = (table.edit == edit) & (table.question == question)
    return float(table.accuracy[rows & (table.probe == probe) if probe else rows].max())


def variance_kept(features: Floats, edited: Floats, cells: Integers) -> float:
    """The share of the variation among the rows of a cell that an edit leaves in place."""
    moved, total = (np.sum(within(each, cells) ** 2) for each in (edited - features, features))
    return 100 * max(0.0, 1 - float(moved / total)) if total else 0.0
