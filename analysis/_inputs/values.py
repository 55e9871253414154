"""A column of any dtype as one of three things: text, numbers or dates."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pandas.api.types import infer_dtype

from analysis._arrays import Integers
from analysis._errors import InputError
from analysis._inputs.names import option, quote

# Arrow's strings, with NaN for a gap. pandas 2.2 has them under another name.
_PANDAS_2_2 = pd.__version__.startswith("2.2.")
TEXT: Any = "string[pyarrow_numpy]" if _PANDAS_2_2 else pd.StringDtype("pyarrow", np.nan)

# These mean "no value" only among numbers. Among categories, NA may well be North America.
NO_VALUE = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "?", "-", "."})

# What `astype(str)` makes of a gap. "None" is not among them, since it is a common class.
GAPS_AS_TEXT = ["nan", "NaN", "<NA>", "NaT"]

MOST_CODES = 20
"""A column with more distinct numbers than this may be a measurement."""

LARGEST = float(np.finfo(np.float32).max)
"""Trees compute in float32."""

LARGEST_EXACT = 2**53
"""Past this, a float cannot tell one whole number from the next."""

_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal"}
_TIMES = {"datetime64", "datetime", "date", "timedelta64", "timedelta"}
_DIGITS = 12

_GAPS = pa.array(sorted(NO_VALUE))
TRUTHS = {"True": "1", "TRUE": "1", "true": "1", "False": "0", "FALSE": "0", "false": "0"}

_NUMBER = r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[iI]nf(?:inity)?)"
_TIME = r"(?:,?[T ]\d\d?:\d\d.*)?"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_ISO_DATE = rf"\d{{4}}[-/]\d\d?[-/]\d\d?{_TIME}"
_NAMED_DATE = rf"(?:[A-Za-z]+,? )?(?:{_MONTH} {_DAY}|{_DAY}[- ]{_MONTH}),?[- ]\d{{4}}{_TIME}"
_OTHER_DATE = rf"\d{{1,4}}[-/. ](?:\d\d?|[A-Za-z]{{3,9}})[-/. ]\d{{2,4}}{_TIME}"
DATE = f"{_ISO_DATE}|{_NAMED_DATE}|{_OTHER_DATE}"


def is_text(column: pd.Series) -> bool:
    """Of a column from `spell` or `typed_column`."""
    return isinstance(column.dtype, pd.StringDtype)


def is_truth(column: pd.Series) -> bool:
    """Whether it holds truth values, perhaps beside gaps."""
    return infer_dtype(column) == "boolean"


def spell(column: pd.Series) -> pd.Series[str]:
    """Each value as text, NaN for a gap. A number reads the same whatever holds it.

    The differences that nobody sees are removed: outer spaces and Unicode form.
    """
    if not is_text(column):
        codes, values = distinct(column)
        each = values.to_numpy() if values.dtype.kind == "f" else values  # keeps float32 short
        spelt = spell(pd.Series([*map(_spelt, each), None], dtype=TEXT))
        return spelt.iloc[codes].set_axis(column.index)
    text = pc.utf8_trim_whitespace(pa.array(column.astype(TEXT)))
    text = pc.if_else(pc.equal(text, ""), None, text)
    tidy = pd.Series(text, column.index, dtype=TEXT)
    if pc.all(pc.string_is_ascii(text)).as_py():
        return tidy
    return tidy.str.replace("\xa0", " ").str.normalize("NFC").astype(TEXT)


def decoded(value: bytes) -> str:
    """Bytes as the text that they hold, or else in hexadecimal, which keeps identifiers apart."""
    text = value.decode(errors="backslashreplace")
    return text if text.isprintable() else f"0x{value.hex()}"


def distinct(column: pd.Series) -> tuple[Integers, pd.Series]:
    """Each row's place among the distinct values, or -1 for a gap, and those values."""
    try:
        codes, values = pd.factorize(column.astype("f4") if column.dtype == "f2" else column)
    except (TypeError, NotImplementedError):
        raise InputError(
            f"{quote(str(column.name))} holds lists or records. Give each row one value, or leave "
            f"the column out with {option('ignore', str(column.name))}."
        ) from None
    return codes, pd.Series(values)


def quantity(column: pd.Series) -> pd.Series | None:
    """The column as NumPy's numbers or dates, if its type says that it holds them."""
    content = infer_dtype(column)
    if content in _NUMBERS and column.dtype.kind == "O":
        return column.where(column.notna()).astype(float)
    if content == "period":
        column = column.dt.to_timestamp()
    elif content in _TIMES and content.startswith("timedelta"):
        return pd.Series(pd.to_timedelta(column).dt.total_seconds())
    if content in _TIMES or column.dtype.kind == "M":
        return pd.to_datetime(column, utc=True).dt.tz_localize(None)
    if column.dtype.kind not in "iuf":
        return None
    if isinstance(column.dtype, np.dtype):
        return column.astype("f4") if column.dtype == "f2" else column
    exact = column.dtype.kind != "f" and not column.hasnans
    return pd.Series(column.to_numpy(), column.index) if exact else column.astype(float)


