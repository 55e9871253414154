"""Comparing a build's results.json and claims.json with the published ones."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from statistics import StatisticsError, fmean
from typing import Any, NamedTuple

from rich import box
from rich.console import Console, ConsoleOptions, RenderResult
from rich.table import Column, Table
from rich.text import Text

from analysis._document.claims import Claim, Finding, Number, Statement, judge
from analysis._document.json_files import read_json
from analysis._document.quantities import Quantity
from analysis._errors import InputError
from analysis._paths import PUBLISHED
from analysis._replication.report import STUDIES
from analysis._replication.study import ROUNDING, Study

Entry = Mapping[str, Any]


class Disagreement(NamedTuple):
    name: str
    published: object
    found: object
    allowed: float | str = ""


@dataclass
class Verification:
    version: str
    compared: int = 0
    identical: int = 0
    disagreements: list[Disagreement] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def compare_results(self, expected: Entry, found: Entry) -> None:
        studies = {study.name: study for study in STUDIES}
        for study, results in expected.items():
            for name, theirs, ours in self._pair(results, found.get(study, {})):
                self._compare_result(name, theirs, ours, studies[study])

    def compare_claims(self, expected: Entry, found: Entry, studies: Entry) -> None:
        """Each claim must repeat its build's result, and give the verdict that follows from it."""
        results = {name: entry for study in studies.values() for name, entry in study.items()}
        for claim, theirs, ours in self._pair(expected, found):
            for key in ("published", "tolerance", "source", "headline"):
                self._same(f"claim {claim}, {key}", theirs.get(key), ours.get(key))
            if claim not in results:
                continue
            verdict = judge(_claim(theirs), _quantity(results[claim]))
            for key in ("value", "per_seed"):
                self._follows(f"claim {claim}, {key}", theirs[key], ours[key], results[claim][key])
            self._follows(f"claim {claim}, verdict", theirs["verdict"], ours["verdict"], verdict)
            # A number near the edge of its claim's tolerance may cross it in an honest rebuild.
            self._same(f"The verdict on {claim}", theirs["verdict"], verdict, may_move=True)

    def _compare_result(
        self, name: str, theirs: Entry, ours: Entry, study: Study[Any, Any]
    ) -> None:
        if theirs["unit"] == "text":
            self._same(name, theirs["value"], ours["value"])
            return
        before = len(self.disagreements)
        of_mean = study.tolerance(name, _quantity(theirs))
        of_seed = of_mean * math.sqrt(len(theirs["per_seed"]))
        self._number(name, theirs["value"], ours["value"], of_mean)
        self._same(f"{name}, seeds", len(theirs["per_seed"]), len(ours["per_seed"]))
        for run, pair in enumerate(zip(theirs["per_seed"], ours["per_seed"], strict=False)):
            self._number(f"{name}[{run}]", *pair, of_seed)

        # However wide the tolerance, a value that is not the mean of its seeds was edited.
        if len(self.disagreements) == before:
            mean = fmean(ours["per_seed"])
            if abs(mean - ours["value"]) > ROUNDING:
                found = f"{ours['value']:.6g}, but its seeds average {mean:.6g}"
                self.disagreements.append(Disagreement(name, theirs["value"], found))

    def _pair(self, theirs: Entry, ours: Entry) -> Iterator[tuple[str, Entry, Entry]]:
        for name in {**theirs, **ours}:
            if name in theirs and name in ours:
                yield name, theirs[name], ours[name]
            else:
                states = ("present" if name in side else "absent" for side in (theirs, ours))
                self._same(name, next(states), next(states))

    def _number(self, name: str, published: float, found: object, allowed: float) -> None:
        self.compared += 1
        self.identical += found == published
        if not (isinstance(found, int | float) and abs(found - published) <= allowed):
            self.disagreements.append(Disagreement(name, published, found, allowed))

    def _same(self, name: str, published: object, found: object, may_move: bool = False) -> None:
        if found != published and may_move:
            self.remarks.append(f"{name} moved from “{published}” to “{found}”.")
        elif found != published:
            self.disagreements.append(Disagreement(name, published, found))

    def _follows(self, name: str, published: object, found: object, implied: object) -> None:
        if found != implied:
            conflict = f"{found}, but results.json gives {implied}"
            self.disagreements.append(Disagreement(name, published, conflict))

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield from map(Text, self.remarks)
        if not self.disagreements:
            yield (
                f"All {self.compared:,} numbers agree with version {self.version}, "
                f"and {self.identical:,} are identical."
            )
            return
        headers = ("Result", "Published", "This build", "Allowed")
        table = Table(*(Column(header, overflow="fold") for header in headers), box=box.SIMPLE)
        for each in self.disagreements:
            table.add_row(*(Text(f"{x:.10g}" if isinstance(x, float) else str(x)) for x in each))
        yield table
        yield f"Disagreements with version {self.version}: {len(self.disagreements)}."


def verify(build: Path, published: Path = PUBLISHED) -> Verification:
    found, expected = read_json(build / "results.json"), read_json(published / "results.json")
    if found.get("profile") != "full" or "studies" not in found:
        raise InputError(
            f"{build} is not a full build of the report: "
            "run `stubborn report` without --quick or --settings."
        )
    if found.get("version") != expected["version"]:
        raise InputError(
            f"The versions differ: {build} is of version {found.get('version')}, and the published "
            f"results are of {expected['version']}. Verify it with the version that built it."
        )

    comparison = Verification(expected["version"])
    try:
        comparison.compare_results(expected["studies"], found["studies"])
        comparison.compare_claims(_claims(published), _claims(build), found["studies"])
    except (AttributeError, KeyError, StatisticsError, TypeError) as error:
        raise InputError(f"The JSON files in {build} are not as a build writes them.") from error
    return comparison


def _claims(folder: Path) -> dict[str, Entry]:
    return {claim["id"]: claim for claim in read_json(folder / "claims.json")["claims"]}


def _claim(entry: Entry) -> Claim:
    if entry["tolerance"] is not None:
        return Number(entry["id"], "", "", entry["published"], entry["tolerance"])
    return (Statement if entry["published"] else Finding)(entry["id"], "", "")


def _quantity(entry: Entry) -> Quantity:
    return Quantity(tuple(entry["per_seed"]), entry["unit"], spec="")
