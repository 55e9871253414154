"""How much input the audits accept. Each limit is checked before the work that it bounds."""

from pathlib import Path

from analysis._errors import InputError

MAX_BYTES = 4_000_000_000
MAX_ROWS = 2_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 500_000_000
MAX_CLASSES = 100
MAX_LEVELS = 100
MAX_LABEL_LENGTH = 200
MOST_CATEGORIES = 30  # of a column of text, that the audit's own forest tells apart


def check_limit(subject: str, count: int, unit: str, limit: int, remedy: str) -> None:
    """Refuse a count past its limit, as in "x.csv has 120 classes; the limit is 100. Merge…"."""
    if count > limit:
        raise InputError(f"{subject} has {count:,} {unit}; the limit is {limit:,}. {remedy}")


def check_file(path: Path) -> None:
    """Refuse a path that is not a file, or is too large to read."""
    if not path.is_file():
        raise InputError(f"There is no file at {path}. Check the path.")
    check_bytes(path.name, path.stat().st_size)


def check_bytes(subject: str, size: int) -> None:
    check_limit(subject, size, "bytes", MAX_BYTES, "Audit a sample of the rows.")


def check_shape(subject: str, rows: int, columns: int, most_columns: int | None = None) -> None:
    """Refuse a table or matrix that is too long, too wide or too large."""
    check_limit(subject, columns, "columns", most_columns or MAX_COLUMNS, "Keep fewer columns.")
    check_limit(subject, rows, "rows", MAX_ROWS, "Audit a sample of the rows.")
    check_limit(subject, rows * columns, "cells", MAX_CELLS, "Audit a sample of the rows.")
