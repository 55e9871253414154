"""The remedies. Each is a function that turns the audited model into candidates.

To add one, write its function here. It is also given the columns that leak, and returns no
candidate where it does not apply.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from analysis.audits._shortcut.audited import Audited
from analysis.audits._shortcut.models import Weighting
from analysis.audits._shortcut.remedies.candidates import Candidate

PENALTIES = (10.0, 40.0)

Build = Callable[[Audited, Sequence[str]], list[Candidate]]


@dataclass(frozen=True)
class Remedy:
    """One way to make a model lean less."""

    build: Build
    title: str
    meaning: str  # it follows the title, to make a sentence
    slow: bool = False  # it is dozens of fits, so it waits until the others have failed


REMEDIES: dict[str, Remedy] = {}


def remedy(title: str, meaning: str, **traits: Any) -> Callable[[Build], Build]:
    """List a remedy under its function's name, which `remedy=` and results.json use."""

    def listed(build: Build) -> Build:
        REMEDIES[build.__name__.replace("_", "-")] = Remedy(build, title, meaning, **traits)
        return build

    return listed


@remedy("Nuisance withheld", "holds the nuisance constant in the fit, as all with weights do")
def blind(model: Audited, flagged: Sequence[str]) -> list[Candidate]:
    return [replace(model.plain, without=model.withheld)] if model.withheld else []


@remedy("Reweighing", "makes label and nuisance independent, and keeps each class’s total")
def weighted(model: Audited, flagged: Sequence[str]) -> list[Candidate]:
    return _weighted(model)


@remedy("Feedback", "makes the forest pay a penalty for splitting on a column that leaks")
def feedback(model: Audited, flagged: Sequence[str]) -> list[Candidate]:
    if (own := getattr(model.plain.classifier, "diagnostic", None)) is None:
        return []
    told = replace(model.plain, without=model.withheld, feedback=True)
    diagnostic = "global" if own == "node" else own  # whose penalties are on another scale
    changes = ({"diagnostic": diagnostic, "penalty": penalty} for penalty in PENALTIES)
    return [replace(told, settings={**x, **change}) for change in changes for x in model.grid]


@remedy("Flagged columns dropped", "is reweighed, and cannot use the columns that leak")
def dropped(model: Audited, flagged: Sequence[str]) -> list[Candidate]:
    applies = 0 < len(flagged) < model.n_columns
    return [replace(x, without=(*x.without, *flagged)) for x in _weighted(model)] if applies else []


@remedy("Thresholds by level", "leave the scores as they are, and need the nuisance to predict")
def thresholds(model: Audited, flagged: Sequence[str]) -> list[Candidate]:
    """There must be scores, two classes, and a level that has enough of both."""
    rows, last = model.data.train, model.plain.classifier
    has_scores = hasattr(last, "predict_proba") or hasattr(last, "decision_function")
    n_classes_at = np.bincount(rows.group_levels, ~rows.small())
    applies = has_scores and len(set(rows.group_labels)) == 2 and n_classes_at.max() == 2
    cuts = {each.column: each.cuts for each in model.data.nuisances}
    return [replace(model.plain, cuts=cuts)] if applies else []


@remedy(
    "Matched recalls",
    "adjusts each group’s weight, round by round, towards equal accuracy within a class",
    slow=True,
)
def matched(model: Audited, flagged: Sequence[str]) -> list[Candidate]:
    """Only the second size of leaf, if there are several: leaves of one row hardly heed weights."""
    return _weighted(model, "matched")[:2][-1:]


def _weighted(model: Audited, equalise: Weighting = "independent") -> list[Candidate]:
    """Copies that do without the nuisance, one for each of the model's own settings."""
    blind = replace(model.plain, without=model.withheld, equalise=equalise)
    return [replace(blind, settings=x, resampled=not model.heeds_weights) for x in model.grid]
