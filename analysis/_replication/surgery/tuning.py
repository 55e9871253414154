"""The bar that an eraser must pass, and the step that chooses coded transport's one setting.

The rule uses the first network's validation images, and neither withheld property:

1. The gate is the one at which merging leaves most room under both limits of the bar.
2. Among the ranks and numbers of codes whose counted bound passes the bar at that gate, take the
   one that keeps most of the variance within the two classes. If none passes, take the one with
   the lowest bound.
"""

from collections.abc import Mapping
from itertools import product

import numpy as np

from analysis._probing.problem import Rows
from analysis._replication.surgery.edits import Coding, Surgeon, bound, kept
from analysis._replication.surgery.settings import Effort, Model, Parts, SurgerySettings
from analysis.erasers._merging import NO_GATE, caught, recovery_bound

CHANCE = 50
# An eraser passes if a probe of the pair comes within the first of these of chance, while the
# other classes lose fewer points than the second.
HIDDEN_WITHIN = 5
SPARED_WITHIN = 2
BAR = CHANCE + HIDDEN_WITHIN
GATES = (NO_GATE, 0.4, 0.3, 0.2, 0.1, 0.05, 0.02, 0.01)


def passes(pair: float, cost: float = 0) -> bool:
    return pair < BAR and cost < SPARED_WITHIN


def choose_coding(model: Model, settings: SurgerySettings, seed: int) -> Coding:
    return choose(Parts.of(model, settings), settings.effort, seed)


def choose(parts: Parts, effort: Effort, seed: int) -> Coding:
    gate = choose_gate({each: try_gate(parts, parts.validation, each) for each in GATES})
    images, tried = parts.validation.of_classes(parts.pair), {}
    for rank, codes in product(effort.ranks, effort.codes):
        coding = Coding(gate, rank, codes, effort.rounds)
        edit = Surgeon(parts, coding, seed).transport()
        tried[coding] = bound(edit, images).value, kept(edit, images)
    return least_distorting(tried)


def try_gate(parts: Parts, images: Rows, gate: float) -> tuple[float, float]:
    """Merging's bound, and the points that it costs the other classes under the model's readout."""
    logits, labels = parts.logits(images.features), images.labels
    catches, others = caught(logits, parts.pair, gate), ~np.isin(labels, parts.pair)
    lost = np.sum(catches & others & (logits.argmax(axis=1) == labels))
    return recovery_bound(catches, labels, parts.pair).value, 100 * lost / max(others.sum(), 1)


def choose_gate(tried: Mapping[float, tuple[float, float]]) -> float:
    """From each gate's bound and cost."""
    used = {
        gate: max((left - CHANCE) / HIDDEN_WITHIN, cost / SPARED_WITHIN)
        for gate, (left, cost) in tried.items()
    }
    return min(used, key=used.__getitem__)


def least_distorting(tried: Mapping[Coding, tuple[float, float]]) -> Coding:
    """From each setting's bound, and the variance that it keeps."""
    passing = {coding: share for coding, (left, share) in tried.items() if passes(left)}
    return max(passing, key=passing.__getitem__, default=min(tried, key=tried.__getitem__))
