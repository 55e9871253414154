"""The concept audit as a function."""

import io
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, cast

import pandas as pd
from numpy.typing import ArrayLike
from rich.console import Console
from sklearn.preprocessing import FunctionTransformer
from threadpoolctl import threadpool_limits

from analysis._errors import InputError
from analysis._inputs.embeddings import from_arrays
from analysis._inputs.names import match_name
from analysis._probing.structure import ExactStructure
from analysis._steps.running import Steps
from analysis.audits._concept.candidates import (
    ERASERS,
    EraserCandidate,
    check_erasers,
    your_erasers,
)
from analysis.audits._concept.measuring import measure
from analysis.audits._concept.question import MARGIN, Question
from analysis.audits._concept.record import erasers_table, facts
from analysis.audits._concept.verdict import EraserTrial, Finding, Verdict, prove
from analysis.audits._result import Audit, Record, make_record
from analysis.erasers import Eraser

if TYPE_CHECKING:
    from analysis._document.figure import Figure

# Counts of values. On small inputs more threads only wait for each other.
_MOST_FOR_ONE_THREAD = 2_000_000
_MOST_WITHOUT_PROGRESS = 500_000


@dataclass(frozen=True, eq=False, repr=False)
class ConceptAudit(Audit):
    """What `audit_concept` returns, besides the `answer`, `cautions` and `notes` of every audit.

    Attributes
    ----------
    recommended : Eraser or None
        The fitted eraser that keeps most among those whose proven limit is within the margin. Call
        it on an array, a DataFrame or a tensor whose last axis holds the features.
    erasers : DataFrame
        A row for each eraser tried, with the ``name`` that `take` knows it by. ``concept`` is the
        best probe's score after it, and ``limit`` a proven one, where there is a proof. ``task``,
        ``variance`` and ``score`` say what it keeps.
    eraser : Eraser
        LEACE, whether or not it works.
    finding : {"recoverable", "nonlinear", "undetermined", "not found", "inseparable"}
        What the probes show of the concept after LEACE.
    """

    _fitted: Mapping[str, Any]

    @property
    def recommended(self) -> Eraser | None:
        row = self._record["recommended"]
        return self.take(row["name"]) if row else None

    @property
    def erasers(self) -> pd.DataFrame:
        return erasers_table(self._record)

    @property
    def eraser(self) -> Eraser:
        return cast(Eraser, self.take("leace"))

    @property
    def finding(self) -> Finding:
        return cast(Finding, self._record["finding"])

    def take(self, name: str) -> Any:
        """Any eraser that was tried, as it was fitted and audited.

        Parameters
        ----------
        name : str
            From the column ``name`` of `erasers`, such as ``"leace"`` or ``"transport-8"``.

        Returns
        -------
        Eraser, or the fitted copy of one of your own
        """
        return self._fitted[_find(name, list(self._fitted))]

    def _files(self) -> dict[str, bytes]:
        saved = {"eraser": self.eraser, "recommended": self.recommended}
        if taken := self._record["taken"]:
            saved[taken] = self.take(taken)
        return {f"{name}.npz": _as_bytes(each) for name, each in saved.items() if each is not None}

    def _main_table(self) -> pd.DataFrame:
        shown = ["name", "concept", "limit", "task", "variance", "score", "recommended"]
        return self.erasers[shown].dropna(axis="columns", how="all")

    def _figures(self) -> "Sequence[Figure[Record]]":
        from analysis.audits._concept.figures import trade_off

        return [trade_off]


