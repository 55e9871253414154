"""Labels of any type, and rows of any values, as numbers from 0."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from analysis._arrays import Integers
from analysis._errors import InputError


def number_categories(
    values: ArrayLike, name: str, n_rows: int | None = None, sort: bool = False
) -> tuple[Integers, NDArray[Any]]:
    """Each row's place among the categories, and those. Error messages call the values `name`."""
    # As objects, a NaN in a list of strings stays a gap and does not become the text "nan".
    array = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise InputError(
            f"{name} must hold one category per row, but has shape {array.shape}. "
            "To use several attributes, join them into one label per row."
        )
    if n_rows is not None and len(array) != n_rows:
        raise InputError(
            f"{name} has the wrong length: {len(array):,} values for {n_rows:,} rows. "
            "Pass one value per row."
        )
    codes, categories = pd.factorize(array, sort=sort)
    if (codes < 0).any():
        raise InputError(
            f"{name} has missing values in {(codes < 0).sum():,} of {len(codes):,} rows, first in "
            f"row {codes.argmin()}. Drop those rows, or give them a category of their own."
        )
    return codes.astype(np.int64), categories


def renumber(values: Integers) -> Integers:
    """Number the values that occur from 0, in order."""
    return pd.factorize(values, sort=True)[0]


def number_rows(rows: NDArray[Any]) -> Integers:
    """A number for each row, which two rows share only if they agree in every bit."""
    return pd.factorize(np.array([row.tobytes() for row in rows], dtype=object))[0]
