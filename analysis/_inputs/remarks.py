"""What a user should hear about their table before trusting a result. No rare value is named."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from analysis._inputs.categories import in_reading_order, twins
from analysis._inputs.dataset import Table
from analysis._inputs.limits import MOST_CATEGORIES
from analysis._inputs.names import Remark, remark
from analysis._inputs.rows import FEWEST
from analysis._inputs.subjects import NAMED_LIKE_AN_ID, come_in_clumps, subject_columns


def remarks_on_features(data: Table, inputs: Sequence[str], used: set[str]) -> Iterator[Remark]:
    """On a model's `inputs`, of which those `used` had something to teach."""
    features = data.train.features.filter(in_reading_order(inputs))
    texts = features.filter(in_reading_order(used)).select_dtypes(exclude="number")
    if not data.subject and (subject := _unnamed_subject(data)):
        yield remark("unnamed subject", column=subject)
    elif not data.subject and come_in_clumps(data.train.features):
        yield remark("near twins")
    for name, column in texts.items():
        if pair := twins(column.unique()):
            common = column.value_counts()[list(pair)].min() >= FEWEST
            yield remark("spelt twice", column=name, names=pair if common else None)
    listed = {"row ids": [name for name, column in features.items() if _is_row_id(column)]}
    if not data.own_model:
        listed |= {
            "left out": [name for name in features if name not in used],
            "categories": list(texts),
            "many categories": [name for name in texts if texts[name].nunique() > MOST_CATEGORIES],
            "empty cells": [name for name in features if features[name].hasnans],
        }
    yield from (remark(kind, columns=columns) for kind, columns in listed.items() if columns)
    for name in texts if data.outside_test and not data.own_model else ():
        if count := int((~data.test.features[name].isin(texts[name])).sum()):
            yield remark("new categories", column=name, count=count, in_test=True)


def _is_row_id(column: pd.Series) -> bool:
    """Never repeated, and text, or whole numbers that count up or are named like an id."""
    if pd.api.types.is_numeric_dtype(column):
        if not (column % 1 == 0).all():
            return False
        counts_up = column.is_monotonic_increasing or column.max() - column.min() < 2 * len(column)
        if not (counts_up or NAMED_LIKE_AN_ID.search(str(column.name))):
            return False
    return column.is_unique


def _unnamed_subject(data: Table) -> str | None:
    given = data.train.table.rename(columns=str)
    ignored = given[[name for name in given if name in data.ignored]].map(str)
    for name in subject_columns(ignored.join(data.train.features), data.train):
        # Age fixes the level of "under 25", and is no subject for that.
        numeric = pd.api.types.is_numeric_dtype(given[name]) and not NAMED_LIKE_AN_ID.search(name)
        levels = data.train.levels[given[name].dropna().sort_values().index] if numeric else None
        if levels is None or np.count_nonzero(np.diff(levels)) >= len(data.nuisance.names):
            return name
    return None
