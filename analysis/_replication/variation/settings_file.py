"""Reading a settings file. A key that is left out has the published value, or suits the data."""

import difflib
import re
import tomllib
import unicodedata
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, ValidationError

from analysis._document.templates import one_line
from analysis._errors import InputError
from analysis._inputs.images.data import read_data
from analysis._inputs.limits import check_limit
from analysis._inputs.names import listing, quote
from analysis._replication.variation.chapter import KeyFault, Keys, Planning, text
from analysis._replication.variation.forest.table import ForestTable
from analysis._replication.variation.network.table import NetworkTable
from analysis._replication.variation.report import Variation

MAX_FILE_BYTES = 100_000

TABLES: dict[str, type[NetworkTable | ForestTable]] = {
    "network": NetworkTable,
    "forest": ForestTable,
}


def _bare_doi(doi: object) -> str:
    return re.sub(r"(?i)^\s*(https?://(dx\.)?doi\.org/|doi:)", "", str(doi))


class _Top(Keys):
    title: Annotated[str, text(200)] = "Stubborn Features: a variation"
    url: str | None = Field(
        None,
        pattern=r"^https?://\S+$",
        description="the address of the report's page, starting with https://",
    )
    doi: Annotated[str | None, BeforeValidator(_bare_doi)] = Field(
        None,
        pattern=r"^10\.[\d.]+/\S+$",
        description="a DOI, which starts with 10. and has a slash",
    )


_KEYS = {"": [*_Top.model_fields, *TABLES]} | {x: list(TABLES[x].model_fields) for x in TABLES}


def read_settings(path: Path, quick: bool = False) -> Variation:
    """Read and check the file and all its data, so that nothing is refused after long work."""
    values = _parse(path)
    given = {name: values.pop(name) for name in TABLES if name in values}
    top = _checked(_Top, values, path.name, "")
    tables = {name: _checked(TABLES[name], each, path.name, name) for name, each in given.items()}
    if not tables:
        raise InputError(f"{path.name} has no [network] or [forest] table, so nothing would run.")

    planning = Planning(path.parent, quick, cache(partial(read_data, folder=path.parent)))
    chapters = {}
    for name, table in tables.items():
        try:
            chapters[name] = table.plan(planning)
        except KeyFault as fault:
            raise _fault(path.name, name, *fault.args) from None
    title = unicodedata.normalize("NFC", one_line(top.title))
    return Variation(title, top.url, top.doi, chapters, quick)


def _parse(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"There is no settings file at {path}. Check the path.")
    check_limit(path.name, path.stat().st_size, "bytes", MAX_FILE_BYTES, "Name a TOML file.")
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path.name} is not UTF-8 text. Save it again as UTF-8.") from None
    except (ValueError, RecursionError) as error:  # tomllib lets both through
        raise InputError(
            f'{path.name} is not valid TOML: {error}. Text goes in straight quotes, as in "a", '
            "a path takes forward slashes, and a no-break space does not count as a space."
        ) from None


def _checked(model: type[Keys], values: Any, file: str, table: str) -> Any:
    """`table` is "" for the top of the file."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        where = error.errors()[0]["loc"]
    if not where:
        raise _fault(file, "", table, f"must be a table, which starts with the line [{table}].")
    if field := model.model_fields.get(key := str(where[0])):
        problem = f"must be {field.description}, but it is {values[key]!r:.80}."
        raise _fault(file, table, key, problem)
    if homes := [_place(other) for other, keys in _KEYS.items() if key in keys]:
        hint = f"It belongs {' or '.join(homes)}."
    else:
        (nearest,) = difflib.get_close_matches(key.lower(), _KEYS[table], n=1, cutoff=0)
        hint = f"The nearest is {quote(nearest)}."
    raise InputError(
        f"{file} has the unknown key {quote(key)} {_place(table)}. {hint} "
        f"The keys there are {listing(_KEYS[table])}."
    )


def _fault(file: str, table: str, key: str, problem: str) -> InputError:
    return InputError(f"In {file}, `{key}` {_place(table)} {problem}")


def _place(table: str) -> str:
    return f"under [{table}]" if table else "at the top, before any table"
