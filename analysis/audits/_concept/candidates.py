"""The erasers that an audit tries. A new one is a function here, and its name in `ERASERS`.

All are chosen and fitted on the training rows alone. The held-out rows give the proofs.
"""

import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from itertools import product
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from analysis._arrays import Floats, as_floats
from analysis._categories import number_rows
from analysis._errors import InputError
from analysis._inputs.names import fold, quote
from analysis._inputs.rows import SEED
from analysis._probing.harness import variance_kept
from analysis._probing.probes import fit_linear, fit_readout
from analysis._probing.problem import Rows
from analysis.audits._concept.measuring import cells_of, pick_out
from analysis.audits._concept.question import Question, usual
from analysis.erasers import Eraser, LeaceEraser, MergingEraser, TransportEraser
from analysis.erasers._bound import BOUND_CONFIDENCE, finite_output_bound
from analysis.erasers._merging import NO_GATE
from analysis.erasers._privacy import LeftOutWarning
from analysis.erasers._transport import transport_family

RANKS = (2, 4, 8, 16)
CODED_RANKS, CODES = (1, 2, 4, 8), (2, 4, 8, 16, 32, 64)
SHUFFLES = 10
MOST_TRANSPORT_PROOFS = 3  # rank 0, and two with codes
GATES = (NO_GATE, 0.2, 0.05)


@dataclass(frozen=True)
class EraserCandidate:
    name: str  # by which a user takes it
    title: str  # within a sentence
    kind: str
    eraser: Any  # fitted
    has_proof: bool = False  # whether it has a `bound`

    @property
    def edit(self) -> Callable[[Any], Any]:
        return self.eraser if isinstance(self.eraser, Eraser) else self.eraser.transform

    def erase(self, features: Floats) -> Floats:
        """A user's eraser may work in place, return a tensor or change the width."""
        source = f"The output of the eraser {quote(self.name)}"
        erased = as_floats(self.edit(features.copy()), source)
        if erased.ndim != 2 or len(erased) != len(features) or not erased.size:
            raise InputError(f"{source} has shape {erased.shape}, for {len(features):,} rows.")
        return erased


def leace(question: Question) -> Iterator[EraserCandidate]:
    rows = question.train.of_classes(question.erased)
    eraser = LeaceEraser().fit(rows.features, rows.labels, group=rows.subjects)
    yield EraserCandidate("leace", "LEACE", "leace", eraser)


def transport(question: Question) -> Iterator[EraserCandidate]:
    """The task's class alone, then the codes that are likeliest to pass, then ranks without."""
    rows = question.train if question.pair_alone else question.train.of_classes(question.erased)
    ranks = {rank for rank in RANKS if rank < question.width}
    ranks |= {0} if np.ptp(question.classes_to_keep(rows)) else set()
    ranks |= set() if question.rank is None else {int(question.rank)}
    settings = [*((rank, None) for rank in ranks), *_choose_codes(question, rows)]
    settings.sort(key=lambda each: (bool(each[0] and not each[1]), each[0], each[1]))
    for eraser in _fit_transports(question, rows, settings):
        name, title = f"transport-{eraser.rank}", f"transport at rank {eraser.rank}"
        if codes := eraser.codes:
            name, title = f"{name}-codes-{codes}", f"{title} with {codes} codes"
        yield EraserCandidate(name, title, "transport", eraser, bool(codes or not eraser.rank))


def merging(question: Question) -> Iterator[EraserCandidate]:
    if question.data.pair is None or not question.pair_alone:
        return
    rows = question.train
    readout = question.data.readout or fit_readout(rows, partial(fit_linear, balanced=False))
    for gate in GATES:
        eraser = MergingEraser(*readout, question.data.pair, gate).fit(
            rows.features, group=rows.subjects
        )
        name, title = f"merging-{gate:g}", f"merging with a gate of {gate:g}"
        if gate == NO_GATE:
            name = title = "merging"
        yield EraserCandidate(name, title, "merging", eraser, has_proof=True)


