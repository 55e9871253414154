"""A table of a settings file, and the chapter that it asks for.

A key's `description` completes the message "it must be …".
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from analysis._document.templates import Markdown, passages
from analysis._inputs.images.data import Data
from analysis._inputs.names import Remark
from analysis._replication.study import Study

# Nothing is concluded from a model unless it is clearly this far from chance towards no errors.
CHANCE_MARGIN = 0.1
MAX_SEEDS = 20
_LARGEST_SEED = 2**32 - 1


def _no_truth_value(value: object) -> object:
    """pydantic would take `true` for 1, or in its strict mode refuse 3.0."""
    if isinstance(value, bool):
        raise ValueError
    return value


def _all_different(seeds: tuple[int, ...]) -> tuple[int, ...]:
    if len(set(seeds)) < len(seeds):
        raise ValueError
    return seeds


def between(low: int, high: int, kind: str = "a whole number") -> Any:
    return Field(ge=low, le=high, description=f"{kind} from {low:,} to {high:,}")


def text(longest: int) -> Any:
    description = f"text in quotes, of 1 to {longest:,} characters"
    return Field(min_length=1, max_length=longest, description=description)


Whole = Annotated[int, BeforeValidator(_no_truth_value)]
Share = Annotated[
    float,
    BeforeValidator(_no_truth_value),
    Field(ge=0, le=1, description="a share from 0 to 1, such as 0.05 for 5%"),
]
Text = Annotated[str, text(1_000)]
Names = Annotated[tuple[str, ...], Field(description='a list of names, as in ["a", "b"]')]
Seeds = Annotated[
    tuple[Annotated[Whole, between(0, _LARGEST_SEED)], ...],
    Field(
        min_length=1,
        max_length=MAX_SEEDS,
        description=f"a list of 1 to {MAX_SEEDS} different whole numbers from 0 to "
        f"{_LARGEST_SEED:,}, such as [0, 1, 2]",
    ),
    AfterValidator(_all_different),
]


class Keys(BaseModel):
    """A default that its key would refuse stands for no value, or for one that suits the data."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, str_strip_whitespace=True, coerce_numbers_to_str=True
    )


class KeyFault(Exception):
    """A key that does not suit the data. Its arguments are the key and the rest of a sentence."""


@dataclass(frozen=True)
class Planning:
    """What a table needs, beside its own keys, to plan its chapter."""

    folder: Path  # of the settings file
    quick: bool
    images: Callable[[str], Data]  # by name, and read once however many tables name them


@dataclass(frozen=True)
class Chapter:
    """A study on a user's settings, and what its template needs."""

    study: Study[Any, Any]  # with the user's settings and no claims
    keys: Mapping[str, Any]  # each that applies, with the value that is used
    data: Mapping[str, Any]  # as `Data.record` gives it
    remarks: Sequence[Remark]  # on what was read
    record: Callable[[Any], Mapping[str, Any]]  # from the results, all that the template reads

    def tell(self, table: str, results: Any) -> tuple[dict[str, Markdown], list[Any]]:
        """The blocks of report/variation-TABLE.jinja, and the figures that they place.

        The template gives each figure words that say how to read it, and not what it shows.
        """
        published, placed = {each.id: each for each in self.study.figures}, {}

        def figure(id: str, title: str, alt: str, caller: Callable[[], str]) -> str:
            placed[id] = replace(published[id], title=title, caption=caller(), alt=alt, assumes={})
            return f"{{{{< include figures/_{id}.qmd >}}}}\n"

        record = {**self.record(results), "remarks": self.remarks, "figure": figure}
        return passages(f"variation-{table}.jinja", **record), [
            (x, results) for x in placed.values()
        ]
