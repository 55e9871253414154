"""An Excel workbook's table as columns of text.

A workbook gives types to cells and not to columns, and numbers are often stored as text by
accident, so its columns are judged like those of a text file.
"""

import warnings
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any
from xml.parsers import expat
from zipfile import ZipFile

import openpyxl
import pandas as pd
from openpyxl.worksheet.cell_range import CellRange

from analysis._inputs import limits
from analysis._inputs.files.delimited import TOP_ROWS, Line, find_header, read_grid
from analysis._inputs.files.formats import reading
from analysis._inputs.names import Remark, remark


def read_sheet(
    path: Path, expected: Collection[str], decimal: str
) -> tuple[list["pd.Series[str]"], list[Remark]]:
    """The first visible sheet with most of the `expected` names, and a note if there are others.

    A hidden sheet is read only if no visible one has any of them.
    """

    def fit(sheet: Any) -> tuple[bool, int, bool, bool]:
        top = list(islice(_rows(sheet, decimal, {}), TOP_ROWS))
        n_names, visible = find_header(top, expected)[1], sheet.sheet_state == "visible"
        return visible and n_names > 0, n_names, visible, bool(top)

    with reading(path, "an Excel workbook"), ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
    limits.check_bytes(f"{path.name}, unpacked,", size)
    with (
        reading(path, "an Excel workbook"),
        warnings.catch_warnings(action="ignore"),  # about styles, which are not read
        closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as workbook,
    ):
        sheet = max(workbook.worksheets, key=fit)
        rows = _rows(sheet, decimal, _merged(sheet))
        top = list(islice(rows, TOP_ROWS))
        # A sheet stores no empty cells at the end of a row.
        width = max((len(cells) for _, cells in top), default=0)
        padded = ((n, cells + [""] * (width - len(cells))) for x in (top, rows) for n, cells in x)
        note = remark("one sheet", name=sheet.title)
        return read_grid(padded, expected, path.name), [note] if workbook.worksheets[1:] else []


def _merged(sheet: Any) -> dict[int, list[CellRange]]:
    """The merged cells, by their first row. openpyxl lists them only if it loads every cell."""
    merged = defaultdict(list)

    def element(name: str, attributes: dict[str, str]) -> None:
        if name.endswith("mergeCell"):
            cells = CellRange(attributes["ref"])
            merged[cells.min_row].append(cells)

    parser = expat.ParserCreate()
    parser.StartElementHandler = element
    with sheet._get_source() as source:
        parser.ParseFile(source)
    return merged


def _rows(sheet: Any, decimal: str, merged: Mapping[int, list[CellRange]]) -> Iterator[Line]:
    """A merged cell fills its first column in every row that it spans."""
    sheet.reset_dimensions()  # some programs declare a wrong size, which would cut the table
    spanning: dict[int, tuple[int, str]] = {}  # for a column, the last row to fill and its text
    for number, values in enumerate(sheet.values, start=1):
        cells = dict(enumerate((_written(value, decimal) for value in values), start=1))
        for each in merged.get(number, ()):
            spanning[each.min_col] = each.max_row, cells.get(each.min_col, "")
        if any(map(str.strip, cells.values())):
            cells |= {column: text for column, (last, text) in spanning.items() if number <= last}
            yield number, [cells.get(column, "") for column in range(1, max(cells) + 1)]


def _written(value: object, decimal: str) -> str:
    if isinstance(value, float):
        return str(value).replace(".", decimal)
    return "" if value is None else str(value)
