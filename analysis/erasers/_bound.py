"""Proven limits on what any probe can read, from counting an eraser's few outputs."""

from dataclasses import dataclass

import numpy as np
from scipy.stats.contingency import crosstab

from analysis._arrays import Integers
from analysis._categories import renumber
from analysis._errors import InputError

BOUND_CONFIDENCE = 0.95


@dataclass(frozen=True)
class Bound:
    """A balanced accuracy on the concept, in percent, that no probe of erased rows exceeds.

    Attributes
    ----------
    value : float
        Exact on the rows that were counted, and an estimate for others like them.
    limit : float
        For the population that those rows came from, by default with 95% confidence. It holds only
        if they, or their subjects, are independent of each other and of the eraser's own rows.

    Examples
    --------
    >>> import numpy as np
    >>> from analysis.erasers import TransportEraser
    >>> features, concept = np.arange(800.0)[:, None], np.arange(800) // 400
    >>> eraser = TransportEraser(rank=0).fit(features[::2], concept[::2])
    >>> bound = eraser.bound(features[1::2], concept[1::2])
    >>> bound.value, round(bound.limit)
    (50.0, 56)
    """

    value: float
    limit: float


def check_confidence(confidence: float) -> None:
    if not 0 < confidence < 1:
        raise InputError(f"confidence must lie between 0 and 1, such as 0.95, not {confidence}.")


def finite_output_bound(
    outputs: Integers,
    concept: Integers,
    groups: Integers | None = None,
    confidence: float = BOUND_CONFIDENCE,
) -> Bound:
    """For an eraser with finitely many outputs, from the one that each held-out row gets.

    The best probe answers each output with the level under which it is likeliest. Counting
    overestimates that probe's score on average, and one row of a level with n rows moves the count
    by at most 1 / (n × levels). A subject moves it by the sum for its rows, so McDiarmid's
    inequality over subjects gives the limit.
    """
    check_confidence(confidence)
    counts = crosstab(outputs, concept).count
    sizes = counts.sum(axis=0)
    value = (counts / sizes).max(axis=1).sum() / len(sizes)
    reach = 1 / (len(sizes) * sizes[renumber(concept)])
    reach = reach if groups is None else np.bincount(renumber(groups), reach)
    margin = np.sqrt(-np.log(1 - confidence) / 2 * (reach @ reach))
    return Bound(100 * float(value), 100 * min(float(value + margin), 1.0))
