"""The one shape of every eraser: fit it, call it, save it."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable
from inspect import signature
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any, ClassVar, Self, TypeVar, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags, check_array, get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from analysis._arrays import Floats, Integers, as_floats, is_tensor
from analysis._categories import number_categories, renumber
from analysis._errors import InputError
from analysis.erasers._privacy import FittingRows, in_rare_levels, outliers
from analysis.erasers._tensors import edit_array, edit_tensor

FILE_FORMAT = 2  # raised for a new kind, or for arrays that an earlier reader would ignore

Features = TypeVar("Features")
File = str | os.PathLike[str] | IO[bytes]

MOST_LABELS = 2_000


class Eraser(OneToOneFeatureMixin, TransformerMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """What every eraser has in common. It is a scikit-learn transformer that keeps the width.

    Call a fitted eraser on an array, a DataFrame or a torch tensor whose last axis holds the
    features. It needs no label. The result has the same kind, shape and float type, and a tensor
    keeps its device and gradients, and its precision under ``torch.autocast``.

    Attributes
    ----------
    n_features_in_ : int
    columns : tuple or None
        Of the frame that it was fitted on. A frame of any kind with other columns is refused.

    Examples
    --------
    >>> import numpy as np
    >>> from analysis.erasers import LeaceEraser
    >>> eraser = LeaceEraser().fit([[0, 1], [0, 3], [4, 1], [4, 3]], ["a", "a", "b", "b"])
    >>> isinstance(eraser, Eraser), eraser(np.zeros((5, 7, 2))).shape
    (True, (5, 7, 2))
    """

    _kind: ClassVar[str]  # its name in a saved file
    _arrays: ClassVar[tuple[str, ...]]  # what `_fit` sets, each with a trailing underscore
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {}  # as scikit-learn writes them
    _columns: tuple[Any, ...] | None = None

    @abstractmethod
    def _fit(self, *rows: Any, **named: Any) -> None:
        """Set the arrays from `features`, `concept`, `task` and, if it takes them, `subjects`.

        Labels count from 0, and are all 0 where none were given.
        """

    @abstractmethod
    def _edit(self, rows: Any, fitted: SimpleNamespace) -> Any:
        """Edit (n_rows, width) rows. They and the fitted arrays are all NumPy's or all torch's.

        All are float64. ``fitted.as_output`` rounds to the type that the caller will get.
        """

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        task: ArrayLike | None = None,
        *,
        concept: ArrayLike | None = None,
        group: ArrayLike | None = None,
    ) -> Self:
        """Learn the edit from labelled rows.

        It warns and leaves out rows that could be read from the fitted eraser: a few that lie far
        from all others, and those of a level that is rare and has very few rows or subjects.

        Parameters
        ----------
        X : array, DataFrame or tensor of shape (n_rows, width)
        y : array-like of shape (n_rows,)
            The concept to erase, with two or more levels of any type. Rows are matched by position.
        task : array-like of shape (n_rows,), optional
            The classes to keep. LEACE and merging make no use of them.
        concept : array-like of shape (n_rows,), optional
            For a pipeline, which gives every step the task as `y`. With this, `y` is the task.
        group : array-like of shape (n_rows,), optional
            Each row's subject, so that the eraser holds no mean that is mostly one subject's.

        Returns
        -------
        self
        """
        if concept is not None:
            y, task = concept, y if task is None else task
        rows = self._fitting_rows(X, y, task, group)
        self._fit(*rows[: len(signature(self._fit).parameters)])
        return self

    def __call__(self, features: Features) -> Features:
        self._check_columns(features)
        if isinstance(features, pd.DataFrame):
            values = features.to_numpy()
            erased = self(values.astype(float) if values.dtype == object else values)
            return cast(Features, pd.DataFrame(erased, features.index, features.columns))

        arrays = self._for_edit()
        given: Any = features if is_tensor(features) else np.asarray(features)
        self._check_width(given.shape)
        run = edit_tensor if is_tensor(given) else edit_array
        erased = run(self._edit, given.reshape(-1, self.n_features_in_), arrays)
        return cast(Features, erased.reshape(given.shape))

    def transform(self, X: Any) -> Any:
        """Erase the concept, as a call does, after scikit-learn's checks of an array.

        Parameters
        ----------
        X : array, DataFrame or tensor of shape (..., width)
            Unlike a call, this refuses a lone row of shape (width,) and missing values in an array.

        Returns
        -------
        The edited features, of the same kind, shape and float type.
        """
        check_is_fitted(self)
        if is_tensor(X):
            return self(X)
        self._check_columns(X)
        checked = check_array(X, allow_nd=True, estimator=self)
        return self(X if isinstance(X, pd.DataFrame) else checked)

    def save(self, file: File) -> None:
        """Write the eraser as plain arrays, which `load_eraser` opens without unpickling.

        Parameters
        ----------
        file : path or binary file
            Written in NumPy's ``.npz`` format, under exactly this name.
        """
        settings = {
            name: value
            for name, value in self.get_params().items()
            if isinstance(value, int | float | np.number)
        }
        arrays: dict[str, Any] = settings | self._fitted()
        # A subclass may edit in its own way, so it must not be opened as its parent.
        kind = vars(type(self)).get("_kind", type(self).__name__)
        arrays |= {"format": FILE_FORMAT, "eraser": kind, "width": self.n_features_in_}
        if self.columns is not None:
            arrays["columns"] = plain(self.columns)
        if isinstance(file, str | os.PathLike):
            with Path(file).open("wb") as opened:  # given a name, NumPy would add ".npz" to it
                np.savez_compressed(opened, **arrays)
        else:
            np.savez_compressed(file, **arrays)

    @property
    def columns(self) -> tuple[Any, ...] | None:
        return self._columns

    @columns.setter
    def columns(self, names: Iterable[Any] | None) -> None:
        self._columns = None if names is None else tuple(names)
        self.__dict__.pop("feature_names_in_", None)
        if self._columns is not None:
            self.feature_names_in_ = _as_text(self._columns)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        # Version 3.0 kept the names of a pandas frame in one place, and of any other in the other.
        self.columns = state.get("_columns") or state.get("feature_names_in_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _fitting_rows(self, X: Any, y: Any, task: Any, group: Any) -> FittingRows:
        """Check the input, and leave out what no eraser could be fitted on without holding it."""
        self._validate_params()
        checked = validate_data(self, as_floats(X, "X") if is_tensor(X) else X, dtype=np.float64)
        features, self.columns = as_floats(checked, "X"), _column_names(X)
        levels = classes = np.zeros(len(features), dtype=np.int64)
        self.classes_ = np.zeros(1, dtype=np.int64)
        if needs_concept := get_tags(self).target_tags.required:
            if y is None:
                raise InputError("An eraser requires y to be passed, but the target y is None.")
            levels = encode(y, "concept", len(features))[0]
        if task is not None:
            classes, self.classes_ = encode(task, "task", len(features))

        rows = FittingRows(features, levels, classes, number_subjects(group, len(features)))
        rows = rows.without(outliers(rows), "they lie far from all others, so check their units")
        rows = rows.without(in_rare_levels(rows), "their level has too few rows or subjects")
        if needs_concept and np.ptp(rows.concept) == 0:
            but = " with five rows from three or more subjects" if levels.any() else ""
            raise InputError(f"The concept has only 1 class{but}, so there is nothing to erase.")
        return rows._replace(concept=renumber(rows.concept))

    def _fitted(self) -> dict[str, NDArray[Any]]:
        check_is_fitted(self, [f"{name}_" for name in self._arrays])
        return {name: np.asarray(getattr(self, f"{name}_")) for name in self._arrays}

    def _for_edit(self) -> dict[str, NDArray[Any]]:
        """The fitted arrays, and any that `_edit` needs and that follow from them."""
        return self._fitted()

    def _checked_rows(self, X: ArrayLike) -> Floats:
        """A matrix of finite values with the fitted columns, for methods that measure."""
        check_is_fitted(self)
        self._check_columns(X)
        rows: Floats = check_array(as_floats(X, "X"))
        self._check_width(rows.shape)
        return rows

    def _check_columns(self, X: object) -> None:
        if self.columns is None or (names := _column_names(X)) is None:
            return
        try:
            header = pd.DataFrame(columns=_as_text(names))
            validate_data(self, header, reset=False, skip_check_array=True)
        except ValueError as error:
            raise InputError(
                "The eraser was fitted on other columns, or on these in another order. "
                f"Select those of eraser.columns. {error}"
            ) from error

    def _check_width(self, shape: tuple[int, ...]) -> None:
        if shape[-1:] != (self.n_features_in_,):
            raise InputError(
                f"X has {shape[-1] if shape else 0} features, but {type(self).__name__} is "
                f"expecting {self.n_features_in_} features as input. Pass features from the layer "
                "that it was fitted on, along the last axis."
            )


def encode(labels: Any, name: str, n_rows: int) -> tuple[Integers, NDArray[Any]]:
    """Each row's place among the distinct labels, and those labels in sorted order."""
    values = labels.tolist() if is_tensor(labels) else labels
    codes, categories = number_categories(values, name, n_rows, sort=True)
    distinct = plain(categories)
    fractional = distinct.dtype.kind == "f" and (distinct % 1).any()
    if len(distinct) > MOST_LABELS or (fractional and len(distinct) > n_rows / 2):
        raise InputError(
            f"The {name} has {len(distinct):,} different values in {n_rows:,} rows. "
            "If it is a quantity, cut it into a few ranges first."
        )
    return codes, distinct


def number_subjects(group: Any, n_rows: int) -> Integers:
    if group is None:
        return np.arange(n_rows)
    return number_categories(group.tolist() if is_tensor(group) else group, "group", n_rows)[0]


def _column_names(X: Any) -> list[Any] | None:
    """Those of a frame. In Arrow's, `columns` holds the values."""
    names = X.column_names if hasattr(type(X), "column_names") else getattr(X, "columns", None)
    return None if names is None else list(names)


def _as_text(names: Iterable[Any]) -> NDArray[Any]:
    """scikit-learn checks only names that are text."""
    return plain(names).astype(str).astype(object)


def plain(names: Iterable[Any]) -> NDArray[Any]:
    """An array that NumPy saves without pickling: of numbers if all are numbers, or else text."""
    listed = list(names)
    if all(isinstance(name, int | float | np.number | np.bool_) for name in listed):
        return np.array(listed)
    return np.array([str(name) for name in listed])
