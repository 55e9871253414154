"""From studies to a document, for the published report and for a variation alike."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Literal

from packaging.version import Version
from rich.console import Console

from analysis._document.building import Document
from analysis._document.citations import Publication, cite_all, cite_report
from analysis._document.figure import Figure
from analysis._document.json_files import quantities_json, read_json, results_digest, to_json
from analysis._document.prose import Variables, make_variables
from analysis._document.templates import code_block, page
from analysis._paths import PUBLISHED, REPORT, step_cache
from analysis._replication.study import Study
from analysis._steps.cluster import Cluster
from analysis._steps.keys import release
from analysis._steps.progress import Timing
from analysis._steps.running import Steps
from analysis._steps.workers import Workers, worker_count
from analysis._store import Store
from analysis._version import VERSION

Profile = Literal["full", "quick", "variation"]

EARLIER_BUILDS = {"full": PUBLISHED / "provenance.json", "quick": REPORT / "draft-provenance.json"}

_ARITHMETIC = ("numba", "numpy", "scikit-learn", "scipy", "torch")


class Edition:
    """Runs the studies. `record` holds more keys for results.json."""

    def __init__(
        self, studies: Iterable[Study[Any, Any]], profile: Profile, steps: Steps, **record: Any
    ) -> None:
        self.profile, self.header = profile, {"version": VERSION, "profile": profile}
        self._is_draft = profile == "quick" or record.get("quick", False)
        self.finished = steps.together([partial(each.carry_out, steps) for each in studies])
        numbers = {each.study.name: quantities_json(each.quantities) for each in self.finished}
        self.results = to_json({**self.header, **record, "studies": numbers})
        self.digest = results_digest(self.results)

    def document(
        self,
        page: str,
        publication: Publication,
        figures: Sequence[tuple[Figure[Any], Any]],  # each with what it is drawn from
        variables: Variables,
        data: Mapping[str, str],  # digests, for provenance.json
        includes: Mapping[str, str] = {},
    ) -> Document:
        """Add the studies' own numbers, verdicts and files to what the caller tells of them."""
        profile, draft = self.profile, self._is_draft
        claims = [claim for each in self.finished for claim in each.claims(draft)]
        files = {
            "results.json": self.results,
            "claims.json": to_json(self.header | {"claims": claims}),
            "figures/citations.bib": cite_all(publication, (x for x, _ in figures)).encode(),
        }
        shared: dict[str, str] = {
            "generated/_citation.qmd": code_block(cite_report(publication), "bibtex"),
            "generated/_notice.qmd": notice(
                profile, draft, [x.study.obstacle() for x in self.finished]
            ),
        }
        for each in self.finished:
            variables = variables | make_variables(each.quantities, each.study.claims)
            shared[f"generated/_claims-{each.study.name}.qmd"] = each.claims_table(draft)
            shared |= {name: write(each.results) for name, write in each.study.includes.items()}
            for name, describe in each.study.json_files.items():
                files[name] = to_json({**self.header, **describe(each.results)})
        return Document(
            page=page,
            variables=variables,
            figures=figures,
            files=files,
            includes={**shared, **includes},
            verdicts={name: x for each in self.finished for name, x in each.verdicts().items()},
            provenance={"profile": profile, "digest": self.digest, "data": data},
            publication=publication,
            draft=draft,
        )


def report_steps(profile: Profile, console: Console, scheduler: str | None = None) -> Steps:
    record = EARLIER_BUILDS.get(profile)  # a variation's steps are like no earlier build's
    timings = read_json(record)["steps"] if record and record.exists() else []
    workers = Workers(worker_count()) if scheduler is None else Cluster(scheduler)
    return Steps(Store(step_cache()), console, workers, [Timing(**step) for step in timings])


def notice(profile: Profile, draft: bool, obstacles: Iterable[str]) -> str:
    """Markdown for the top of a report. A full one never has any."""
    published: Mapping[str, str] = read_json(PUBLISHED / "provenance.json")["libraries"]
    versions = [(name, release(name), Version(published[name]).public) for name in _ARITHMETIC]
    others = [each for each in versions if each[1] != each[2] and profile != "full"]
    return page("_notice.jinja", profile=profile, draft=draft, others=others, obstacles=obstacles)