def typed_column(column: pd.Series) -> pd.Series:
    """Floats, with dates as days since 1970, or else text with "" for a gap."""
    values = column.astype("boolean").astype("f4") if is_truth(column) else quantity(column)
    if values is None:
        return spell(column).fillna("")
    if values.dtype.kind == "M":
        day = pd.Timedelta(days=1).as_unit("s")  # in pandas 2's nanoseconds, far dates overflow
        return (pd.to_datetime(values) - pd.Timestamp(0, unit="s")) / day
    return values if values.dtype == "f4" else values.astype(float)


def parse(cells: pd.Series[str], decimal: str) -> tuple[pd.Series, pd.Series[str]]:
    """The cells as numbers or dates, and those cells that are neither, nor a gap."""
    text = pa.array(cells)
    if decimal == ".":
        with suppress(pa.ArrowInvalid):
            pc.cast(text[:10], pa.float64())  # Arrow is slow to fail on a long column of words
            return pd.Series(_numbers(text), cells.index), cells.iloc[:0]
    text = pc.replace_substring(pc.utf8_trim_whitespace(text), "−", "-")
    gaps = pc.is_in(pc.utf8_lower(text), _GAPS)
    if decimal == ",":  # a point must then be unreadable, since it may separate thousands
        text = pc.replace_substring(pc.replace_substring(text, ".", "?"), ",", ".")
    numeric = pc.match_substring_regex(text, f"^{_NUMBER}$")
    numbers = pd.Series(_numbers(pc.if_else(numeric, text, None)), cells.index)
    unread = ~pc.or_(numeric, gaps).to_numpy(zero_copy_only=False)
    if not unread.any():
        return numbers, cells.iloc[:0]
    rest = cells[unread].str.strip()
    if numbers.notna().any() or not re.fullmatch(DATE, rest.iloc[0]):
        return numbers, rest
    iso, named = rest[rest.str.fullmatch(_ISO_DATE)], rest[rest.str.fullmatch(_NAMED_DATE)]
    # pandas 2.2 would give a time without an offset that of the time before it.
    zoned = iso.str.contains(r":.*[-+Z]")
    parts = _dates(iso[zoned], "ISO8601"), _dates(iso[~zoned], "ISO8601"), _dates(named, "mixed")
    dates = pd.concat(parts).dropna()
    return dates.reindex(cells.index), rest.drop(dates.index)


def as_numbers(column: pd.Series) -> pd.Series:
    """Later rows of a column that held numbers or dates in training, even if they come as text."""
    values, name = typed_column(column), quote(str(column.name))
    if is_text(values):
        parsed, rest = parse(values.replace(TRUTHS), ".")
        if len(rest):
            raise InputError(
                f"{name} has {quote(rest.iloc[0])}, but held numbers or dates in training. Write "
                "it as they were, or leave the cell empty."
            )
        values = typed_column(parsed)
    if (np.abs(values.to_numpy()) > LARGEST).any():
        raise InputError(
            f"{name} has a value that is infinite or too large to compute with. Replace it, or "
            "leave the cell empty."
        )
    return values


def value_hashes(typed: pd.Series) -> NDArray[np.uint64]:
    """Of a typed column. They ignore a float's last digits, which files keep differently."""
    if is_text(typed):
        return pd.util.hash_array(typed.to_numpy(object))
    values = np.nan_to_num(typed.to_numpy(float), nan=-0.1)
    with np.errstate(all="ignore"):
        decimals = _DIGITS - np.ceil(np.log10(np.abs(values)))
        scale = 10.0 ** decimals.clip(0, 22)  # exact, so a short decimal comes back bit for bit
        rounded = np.round(values * scale) / scale
        if not np.allclose(rounded, values, rtol=1e-14, atol=0):
            # Some long decimals lie at the edge of any rounding, and a coarse one has few edges.
            rounded = values.astype(np.float32).astype(float)
    return pd.util.hash_array(rounded + 0.0)  # -0.0 is 0.0


def _spelt(value: Any) -> str:
    if isinstance(value, float | np.floating):
        short = value if float(value).is_integer() else float(f"{float(str(value)):.14g}")
        return str(int(short) if float(short).is_integer() else short)
    if isinstance(value, pd.Timestamp):
        return str(value).removesuffix(" 00:00:00")
    return decoded(value) if isinstance(value, bytes) else str(value)


def _numbers(text: pa.Array) -> NDArray[Any]:
    """Whole numbers stay whole, unless there is a gap among them."""
    numbers = pc.cast(text, pa.float64())
    if not text.null_count and not pc.any(pc.match_substring(text, ".")).as_py():
        with suppress(pa.ArrowInvalid):
            numbers = pc.cast(text, pa.int64())
    return np.asarray(numbers)


def _dates(cells: pd.Series[str], form: str) -> pd.Series:
    dates = pd.to_datetime(cells, format=form, errors="coerce", utc=True)
    return dates.dt.tz_localize(None).dt.as_unit("us")
