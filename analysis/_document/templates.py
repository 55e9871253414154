"""Prose that depends on results: Jinja templates under report/, filled from a record.

A value stands in ``<< >>``, a statement in ``<% %>`` and a comment in ``<# #>``, since Quarto has
taken the braces. Other people's text stays text.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from analysis import _paths
from analysis._inputs.names import listing, quote

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
_ESCAPED_BRACE = re.compile(r"\\[{}]")
_SPACE_OR_CONTROL = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")


class Markdown(str):
    """Text that a page takes as it is. Every other value is escaped, since it may be a user's."""


def one_line(text: str) -> str:
    return _SPACE_OR_CONTROL.sub(" ", text).strip()


def escape(text: object) -> str:
    """Disarm Markdown, HTML, maths and Quarto's shortcodes, which all start with punctuation."""
    escaped = _PUNCTUATION.sub(r"\\\g<0>", one_line(str(text)))
    # Quarto looks for shortcodes in a variable after reading its escapes, but not across spans.
    return _ESCAPED_BRACE.sub(r"[\g<0>]{.text}", escaped)


def code_block(code: str, language: str) -> Markdown:
    longest_run = max(map(len, re.findall("`+", code)), default=0)
    fence = "`" * max(3, longest_run + 1)
    return Markdown(f'{fence}{{.{language} shortcodes="false"}}\n{code.rstrip()}\n{fence}\n')


def page(template: str, **record: Any) -> Markdown:
    """Fill a template of Markdown."""
    return Markdown(_environment(_as_markdown).get_template(template).render(record))


def passages(template: str, **record: Any) -> dict[str, Markdown]:
    """Fill each block of a template of Markdown. All see what is set at the template's top."""
    loaded = _environment(_as_markdown).get_template(template)
    context = loaded.new_context({**record, **vars(loaded.make_module(record))})
    return {name: Markdown("".join(each(context)).strip()) for name, each in loaded.blocks.items()}


def sentences(template: str, **record: Any) -> list[str]:
    """Fill a template of plain text, and give each of its paragraphs as one line."""
    text = _environment(_as_text).get_template(template).render(record)
    return [line for paragraph in text.split("\n\n") if (line := one_line(paragraph))]


def _as_markdown(value: object) -> str:
    return value if isinstance(value, Markdown) else escape(value)


def _as_text(value: object) -> str:
    return one_line(str(value))


def _number(value: float | None, spec: str = ".1f") -> str:
    return "–" if value is None else format(value, f"z{spec}").replace("-", "−")


def _listed(items: Iterable[object], conjunction: str = "and") -> str:
    *others, last = map(str, items)
    return f"{', '.join(others)} {conjunction} {last}" if others else last


@cache
def _environment(finalize: Callable[[object], str]) -> Environment:
    environment = Environment(
        *("<%", "%>", "<<", ">>", "<#", "#>"),
        loader=FileSystemLoader(_paths.REPORT),
        undefined=StrictUndefined,
        finalize=finalize,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "number": _number,
        "quote": quote,
        "listing": listing,
        "markdown": Markdown,
        "listed": _listed,
        "code": code_block,
    }
    return environment
