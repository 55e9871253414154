"""The one checked record of a user's data, from which every audit and variation starts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Generic, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis._arrays import Floats, Integers, Mask, Readout
from analysis._errors import InputError
from analysis._inputs.categories import Categories, cross
from analysis._inputs.labels import remarks_on
from analysis._inputs.names import Remark, quote, remark
from analysis._inputs.rows import GroupedRows, take
from analysis._inputs.subjects import check_apart

Features = TypeVar("Features", pd.DataFrame, Floats)
"""A table's columns, each floats or text and named by a string; or a matrix of finite numbers."""


@dataclass(frozen=True, kw_only=True)
class Sample(GroupedRows, Generic[Features]):
    """Some rows with their features. A `table` has them as they were given, for a user's model."""

    features: Features
    table: pd.DataFrame

    @classmethod
    def of(cls, rows: GroupedRows, features: Features, table: pd.DataFrame) -> Self:
        codes = rows.labels, rows.levels, rows.subjects, rows.joined
        return cls(*codes, features=features, table=table)

    @property
    def codes(self) -> GroupedRows:
        """Without the features, so that choosing among the rows copies none."""
        return GroupedRows(self.labels, self.levels, self.subjects, self.joined)


@dataclass(frozen=True, kw_only=True)
class Dataset(Generic[Features]):
    """The rows that have a value in every role, in the user's order and with any test set last.

    To the concept audit the concept is the one nuisance, and the task is the label. With no task,
    or no nuisance, one column is both. Where the user gave the answers nothing is fitted, so every
    row is in both `train` and `test`.
    """

    label: Categories
    classes: NDArray[Any]  # what a model predicts: whole numbers and truth values keep their type
    nuisances: tuple[Categories, ...]
    kept: Mask  # which of the rows that were given are `rows`
    rows: GroupedRows
    training: Mask  # which of `rows` are in `train`
    scored: Mask  # and which in `test`
    train: Sample[Features]
    test: Sample[Features]
    columns: list[Any] = field(default_factory=list)  # the features' names as given, of any type
    subject: str | None = None  # the name of the column that gave the subjects
    predicted: Integers | None = None  # answers that are no class have numbers beyond the classes'
    predictions: str | None = None  # the name of their column
    scores: pd.Series | None = None  # floats, under the name of their column
    ignored: tuple[str, ...] = ()
    quantiles: int | None = None  # as asked for
    own_model: bool = False  # whether the user's model takes `table`, and reads it in its own way
    outside_test: bool = False  # whether the user gave the test set
    n_seen: int = 0  # the rows of that test set whose features a training row has too
    pair: tuple[int, int] | None = None  # two levels, if only those are to be erased
    readout: Readout | None = None  # the user's, with a row for each of the label's classes
    remarks: tuple[Remark, ...] = ()

    @cached_property
    def nuisance(self) -> Categories:
        """All the nuisances, crossed. Its codes are the `levels` of the rows."""
        return cross(self.nuisances)

    @property
    def has_words(self) -> bool:
        """Whether no class could be taken for a number."""
        return bool(pd.to_numeric(pd.Series(self.classes), errors="coerce").isna().all())

    @property
    def n_dropped(self) -> int:
        return int((~self.kept).sum())

    def noting(self, *remarks: Remark) -> Self:
        return replace(self, remarks=(*self.remarks, *remarks))

    def holding(self, features: Features, table: pd.DataFrame) -> Self:
        """With these for all of `rows`, before any split."""
        whole, every = Sample.of(self.rows, features, table), np.ones(len(self.rows), bool)
        return replace(self, training=every, scored=every, train=whole, test=whole)

    def undivided(self, features: Callable[[Sample[Any]], pd.DataFrame]) -> Self:
        """All the rows in the user's order, with what `features` makes of them and no `table`."""
        whole = features(self.train)
        if not self.training.all():
            places = np.concatenate([np.flatnonzero(self.training), np.flatnonzero(self.scored)])
            # Joining two sets of categories gives plain objects, which boosting libraries refuse.
            categories = dict.fromkeys(whole.select_dtypes("category"), "category")
            whole = take(
                pd.concat([whole, features(self.test)]).astype(categories), places.argsort()
            )
        return self.holding(whole, whole[[]])  # type: ignore[arg-type]

    def divided(self, scored: Mask) -> Self:
        train, test = self.train[~scored], self.test[scored]
        return replace(self, training=~scored, scored=scored, train=train, test=test)

    def tested_outside(self, n_seen: int) -> Self:
        """For a test set that the user gave, of whose rows so many repeat a training row."""
        data = replace(self, outside_test=True, n_seen=n_seen)
        seen = remark("seen rows", count=n_seen, of=len(self.test))
        return data.noting(seen) if n_seen else data

    def with_nuisances(self, nuisances: tuple[Categories, ...]) -> Self:
        """The same rows and split under other levels, such as finer ranges."""
        levels = cross(nuisances).codes
        return replace(
            self,
            nuisances=nuisances,
            rows=replace(self.rows, levels=levels),
            train=replace(self.train, levels=levels[self.training]),
            test=replace(self.test, levels=levels[self.scored]),
        )


Table = Dataset[pd.DataFrame]
Embedding = Dataset[Floats]


def record(
    label: Categories | None,
    nuisances: Sequence[Categories],
    subjects: Categories | None,
    n_training: int,
    unusable: Sequence[tuple[Remark, Mask]],
) -> Dataset[Any]:
    """What every way in starts from: no features yet, and no split.

    Rows with a gap are dropped and counted, and then those that are `unusable` for a reason.
    With no `label`, the nuisance is that too.
    """
    compared = [*filter(None, [label]), *nuisances]
    roles = [*compared, *filter(None, [subjects])]
    gaps = [(lacking(each.column), each.gaps) for each in roles]
    kept, dropped = np.ones(len(nuisances[0].codes), bool), list[Remark]()
    for reason, rows in *gaps, *unusable:
        if count := int((kept & rows).sum()):
            dropped.append(reason | {"count": count})
        kept &= ~rows
    empty = (x for x in dropped if "column" in x)
    causes = [f"Rows with no value in {quote(x['column'])}: {x['count']:,}." for x in empty]
    if not kept.any():
        raise InputError(" ".join(["No row is left to audit.", *causes]))
    if subjects:
        complete = ~np.any([rows for _, rows in gaps], axis=0)
        check_apart(subjects.keep(complete), np.flatnonzero(complete) >= n_training)

    roles = [each.keep(kept) for each in roles]
    for each in roles[: len(compared)]:
        if len(each.names) < 2:
            said = f"{quote(each.column)} has one value only, {quote(each.names[0])}."
            raise InputError(" ".join([said, "There is nothing to compare it with.", *causes]))
    levels = tuple(roles[bool(label) : len(compared)])
    owners = roles[-1].codes if subjects else np.arange(kept.sum())
    blank = pd.DataFrame(index=range(len(owners)))
    whole = Sample.of(GroupedRows(roles[0].codes, cross(levels).codes, owners), blank, blank)
    return Dataset(
        label=roles[0],
        classes=np.array(roles[0].names, object),
        nuisances=levels,
        kept=kept,
        rows=whole.codes,
        training=kept[kept],
        scored=kept[kept],
        train=whole,
        test=whole,
        subject=subjects.column if subjects else None,
        remarks=(*dropped, *(x for each in roles for x in remarks_on(each))),
    )


def lacking(column: str) -> Remark:
    return remark("dropped", reason="gap", column=column)
