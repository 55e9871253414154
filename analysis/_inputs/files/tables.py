"""A user's file, in any format, as a DataFrame, and the command's files as a `Dataset`."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any

import pandas as pd

from analysis._errors import InputError
from analysis._inputs.arguments import check_distinct
from analysis._inputs.checking import from_table
from analysis._inputs.dataset import Table
from analysis._inputs.files.arrays import read_matrix
from analysis._inputs.files.arrow import read_arrow
from analysis._inputs.files.columns import CellError, Use, typed
from analysis._inputs.files.delimited import read_delimited
from analysis._inputs.files.formats import format_of
from analysis._inputs.files.sheets import read_sheet
from analysis._inputs.names import Remark, fold, match_name, naming_flags, quote, remark
from analysis._inputs.values import TEXT, spell

# What pandas calls an index that was saved, read back as a column, and saved again.
_INDEX_NAME = re.compile(r"Unnamed: 0(\.\d+)*|__index_level_\d+__")
# Each reader indexes its columns by the number that a message should give a row.
_ROW_WORDS = {"text": "on line", "workbook": "in row"}
_USE_AS_IN_TRAINING: dict[str, Use] = {"b": "feature", **dict.fromkeys("iufM", "quantity")}


@dataclass(frozen=True)
class TableFile:
    frame: pd.DataFrame  # numbers, dates, truth values and text, with NaN or NaT for a gap
    remarks: tuple[Remark, ...]  # never with the file's name


@naming_flags()
def from_files(
    path: Path,
    test: Path | None = None,
    *,
    decimal: str = ".",
    delimiter: str | None = None,
    encoding: str = "utf-8",
    **options: Any,
) -> Table:
    """`from_table` for the command, with its `options`."""
    label, group, answers = (options.get(role) for role in ("label", "group", "predictions"))
    roles = label, *options["nuisances"], group, answers, options.get("scores")
    read = partial(
        read_table,
        roles=[name for name in roles if name is not None],
        categories=[name for name in (label, group, answers) if name is not None],
        ignore=options.get("ignore", ()),
        text=options.get("text", ()),
        decimal=decimal,
        delimiter=delimiter,
        encoding=encoding,
    )
    ours = read(path)
    if test is None:
        return from_table(ours.frame, source=path.name, **options).noting(*ours.remarks)
    theirs = read(test, like=ours)
    data = from_table(ours.frame, theirs.frame, source=path.name, test_source=test.name, **options)
    return data.noting(*ours.remarks, *(each | {"in_test": True} for each in theirs.remarks))


def read_table(
    path: Path,
    *,
    roles: Sequence[str] = (),
    categories: Sequence[str] = (),
    ignore: Sequence[str] = (),
    text: Sequence[str] = (),
    decimal: str = ".",
    delimiter: str | None = None,
    encoding: str = "utf-8",
    like: TableFile | None = None,
) -> TableFile:
    """Read a table. The names that are passed match whatever their case and spaces.

    `roles` names the columns that are not features. They must exist, they show which row is the
    header, and a saved index or an array beside `features` is kept only if it is among them.
    `categories` are those of them that never measure anything, such as the label, where 3a may
    stand beside 3. Columns in `ignore` are kept, but as text and unchecked. A test set is read
    `like` its training set: its columns take those types, and it may lack an ignored one.
    """
    if decimal not in {".", ","}:
        raise InputError(f"--decimal must be '.' or ',', not {quote(decimal)}.")
    kind, known = format_of(path), pd.DataFrame() if like is None else like.frame
    remarks: list[Remark] = []
    saved_index: list[str] = []
    if kind == "text":
        stored = read_delimited(path, roles, delimiter, encoding)
    elif kind == "workbook":
        stored, remarks = read_sheet(path, roles, decimal)
    elif kind == "arrays":
        stored = read_matrix(path, roles)
    else:
        stored, saved_index = read_arrow(path, kind)
    named = _by_name(stored, path.name)
    folded = set(map(fold, named))

    def find(wanted: Sequence[str], *, optional: bool = False) -> set[str]:
        present = [name for name in wanted if not optional or fold(name) in folded]
        return {match_name(name, named, kind="column", source=path.name) for name in present}

    in_role, ignored = find(roles), find(ignore, optional=bool(like))
    uses: dict[str, Use] = dict.fromkeys(in_role, "nuisance")
    uses |= dict.fromkeys(find(categories), "names")
    for name, column in known.items():
        use = _USE_AS_IN_TRAINING.get(column.dtype.kind, "text")
        uses |= dict.fromkeys(find([str(name)], optional=True), use)
    uses |= dict.fromkeys(find(text, optional=bool(like)) | (ignored - in_role), "text")
    if index := [name for name in _index_columns(named, saved_index) if name not in uses]:
        remarks.append(remark("saved index", columns=index))

    arrays = {}
    for name in (name for name in named if name not in index):
        use = uses.get(name, "text" if like else "feature")
        try:
            arrays[name] = typed(named[name], name, use, kind, decimal).array
        except CellError as error:
            cells, problem = error.args
            raise InputError(
                f"Column {quote(name)} of {path.name} has {quote(str(cells.iloc[0]))} "
                f"{_ROW_WORDS.get(kind, 'at position')} {cells.index[0]:,}, {problem}"
            ) from None
    if (frame := pd.DataFrame(arrays)).empty:
        raise InputError(f"{path.name} has no rows below its header. Export it again.")
    return TableFile(frame, tuple(remarks))


def _by_name(stored: list[pd.Series], source: str) -> dict[str, pd.Series]:
    """Under tidy names. A column with no heading and no values goes."""
    found = []
    for place, column in enumerate(stored, start=1):
        name = " ".join(unicodedata.normalize("NFC", str(column.name)).split())
        if name or spell(column).notna().any():
            found.append((name or f"unnamed column {place}", column))
    check_distinct((name for name, _ in found), source)
    return dict(found)


def _index_columns(named: dict[str, pd.Series], declared: Collection[str]) -> list[str]:
    def is_index(column: pd.Series) -> bool:
        if column.name in declared or _INDEX_NAME.fullmatch(str(column.name)):
            return True
        reset = column.name in ("index", "level_0") and column.is_unique
        return reset and bool(column.astype(TEXT).str.isdecimal().all())

    # pandas and R write an index before the other columns, with no heading.
    unheaded = set(takewhile(lambda name: not str(named[name].name).strip(), named))
    return [name for name, column in named.items() if name in unheaded or is_index(column)]
