"""The first steps of a remedied model, which let it take raw rows.

Users' pickles and their `refit.py` name these, so they keep their names and this place.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.preprocessing import OneHotEncoder

from analysis._arrays import Integers
from analysis._errors import InputError
from analysis._inputs import limits
from analysis._inputs.arguments import select
from analysis._inputs.dataset import Sample
from analysis._inputs.limits import MOST_CATEGORIES
from analysis._inputs.rows import FEWEST
from analysis._inputs.values import as_numbers, is_text, spell, typed_column, value_hashes

RARE = "(rare)"
NOTHING_TO_LEARN = (
    "No column has anything to learn from: each is constant, or text whose values are all rare. "
    "Check that this is the right table."
)


class TypedColumns(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Numbers and dates as floats and the rest as tidy text, whatever dtypes later rows come in.

    It leaves out the columns named in `without`, and those with nothing to learn from. The rest go
    in an order that follows from their values, so that neither renaming a column nor moving it
    changes a forest's random draws. A text that few subjects share may be someone's name, so it is
    not stored, and reads as `RARE`.
    """

    common_: Mapping[str, list[str]] = {}  # as in the models that version 2.0 saved

    def __init__(self, without: Sequence[str] = ()) -> None:
        self.without = without

    def fit(self, X: pd.DataFrame, y: object = None, subjects: ArrayLike | None = None) -> Self:
        self.given_ = list(map(str, X.columns))
        typed = {str(name): typed_column(X[name]) for name in X if str(name) not in self.without}
        useful = {name: column for name, column in typed.items() if can_teach(column, subjects)}
        if not useful:
            raise InputError(NOTHING_TO_LEARN)
        marks = np.random.default_rng(0).integers(2**63, size=len(X), dtype=np.uint64)
        names = sorted(useful, key=lambda name: (int(value_hashes(useful[name]) @ marks), name))
        self.numbers_ = [name for name in names if not is_text(useful[name])]
        self.texts_ = [name for name in names if is_text(useful[name])]
        self.common_ = {
            x: common_values(useful[x], subjects)[:MOST_CATEGORIES] for x in self.texts_
        }
        # Narrowing would merge values with a large offset, and widening would waste memory.
        self.dtype_ = np.float32 if all(useful[x].dtype == "f4" for x in self.numbers_) else float
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        rows = select(X, self.given_, [*self.numbers_, *self.texts_])
        numbers = np.empty((len(self.numbers_), len(rows)), self.dtype_)
        for values, name in zip(numbers, self.numbers_, strict=True):
            values[:] = as_numbers(rows[name])
        texts = {name: spell(rows[name]).fillna("").reset_index(drop=True) for name in self.texts_}
        texts |= {x: texts[x].where(texts[x].isin(kept), RARE) for x, kept in self.common_.items()}
        parts = pd.DataFrame(numbers.T, columns=self.numbers_, copy=False), pd.DataFrame(texts)
        return pd.concat(parts, axis=1)


class HeldColumns(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """The columns that it was fitted on, with those in `without` held at a usual value.

    A pipeline that names its columns cannot lose one, but it can learn nothing from a constant.
    """

    def __init__(self, without: Sequence[str] = ()) -> None:
        self.without = without

    def fit(self, X: pd.DataFrame, y: object = None, subjects: ArrayLike | None = None) -> Self:
        self.columns_ = X.columns
        self.held_ = {x: _usual(X[x], subjects).array for x in X if str(x) in self.without}
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        free = [name for name in self.columns_ if name not in self.held_]
        rows = select(X, list(map(str, self.columns_)), list(map(str, free)))
        held = {name: value.repeat(len(rows)) for name, value in self.held_.items()}
        parts = rows.set_axis(free, axis=1), pd.DataFrame(held, index=rows.index)
        return pd.concat(parts, axis=1)[list(self.columns_)].set_axis(self.columns_, axis=1)


def one_hot() -> ColumnTransformer:
    """Numbers as they are, then an indicator for each category."""
    indicators = OneHotEncoder(handle_unknown="ignore", sparse_output=False, dtype=np.float32)
    return ColumnTransformer(
        [
            ("numbers", "passthrough", make_column_selector(dtype_include="number")),
            ("texts", indicators, make_column_selector(dtype_exclude="number")),
        ]
    )


def encode(train: Sample[pd.DataFrame]) -> pd.DataFrame:
    """The matrix that the audit's own forest sees. Each feature has the name of its column."""
    if not any(can_teach(column, train.blocks) for _, column in train.features.items()):
        return train.features[[]]
    typed = TypedColumns().fit(train.features, subjects=train.blocks)
    rows = typed.transform(train.features)
    n_features = len(typed.numbers_) + int(rows[typed.texts_].nunique().sum())
    limits.check_shape("With a column for each category, the table", len(train), n_features)
    encoder = one_hot().set_output(transform="default").fit(rows)
    matrix = encoder.transform(rows)
    return pd.DataFrame(matrix, columns=feature_sources(typed, encoder), copy=False)


def feature_sources(typed: TypedColumns, encoder: Any) -> list[str]:
    """The column behind each feature that these fitted steps make."""
    sources = list(typed.numbers_)
    for index, column in enumerate(typed.texts_):
        sources += [column] * len(encoder.named_transformers_["texts"].categories_[index])
    return sources


def commonest_rows(column: pd.Series) -> Integers:
    """The position of one row for each value, the commonest first and a gap last."""
    codes, first, counts = np.unique(pd.factorize(column)[0], return_index=True, return_counts=True)
    return first[np.argsort(-counts * (codes >= 0), kind="stable")]


def common_values(column: pd.Series, subjects: ArrayLike | None = None) -> list[Any]:
    """Those that `FEWEST` subjects share, the commonest first."""
    owners = pd.Series(np.arange(len(column)) if subjects is None else np.asarray(subjects))
    counts = owners.groupby(column.to_numpy()).nunique().sort_values(ascending=False, kind="stable")
    return list(counts.index[counts >= FEWEST])


def can_teach(typed: pd.Series, subjects: ArrayLike | None = None) -> bool:
    varies = typed.nunique(dropna=False) > 1
    return varies and (not is_text(typed) or bool(common_values(typed, subjects)))


def _usual(column: pd.Series, subjects: ArrayLike | None) -> pd.Series:
    """One row with the commonest value. A rare number is someone's own, so the mean stands in."""
    usual = column.iloc[commonest_rows(column)[:1]]
    if isinstance(column.dtype, pd.CategoricalDtype):
        return usual.cat.remove_unused_categories()
    if column.dtype.kind in "iufMm" and not common_values(column, subjects):
        mean = pd.Series([column.mean()])
        return (mean.round() if column.dtype.kind in "iu" else mean).astype(column.dtype)
    return usual