def your_erasers(question: Question) -> Iterator[EraserCandidate]:
    rows = question.train.of_classes(question.erased)
    for name, given in question.erasers.items():
        eraser = deepcopy(given)
        eraser.fit(rows.features.copy(), np.searchsorted(sorted(question.erased), rows.labels))
        yield EraserCandidate(name, f"your eraser {quote(name)}", "user", eraser)


ERASERS = (leace, transport, merging)


def check_erasers(question: Question) -> None:
    """The user's own, and the name of any that is to be taken, before one is fitted."""
    families = "|".join(family.__name__ for family in ERASERS)
    ours, erasers = re.compile(rf"({families})(-[\d.]+(-codes-\d+)?)?"), question.erasers
    if question.take is not None and not ours.fullmatch(fold(question.take)):
        raise InputError(f"No eraser is called {quote(question.take)}. Try leace or transport-8.")
    if not isinstance(erasers, Mapping):
        raise InputError("erasers= takes a dict of names and erasers, such as {'mine': eraser}.")
    for name, eraser in erasers.items():
        if not isinstance(name, str) or not name.strip() or ours.fullmatch(fold(name)):
            raise InputError(f"Give the eraser {name!r} a name that is text and none of ours.")
        if isinstance(eraser, type) or not (
            hasattr(eraser, "fit") and hasattr(eraser, "transform")
        ):
            raise InputError(
                f"The eraser {quote(name)} must be an object with the methods "
                "fit(features, concept) and transform(features)."
            )


class _Forecast(NamedTuple):
    rank: int
    codes: int
    limit: float
    variance: float


def _choose_codes(question: Question, rows: Rows) -> set[tuple[int, int]]:
    """Rehearse the proof on training rows, and take the rank and codes that pass and keep most.

    That one may well fail on other rows, so one with fewer codes and room to spare goes with it.
    """
    is_checked = rows.held_out(max(2, round(len(question.train) / len(question.test))))
    checked, test = rows.take(is_checked), question.test.of_classes(question.scored)
    if not np.isin(question.scored, checked.labels).all():
        return set()
    coded = list(product((rank for rank in CODED_RANKS if rank <= question.width), CODES))
    try:
        with warnings.catch_warnings(action="ignore", category=LeftOutWarning):
            family = _fit_transports(question, rows.take(~is_checked), coded)
    except InputError:  # a part of the rows may leave a single level that has enough
        return set()

    # Of the held-out rows, this uses only how many each level and group has.
    proofs = MOST_TRANSPORT_PROOFS + len(GATES) * question.pair_alone
    confidence = 1 - (1 - BOUND_CONFIDENCE) / proofs
    constant = finite_output_bound(0 * test.labels, test.labels, test.subjects, confidence)
    allowance = constant.limit - constant.value
    scored, forecasts = checked.of_classes(question.scored), []
    shuffled = np.random.default_rng(SEED).permuted([scored.labels] * SHUFFLES, axis=1)
    typical = checked.take(usual(checked))
    for eraser in family:
        # With too few rows for all its codes, an eraser is no better than a smaller one.
        if eraser.codes is None or 2 * len(eraser.codebook_) <= eraser.codes:
            continue
        outputs = number_rows(eraser(scored.features))
        value = finite_output_bound(outputs, scored.labels).value
        # A count below what shuffled levels get is luck, which the held-out rows will not repeat.
        value = max(value, fmean(finite_output_bound(outputs, each).value for each in shuffled))
        exposed = pick_out([outputs], scored).low - 50 > question.margin
        limit = value + allowance + 100 * exposed
        variance = variance_kept(typical.features, eraser(typical.features), cells_of(typical))
        forecasts.append(_Forecast(eraser.rank, eraser.codes, limit, variance))

    chosen = set()
    for goal in question.goal, question.goal - allowance / 2:
        if forecasts:
            best = min(forecasts, key=lambda each: (max(each.limit, goal), -each.variance))
            chosen.add((best.rank, best.codes))
            forecasts = [each for each in forecasts if each.codes < best.codes]
    return chosen


def _fit_transports(question: Question, rows: Rows, settings: list[Any]) -> list[TransportEraser]:
    task = question.classes_to_keep(rows)
    labels = rows.labels, task if np.ptp(task) else None, rows.subjects
    return transport_family(rows.features, *labels, settings=settings, random_state=SEED)
