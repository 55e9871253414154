"""Do mistakes follow each level's usual class, or is a level only harder? The cures differ."""

import numpy as np

from analysis._arrays import Floats, Integers
from analysis._inputs.rows import GroupedRows
from analysis.audits._result import Record
from analysis.audits._shortcut.rates import Rates

_NEWTON_STEPS = 10
_LARGEST_LOGIT = 9


def find_pattern(rates: Rates, rows: GroupedRows, training: GroupedRows | None) -> Record:
    """Explain the groups' accuracies by logistic regression, adding one term at a time.

    First come the classes, then the levels, and then how over-represented the class is at the
    level: in `training`, or in the scored `rows` if the model's own are unknown.
    """
    counted = ~rates.groups["small"].to_numpy()
    # One group alone cannot show whether its level is hard for every class.
    counted &= np.bincount(rows.group_levels, counted)[rows.group_levels] > 1
    labels, levels = rows.group_labels[counted], rows.group_levels[counted]
    if len(set(labels)) < 2 or len(set(levels)) < 2:
        return {"kind": "unclear", "level": None}
    accuracy, sizes = rates.groups["accuracy"].to_numpy()[counted] / 100, rates.sizes[counted]
    lift, associated = _lift(rows if training is None else training, labels, levels)
    of_label, of_level = (np.equal.outer(each, np.unique(each)) for each in (labels, levels))
    terms = [of_label, of_level, lift[:, None]]
    (by_label, _), (by_level, _), (by_lift, slopes) = (
        _fit(np.hstack(terms[:n_terms]), accuracy, sizes) for n_terms in (1, 2, 3)
    )

    harder, usual = by_label - by_level, by_level - by_lift
    # With many rows even a trace is significant, so it must also be a fair part of the whole.
    if associated and slopes[-1] > 0 and _significant(usual, 1) and usual > harder / 4:
        return {"kind": "shortcut", "level": None}
    n_effects = of_level.shape[1] - 1
    n_rest = max(1, len(labels) - of_label.shape[1] - n_effects)
    # A shortcut learnt from rows that we have not seen would show in what levels leave unexplained.
    stands_out = harder / n_effects > 2 * by_level / n_rest or not _significant(by_level, n_rest)
    if _significant(harder, n_effects) and (stands_out or not (associated or training is None)):
        mean = of_label @ ((sizes * accuracy) @ of_label / (sizes @ of_label))
        lead = (sizes * (accuracy - mean)) @ of_level / np.sqrt(sizes @ of_level)
        hardest = of_level[:, lead.argmin()]
        return {"kind": "harder", "level": rates.groups["nuisance"][counted][hardest].iloc[0]}
    return {"kind": "uneven" if _significant(by_level, n_rest) else "unclear", "level": None}


def _lift(rows: GroupedRows, labels: Integers, levels: Integers) -> tuple[Floats, bool]:
    """For these groups, log(count / count under independence); and whether that is over chance."""
    shape = max(rows.labels.max(), labels.max()) + 1, max(rows.levels.max(), levels.max()) + 1
    counts = np.zeros(shape)
    counts[rows.group_labels, rows.group_levels] = rows.n_subjects
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    chi_squared = ((counts - expected) ** 2 / expected.clip(1e-9)).sum()
    lift = np.log((counts + 0.5) / (expected + 0.5))
    return lift[labels, levels], _significant(chi_squared, (shape[0] - 1) * (shape[1] - 1))


def _fit(terms: Floats, accuracy: Floats, sizes: Floats) -> tuple[float, Floats]:
    """The deviance and coefficients. By hand, so that `audit_predictions` needs only NumPy."""
    logits, fitted = np.zeros(len(sizes)), np.full(len(sizes), 0.5)
    for _ in range(_NEWTON_STEPS):
        variance = fitted * (1 - fitted)
        weighted, target = terms.T * (sizes * variance), logits + (accuracy - fitted) / variance
        coefficients = np.linalg.lstsq(weighted @ terms, weighted @ target, rcond=1e-10)[0]
        logits = (terms @ coefficients).clip(-_LARGEST_LOGIT, _LARGEST_LOGIT)
        fitted = 1 / (1 + np.exp(-logits))
    seen, expected = np.array([accuracy, 1 - accuracy]), np.array([fitted, 1 - fitted])
    return float(2 * (sizes * seen * np.log(seen.clip(1e-12) / expected)).sum()), coefficients


def _significant(chi_squared: float, degrees: int) -> bool:
    """Two standard deviations above the mean, which is close to the 5% level."""
    return bool(chi_squared > degrees + 2 * np.sqrt(2 * degrees))
