"""The audit of a table: get the model's answers, judge them, find the leaks, then try remedies.

What fits a model is imported where it is needed, so that `audit_predictions` loads no learner.
"""

from typing import Any

import numpy as np
import pandas as pd

from analysis._errors import InputError
from analysis._inputs.categories import in_reading_order
from analysis._inputs.dataset import Table
from analysis._inputs.names import option
from analysis._inputs.remarks import remarks_on_features
from analysis._steps.running import Steps
from analysis.audits._result import Record, make_record
from analysis.audits._shortcut.record import NO_REMEDIES, flagged
from analysis.audits._shortcut.result import ShortcutAudit
from analysis.audits._shortcut.verdict import refine, verdict


def run(
    data: Table, steps: Steps, margin: float, model: Any = None, remedy: str | None = None
) -> ShortcutAudit:
    """All of `audit_shortcut` that follows the checks of its table."""
    for name, given in {"model": model, "remedy": remedy if data.scores is None else None}.items():
        if data.predictions is not None and given is not None:
            raise InputError(
                f"With {option('predictions')} nothing is fitted, so leave out {option(name)}."
            )
    encoded, audited, predicted = data.train.features, None, data.predicted
    if data.columns or data.scores is not None:
        from analysis.audits._shortcut.audited import from_forest, from_model, from_scores
        from analysis.audits._shortcut.inputs import encode

        encoded = encode(data.train)
    if predicted is None:
        with steps.timed("An ordinary forest" if model is None else "Your model"):
            audited = (
                from_forest(data, encoded.columns) if model is None else from_model(model, data)
            )
        data, predicted = data.noting(*audited.remarks), audited.predicted

    with steps.timed("Leaning and leaks"):
        data, n_cuts = refine(data, predicted, margin)
        found = verdict(data, predicted, margin, n_cuts)
        inputs = list(map(str, audited.plain.columns if audited else data.columns))
        encoded = encoded.loc[:, encoded.columns.isin(inputs)]
        found |= _examine_columns(data, encoded, inputs, found["nuisances"][-1])
    found |= {"model": "predictions", "flips": []} | (audited.facts if audited else {})
    found["data"] = _describe(data, encoded, int((predicted >= len(data.classes)).sum()))

    audited = from_scores(data) if data.scores is not None else audited
    if remedy is not None and audited is None:
        raise InputError(f"There are too few rows to try {option('remedy', remedy)} on.")
    remedies, taken = NO_REMEDIES, None
    if audited:
        from analysis.audits._shortcut.remedies.repair import try_remedies

        remedies, taken = try_remedies(audited.with_levels(data), found, remedy, steps)
    return ShortcutAudit(make_record("shortcut", found | remedies), taken)


def _examine_columns(
    data: Table, encoded: pd.DataFrame, inputs: list[str], crossing: Record
) -> Record:
    """`encoded` has those of the model's `inputs` that are features with something to teach."""
    remarks = (*data.remarks, *remarks_on_features(data, inputs, set(encoded.columns)))
    if encoded.empty:
        return {"finding": "untestable", "leaks": None, "remarks": remarks}
    from analysis.audits._shortcut.leaks import measure_leaks

    headline = np.zeros(len(data.train), bool)
    for group in crossing["ends"]:
        label, level = data.test.group_labels[group], data.test.group_levels[group]
        headline |= (data.train.labels == label) & (data.train.levels == level)
    leaks = measure_leaks(data.train.codes, encoded, headline)
    finding = leaks and ("leak" if flagged(leaks) else "none")
    return {"finding": finding or "untestable", "leaks": leaks, "remarks": remarks}


def _describe(data: Table, encoded: pd.DataFrame, n_unknown_answers: int) -> Record:
    return {
        "label": data.label.column,
        "nuisance": data.nuisance.column,
        "group": data.subject,
        "predictions": data.predictions,
        "classes": data.label.names,
        "levels": data.nuisance.names,
        "cuts": data.nuisance.cuts,
        "quantiles": data.quantiles and int(data.quantiles),
        "columns": in_reading_order(set(encoded.columns)),
        "train_rows": 0 if data.predictions else len(data.train),
        "test_rows": len(data.test),
        "dropped_rows": data.n_dropped,
        "seen_rows": data.n_seen,
        "unknown_answers": n_unknown_answers,
        "outside_test": data.outside_test,
    }
