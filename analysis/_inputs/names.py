"""Names in errors and remarks: the user's own, matched and quoted, and those of our options."""

import difflib
import shlex
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from analysis._errors import InputError

Remark = dict[str, Any]
"""A `kind` and its facts. report/_notes.jinja or report/_cautions.jinja has its words."""

_MOST_LISTED = 40
_LONGEST_QUOTED = 60

_from_command = ContextVar("from_command", default=False)


def remark(kind: str, **facts: Any) -> Remark:
    return {"kind": kind, **facts}


def fold(name: str) -> str:
    """What is left of a name without its letter case, its spaces and its Unicode form."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def quote(text: str) -> str:
    """A name or value for a message: in quotes, shortened, with control characters spelt out."""
    return repr(text if len(text) <= _LONGEST_QUOTED else text[:_LONGEST_QUOTED] + "…")


def listing(names: Sequence[str], most: int = _MOST_LISTED) -> str:
    """Quoted names with commas between them, cut short when there are very many."""
    shown = ", ".join(quote(name) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def match_name(wanted: str, names: Collection[str], *, kind: str, source: str) -> str:
    """The one of `names` that `wanted` means: itself, or else the same but for case and spaces.

    `kind` ("column", "class") and `source` (a file's name) word the error, which lists the names.
    """
    if wanted in names:
        return wanted
    matches = [name for name in names if fold(name) == fold(wanted)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(
            f"In {source}, the {kind} {quote(wanted)} could be any of {listing(matches)}. "
            "Type one of them exactly."
        )
    nearest = difflib.get_close_matches(wanted, names, n=1)
    hint = f" Did you mean {quote(nearest[0])}?" if nearest else ""
    raise InputError(
        f"{source} has no {kind} {quote(wanted)}. It has {listing(list(names)) or 'none'}.{hint}"
    )


def option(name: str, value: str | int | None = None) -> str:
    """``--group patient`` from the command, and ``group='patient'`` from Python."""
    return spell_option(name, value, as_flag=from_command())


def spell_option(name: str, value: str | int | None = None, *, as_flag: bool) -> str:
    if as_flag:
        flag = f"--{name.replace('_', '-')}"
        return flag if value is None else f"{flag} {shlex.quote(str(value))}"
    return f"{name}=" if value is None else f"{name}={value!r}"


def from_command() -> bool:
    return _from_command.get()


@contextmanager
def naming_flags() -> Iterator[None]:
    token = _from_command.set(True)
    try:
        yield
    finally:
        _from_command.reset(token)
