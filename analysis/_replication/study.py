"""All that a report needs to know of a study, and its claims once they are judged."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from analysis._document.claims import (
    INTERVAL_LEVEL,
    Claim,
    Finding,
    Number,
    Verdict,
    judge,
    judge_statement,
)
from analysis._document.figure import Figure, Results
from analysis._document.quantities import Quantities, Quantity
from analysis._document.templates import page
from analysis._steps.running import Steps

Settings = TypeVar("Settings")

ROUNDING = 1e-9

# Another processor rounds differently, which can move a mean by a standard deviation. Spreads from
# five seeds are rough, and hundreds of numbers must all pass, so the multiple is generous.
SEED_SPREADS = 4


@dataclass(frozen=True)
class Study(Generic[Settings, Results]):
    """`report.STUDIES` lists the published ones. A variation replaces some of their fields."""

    name: str  # its key in results.json
    settings: Settings  # their `draft()` is the same study on fewer images, with smaller models
    run: Callable[[Settings, Steps], Results]
    quantities: Callable[[Results], Quantities]
    tolerance: Callable[[str, Quantity], float]  # how far `verify` lets a published mean move
    claims: Sequence[Claim]
    figures: Sequence[Figure[Any]]
    obstacle: Callable[[], str] = lambda: ""  # why these libraries can give no verdicts, if so
    json_files: Mapping[str, Callable[[Results], Mapping[str, Any]]] = field(default_factory=dict)
    includes: Mapping[str, Callable[[Results], str]] = field(default_factory=dict)  # Markdown

    def carry_out(self, steps: Steps) -> "FinishedStudy":
        results = self.run(self.settings, steps)
        return FinishedStudy(self, results, self.quantities(results))


@dataclass(frozen=True)
class FinishedStudy:
    study: Study[Any, Any]
    results: Any
    quantities: Quantities

    @property
    def numbers(self) -> dict[str, Quantity]:
        return {name: each for name, each in self.quantities.items() if isinstance(each, Quantity)}

    def claims(self, draft: bool) -> list[dict[str, Any]]:
        """As claims.json has them. A draft gives no verdicts."""
        numbers, verdicts = self.numbers, {} if draft else self.verdicts()
        return [
            {
                "id": claim.id,
                "statement": claim.statement,
                "published": _published(claim),
                "tolerance": claim.allowed if isinstance(claim, Number) else None,
                "value": numbers[claim.id].value,
                "per_seed": list(numbers[claim.id].per_seed),
                "verdict": verdicts.get(claim.id),
                "source": None if isinstance(claim, Finding) else claim.source,
                "headline": claim.headline,
            }
            for claim in self.study.claims
        ]

    def claims_table(self, draft: bool) -> str:
        rows = zip(self.study.claims, self.claims(draft), strict=True)
        return page("_claims-table.jinja", rows=rows, level=100 * INTERVAL_LEVEL)

    def verdicts(self) -> dict[str, Verdict]:
        """All that a passage may assume: the claims, and any other true-or-false result."""
        numbers = self.numbers
        statements = {name: ours for name, ours in numbers.items() if ours.unit == "statement"}
        return {
            **{name: judge_statement(ours) for name, ours in statements.items()},
            **{claim.id: judge(claim, numbers[claim.id]) for claim in self.study.claims},
        }


def _published(claim: Claim) -> float | str | None:
    if isinstance(claim, Number):
        return claim.published
    return None if isinstance(claim, Finding) else "holds"


def of_one_run(published: Quantity) -> float:
    """The tolerance for a trained model's result that has no seeds to go by."""
    return {"percent": 3.0, "count": 5.0}.get(published.unit, ROUNDING)


def of_seeds(published: Quantity) -> float:
    """The same from their spread, with a floor, since seeds can agree by chance."""
    if len(published.per_seed) == 1 or published.unit == "residual":
        return of_one_run(published)
    floors = {"percent": 0.5, "count": 2.0, "statement": 0.5}
    least = floors.get(published.unit, 0.05 * abs(published.value))
    return max(SEED_SPREADS * published.sd, least, ROUNDING)