def audit_concept(
    features: ArrayLike,
    concept: ArrayLike,
    task: ArrayLike | None = None,
    *,
    group: ArrayLike | None = None,
    margin: float = MARGIN,
    erasers: Mapping[str, Any] | None = None,
    score: Callable[[Any], float] | None = None,
    min_score: float | None = None,
    rank: int | None = None,
    pair: Sequence[Any] | None = None,
    weight: ArrayLike | None = None,
    bias: ArrayLike | None = None,
    test_features: ArrayLike | None = None,
    test_concept: ArrayLike | None = None,
    test_task: ArrayLike | None = None,
    test_group: ArrayLike | None = None,
) -> ConceptAudit:
    """Try to erase a concept from features in several ways, and recommend one that is proven to.

    A probe that succeeds shows that the concept is still there, and one that fails shows nothing.
    So only an eraser with few outputs is recommended: counting them on held-out rows limits every
    possible probe, with 95% confidence, on rows like those. A long audit shows its progress.

    Parameters
    ----------
    features : array, DataFrame or tensor of shape (n_rows, width)
    concept : array-like of shape (n_rows,)
        What to erase, with any number of levels. Rows are matched by position, and those with a
        missing label are dropped.
    task : array-like of shape (n_rows,), optional
        The classes to keep.
    group : array-like of shape (n_rows,), optional
        Rows that are not independent, such as one speaker's, share a value. No split divides them.
    margin : float, default 10
        How many points of balanced accuracy over chance a proven limit may leave.
    erasers : dict, optional
        Your own methods by name, to face the same probes. A copy of each is given arrays, through
        ``fit(features, concept)`` and ``transform(features)``. The levels are numbered from 0.
    score : callable, optional
        Your own measure of an edit, where higher is better. It is called with each eraser as a
        function of features, and once with a function that changes nothing.
    min_score : float, optional
        No eraser that scores less is advised.
    rank : int, optional
        Also try transport at this rank, with no codes.
    pair : two levels of the concept, optional
        Erase only the distinction between these. With no task, the other levels are what is kept.
    weight, bias : of shape (n_classes, width) and (n_classes,), optional
        A linear readout of the task or, if there is none, of the concept, in sorted class order.
    test_features, test_concept, test_task, test_group : optional
        Rows to judge on. By default a seeded third of each level is held out.

    Returns
    -------
    ConceptAudit
        With the `answer` in sentences, the `recommended` eraser, and the table of `erasers`.

    Examples
    --------
    >>> import numpy as np
    >>> generator = np.random.default_rng(0)
    >>> gender, job = generator.integers(2, size=(2, 2400))
    >>> features = generator.normal(size=(2400, 4))
    >>> features[:, :2] += 3 * np.c_[gender, job]
    >>> audit = audit_concept(features, gender, task=job)
    >>> audit.recommended(features).shape, audit.take("leace")(features).shape
    ((2400, 4), (2400, 4))
    """
    is_long = math.prod(getattr(features, "shape", ())) > _MOST_WITHOUT_PROGRESS
    console = Console(stderr=True, quiet=not is_long)
    console.print("Reading the features.")
    rows = from_arrays(
        features,
        concept,
        task,
        group=group,
        test_features=test_features,
        test_concept=test_concept,
        test_task=test_task,
        test_group=test_group,
        pair=pair,
        weight=weight,
        bias=bias,
    )
    question = Question(rows, margin, rank, {} if erasers is None else erasers, score, min_score)
    with closing(Steps(console=console)) as steps:
        return run(question, steps)


def run(question: Question, steps: Steps) -> ConceptAudit:
    """Fit, score, probe, prove. The user's own code runs early, since it is likeliest to fail."""
    check_erasers(question)
    threads = 1 if question.train.features.size <= _MOST_FOR_ONE_THREAD else None
    with threadpool_limits(threads), steps.timed("Choose and fit the erasers"):
        candidates, warned = _fit(question)
    if question.take is not None:
        question = replace(question, take=_find(question.take, [each.name for each in candidates]))
    tried = [EraserCandidate("none", "no edit", "none", FunctionTransformer()), *candidates]
    prices = [_score(question, each, steps) for each in tried]
    with threadpool_limits(threads):
        structure = ExactStructure(question.train.features[question.for_structure])
        scores = []
        for each in tried:
            with steps.timed(f"Probe after {each.title}"):
                scores.append(measure(question, each.erase, None if each.has_proof else structure))
        before, *trials = map(EraserTrial, tried, scores, prove(question, tried), prices)
    record = make_record("concept", facts(Verdict(question, before, trials), warned))
    return ConceptAudit(record, {each.name: each.eraser for each in candidates})


def _fit(question: Question) -> tuple[list[EraserCandidate], list[str]]:
    """The fitted erasers, and their warnings, such as of rows that they left out."""
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as said:
        candidates = [each for family in (*ERASERS, your_erasers) for each in family(question)]
    for each in candidates:
        if isinstance(each.eraser, Eraser):
            each.eraser.columns = question.data.columns or None
    notes = (str(each.message) for each in said if issubclass(each.category, UserWarning))
    return candidates, list(dict.fromkeys(notes))


def _score(question: Question, candidate: EraserCandidate, steps: Steps) -> float | None:
    """A score that is not finite, such as a perplexity that overflowed, counts as the worst."""
    if question.score is None:
        return None
    with steps.timed(f"Score {candidate.title}"):
        given = question.score(candidate.edit)
    try:
        score = float(given)
    except (TypeError, ValueError, RuntimeError):
        raise InputError(f"score= must return one number, not {type(given).__name__}.") from None
    return score if math.isfinite(score) else None


def _find(name: str, names: list[str]) -> str:
    return match_name(str(name), names, kind="eraser", source="The audit")


def _as_bytes(eraser: Eraser) -> bytes:
    eraser.save(file := io.BytesIO())
    return file.getvalue()
