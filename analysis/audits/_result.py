"""What every audit hands back: its record, the content of results.json, and what it fitted.

Every sentence, table and figure is made from the record alone. Plotting and Quarto are imported
only when a page is asked for.
"""

import base64
import html
import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from analysis._document.json_files import results_digest, to_json
from analysis._document.templates import page, sentences
from analysis._inputs.names import from_command, spell_option
from analysis._steps.running import Steps
from analysis._version import VERSION

if TYPE_CHECKING:
    from analysis._document.building import Document
    from analysis._document.figure import Figure

Record = dict[str, Any]

_PARTS = "answer", "details", "cautions", "notes"


def make_record(audit: str, facts: Record) -> Record:
    """The facts as JSON gives them back, with the sentences that tell them."""
    heading = {"version": VERSION, "audit": audit, "from_command": from_command()}
    record: Record = json.loads(to_json(heading | dict.fromkeys(_PARTS) | facts))
    return record | tell(record)


def tell(record: Record) -> dict[str, list[str]]:
    """Each part as a list of plain paragraphs, from its template under report/."""
    templates = {x: f"audit-{record['audit']}-{x}.jinja" for x in _PARTS} | {
        "notes": "_notes.jinja"
    }
    return {part: sentences(name, **variables(record)) for part, name in templates.items()}


def variables(record: Record) -> Record:
    """What a template sees: the record's keys, and `option`, which spells a flag or an argument."""
    return record | {"option": partial(spell_option, as_flag=record["from_command"])}


@dataclass(frozen=True, eq=False, repr=False)
class Audit(ABC):
    """The result of an audit. It pickles."""

    _record: Record

    @property
    def answer(self) -> list[str]:
        """What was found, then what to do next."""
        return list(self._record["answer"])

    @property
    def details(self) -> list[str]:
        """What lies behind the answer."""
        return list(self._record["details"])

    @property
    def cautions(self) -> list[str]:
        """Reasons to doubt the answer."""
        return list(self._record["cautions"])

    @property
    def notes(self) -> list[str]:
        """What was done to the input."""
        return list(self._record["notes"])

    def to_dict(self) -> Record:
        """The content of ``results.json``."""
        return deepcopy(self._record)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the pages and files into a new or empty folder, or that of an earlier audit."""
        from analysis._document.building import build

        build(self._document, Path(folder), Steps())

    def __repr__(self) -> str:
        return "\n\n".join(self._in_brief("to_dict()"))

    def _in_brief(self, elsewhere: str) -> list[str]:
        return sentences("_audit-brief.jinja", **self._record, elsewhere=elsewhere)

    def _document(self, read: Sequence[str] = ()) -> "Document":
        """The names of the files that were `read` join the imprint. No result depends on them."""
        from analysis._document.building import Document

        name, results = f"audit-{self._record['audit']}", to_json(self._record)
        imprint = [f"results {results_digest(results)}", *read]
        text = page(f"{name}.jinja", **variables(self._record), imprint=imprint)
        figures = [(figure, self._record) for figure in self._figures()]
        files = self._files() | {"results.json": results}
        return Document(f"{name}.qmd", figures, files, {f"{name}.qmd": text})

    def _repr_html_(self) -> str:
        from analysis._document.export import export_svg

        figure = self._figures()[0]
        image = base64.b64encode(export_svg(figure.draw, self._record)).decode()
        source = f"data:image/svg+xml;base64,{image}"
        blocks = [
            *(f"<p>{html.escape(each)}</p>" for each in self.answer),
            *(f"<p><b>Caution.</b> {html.escape(each)}</p>" for each in self.cautions),
            self._main_table().to_html(index=False, na_rep="–", float_format="{:.1f}".format),
            f'<img alt="{html.escape(figure.alt)}" src="{source}" style="max-width:100%">',
        ]
        # Without these classes a notebook typesets whatever lies between two dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(blocks)}</div>'

    @abstractmethod
    def _files(self) -> dict[str, bytes]:
        """What it fitted, for its folder."""

    @abstractmethod
    def _figures(self) -> "Sequence[Figure[Record]]":
        """All that its page may include. A notebook shows the first."""

    @abstractmethod
    def _main_table(self) -> pd.DataFrame: ...
