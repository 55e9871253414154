"""The published report: its studies, and what it says beside them."""

from dataclasses import replace
from typing import Any

from analysis._document.building import Document
from analysis._document.citations import replication
from analysis._document.figure import Figure
from analysis._document.prose import make_variables
from analysis._errors import StubbornError
from analysis._replication.composer import Edition
from analysis._replication.forest.study import FOREST
from analysis._replication.overview import SHOWN, overview
from analysis._replication.study import Study
from analysis._replication.surgery.study import SURGERY
from analysis._replication.watch.study import WATCH
from analysis._steps.running import Steps
from analysis._version import RELEASED, VERSION
from analysis.datasets._bundled import CHECKSUMS, check_files

STUDIES: tuple[Study[Any, Any], ...] = (SURGERY, FOREST, WATCH)
FIGURES: tuple[Figure[Any], ...] = (
    overview,
    *(each for study in STUDIES for each in study.figures),
)


def compose_report(quick: bool, steps: Steps) -> Document:
    """Whatever forbids the build is raised first, before the long work."""
    replication(digest="")  # it reads CITATION.cff
    if not quick and (obstacles := "".join(each.obstacle() for each in STUDIES)):
        raise StubbornError(f"{obstacles} Upgrade, or build the full report with `nox -s report`.")
    with steps.timed("Data checksums"):
        check_files()
    studies = [replace(x, settings=x.settings.draft()) if quick else x for x in STUDIES]
    edition = Edition(studies, "quick" if quick else "full", steps)

    finished = edition.finished
    means = {name: ours.value for each in finished for name, ours in each.numbers.items()}
    kind = "Draft (quick build) of version" if quick else "Version"
    imprint = f"{kind} {VERSION} · {RELEASED.day} {RELEASED:%B %Y} · results {edition.digest}"
    return edition.document(
        page="index.qmd",
        publication=replication(edition.digest),
        figures=[
            (overview, {name: means[name] for name in SHOWN}),
            *((figure, each.results) for each in finished for figure in each.study.figures),
        ],
        variables=make_variables({"edition": imprint}),
        data=CHECKSUMS,
    )
