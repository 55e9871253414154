"""Values in any container (lists, NumPy, torch, pandas, Polars, Arrow) as pandas columns."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from analysis._arrays import as_floats, is_tensor
from analysis._errors import InputError
from analysis._inputs import limits
from analysis._inputs.names import listing, match_name, quote
from analysis._inputs.values import LARGEST_EXACT


def unwrapped(values: Any) -> Any:
    """A tensor as an array, and what Polars or Arrow hold as pandas holds it. The rest as it is."""
    if is_tensor(values):
        values = values.detach().cpu()
        narrow = values.is_floating_point() and values.element_size() < 4
        return (values.float() if narrow else values).numpy()
    name = getattr(values, "name", None)
    values = values.to_arrow() if hasattr(type(values), "to_arrow") else values
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return from_arrow(pa.table({"values": values}))["values"].rename(name or None)
    return from_arrow(values) if isinstance(values, pa.Table | pa.RecordBatch) else values


def from_arrow(table: pa.Table) -> pd.DataFrame:
    for place, field in enumerate(table.schema):
        if pa.types.is_dictionary(field.type):  # pyarrow 18 refuses the unsigned codes of Polars
            signed = pa.dictionary(pa.int32(), field.type.value_type, field.type.ordered)
            table = table.set_column(place, field.name, table[place].cast(signed))
    frame: pd.DataFrame = table.to_pandas(date_as_object=False)
    # For the sake of one gap pandas makes whole numbers floats, which merges long identifiers.
    for name, column in zip(table.schema.names, table.columns, strict=True):
        floated = pa.types.is_integer(column.type) and column.null_count and name in frame
        if floated and (frame[name].abs() >= LARGEST_EXACT).any():
            frame[name] = pd.array(column.to_pylist())
    return frame


def as_column(values: Any, argument: str, n_rows: int | None = None) -> pd.Series:
    """One value for each row, under its own name or else its argument's, and without its index."""
    values = unwrapped(values)
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if not isinstance(values, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        listed = isinstance(values, list | tuple)
        if listed and values and hasattr(values[0], "detach"):
            values = [unwrapped(each)[()] for each in values]
        array = np.asarray(values, object if listed else None)
        if array.dtype.names:  # records, whose fields are columns
            array = np.array(array.tolist(), object)
        if array.ndim == 0 or array.shape[1:] not in ((), (1,)):
            raise InputError(
                f"{quote(argument)} must have one value for each row, but its shape is "
                f"{array.shape}. {_remedy_for_columns(array)}"
            )
        native = array.astype(array.dtype.newbyteorder("="), copy=False)  # pandas takes no other
        values = pd.Series(native.ravel()).infer_objects()
    if n_rows not in (None, len(values)):
        raise InputError(
            f"{quote(argument)} has {len(values):,} values, but there are {n_rows:,} rows. Give "
            "one value for each row."
        )
    own = getattr(values, "name", None)
    return pd.Series(values).reset_index(drop=True).rename(argument if own is None else str(own))


def _remedy_for_columns(array: NDArray[Any]) -> str:
    if array.ndim != 2 or len(array) == 1:
        return "Give a flat list, or one column."
    numbers = pd.DataFrame(array[:1000]).infer_objects().select_dtypes(["number", "bool"])
    if numbers.shape[1] == array.shape[1] and (
        (numbers.sum(axis=1) == 1).all() or (numbers % 1 > 0).any(axis=None)
    ):
        return (
            "Of probabilities or one-hot rows, give argmax(axis=1) as classes, or one column as "
            "scores."
        )
    return (
        "Give one of the columns, or join them into one, as "
        "first.astype(str) + ' ' + second.astype(str) does in pandas."
    )


def as_table(table: object, asked: Collection[str], source: str) -> pd.DataFrame:
    """Without its index, of which a level becomes a column if it is `asked` for by name."""
    frame = unwrapped(table)
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            f"Pass {source} as a pandas DataFrame, or a Polars or Arrow table, not as "
            f"{type(table).__name__!r}. Read a file, collect a query or convert other data first."
        )
    limits.check_shape(source.capitalize(), *frame.shape)
    check_distinct(map(str, frame.columns), source)
    levels = [name for name in frame.index.names if name in asked and name not in frame.columns]
    return frame.reset_index(levels).reset_index(drop=True)


def as_matrix(values: Any, name: str, width: int | None = None) -> NDArray[Any]:
    """Real numbers in rows and columns. An array keeps its type, and any gaps."""
    if isinstance(values, pd.DataFrame):
        if text := list(values.select_dtypes(exclude=["number", "bool"])):
            raise InputError(f"{name} must be numbers. Leave out {listing(list(map(str, text)))}.")
        values = values.to_numpy(dtype=float, na_value=np.nan)
    if hasattr(values, "toarray"):
        raise InputError(f"{name} is sparse, and erasure makes it dense. Pass {name}.toarray().")
    is_real = isinstance(values, np.ndarray) and values.dtype.kind in "biuf"
    matrix: NDArray[Any] = values if is_real else as_floats(values, name)
    if matrix.ndim != 2 or matrix.size == 0 or width not in {None, matrix.shape[1]}:
        raise InputError(
            f"{name} has shape {matrix.shape}, but needs (rows, {width or 'width'}). "
            "Pool or flatten each sample into one row, always from the same layer."
        )
    limits.check_shape(name, *matrix.shape)
    return matrix


def select(
    X: Any, given: Sequence[str], needed: Sequence[str], source: str = "The table"
) -> pd.DataFrame:
    """Columns by name, whatever its case and spaces. An array must have all that were `given`."""
    X = unwrapped(X)
    rows = pd.DataFrame(X, columns=list(given) if isinstance(X, np.ndarray) else None)
    places = {str(name): place for place, name in enumerate(rows.columns)}
    found = [places[match_name(name, places, kind="column", source=source)] for name in needed]
    return rows.iloc[:, found].set_axis(list(needed), axis=1)


def as_names(names: Any) -> list[str]:
    """One column's name, or several."""
    return list(map(str, names)) if pd.api.types.is_list_like(names) else [str(names)]


def check_distinct(columns: Iterable[str], source: str) -> None:
    for name, count in Counter(columns).items():
        if count > 1:
            raise InputError(f"In {source}, {count} columns are named {quote(name)}. Rename them.")


def misaligned(*given: object) -> bool:
    """Whether pandas would match these rows by their index otherwise than by position."""
    indexes = [each.index for each in given if isinstance(each, pd.Series | pd.DataFrame)]
    return any(not a.equals(b) and a.isin(b).all() for a, b in pairwise(indexes))
