"""A variation's report: the published studies' steps, told without their findings."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from analysis._document import citations
from analysis._document.building import Document
from analysis._document.prose import make_variables
from analysis._document.templates import passages, sentences
from analysis._replication.composer import Edition
from analysis._replication.variation.chapter import Chapter
from analysis._steps.running import Steps
from analysis._version import VERSION


@dataclass(frozen=True)
class Variation:
    title: str
    url: str | None
    doi: str | None
    chapters: Mapping[str, Chapter]  # by table
    quick: bool

    @property
    def settings(self) -> dict[str, Any]:
        """Every key of a settings file that applies, with the value that was used."""
        top = {"title": self.title, "url": self.url, "doi": self.doi}
        tables = {table: dict(each.keys) for table, each in self.chapters.items()}
        return {key: value for key, value in top.items() if value is not None} | tables

    def compose(self, steps: Steps) -> Document:
        # What was read is shown first, so that a misread folder costs no long work.
        sources = self._sources()
        for line in sentences("variation-reading.jinja", sources=sources):
            steps.console.out(line, highlight=False)
        studies = [each.study for each in self.chapters.values()]
        data = {table: each.data for table, each in self.chapters.items()}
        record = {"quick": self.quick, "settings": self.settings, "data": data}
        edition = Edition(studies, "variation", steps, **record)

        kind = "Draft made" if self.quick else "Made"
        imprint = f"{kind} with Stubborn Features {VERSION} · results {edition.digest}"
        chapters = zip(self.chapters.items(), edition.finished, strict=True)
        texts, figures = zip(*(x.tell(table, y.results) for (table, x), y in chapters), strict=True)
        toml = as_toml(self.settings)
        frame = passages(
            "variation.jinja", texts=texts, sources=sources, toml=toml, quick=self.quick
        )
        return edition.document(
            page="variation.qmd",
            publication=citations.variation(self.title, edition.digest, self.url, self.doi),
            figures=[figure for each in figures for figure in each],
            includes={f"generated/_{name}.qmd": f"{text}\n" for name, text in frame.items()},
            variables=make_variables({"title": self.title, "edition": imprint}),
            data={table: each["digest"] for table, each in data.items()},
        )

    def _sources(self) -> list[dict[str, Any]]:
        """Each set of data once, with the tables that study it."""
        sources: dict[str, dict[str, Any]] = {}
        for table, each in self.chapters.items():
            first = {**each.data, "name": each.keys["data"], "remarks": [], "tables": []}
            source = sources.setdefault(each.data["digest"], first)
            source["tables"].append(table)
            source["remarks"] += [x for x in each.remarks if x not in source["remarks"]]
        for source in sources.values():
            for part in "notes", "cautions":
                source[part] = sentences(f"_{part}.jinja", remarks=source["remarks"], audit=None)
        return list(sources.values())


def as_toml(record: Mapping[str, Any]) -> str:
    """Tables must come last. Text, numbers and lists are spelt in TOML as they are in JSON."""
    return "".join(
        f"\n[{key}]\n{as_toml(value)}" if isinstance(value, dict) else f"{key} = {_spelt(value)}\n"
        for key, value in record.items()
    )


def _spelt(value: Any) -> str:
    """Quarto takes {{< for the start of a shortcode even in code, and may lose what follows."""
    return json.dumps(value, ensure_ascii=False).replace("{<", r"{\u003c")
