"""What a remedy does, in cross-validation and on the held-out rows, as results.json has it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from analysis._arrays import Floats, Integers, Mask
from analysis._inputs.dataset import Table
from analysis._inputs.rows import FEWEST
from analysis.audits._result import Record
from analysis.audits._shortcut.audited import Audited, read_answers
from analysis.audits._shortcut.fitting import class_scores
from analysis.audits._shortcut.rates import Scorer, measure_rates
from analysis.audits._shortcut.remedies.candidates import Candidate
from analysis.audits._shortcut.remedies.choice import compare, contrast
from analysis.audits._shortcut.remedies.methods import REMEDIES

_FAIR_ERROR = 1 / 10  # of a class's share: a mean probability so near it is calibrated


@dataclass(frozen=True)
class Tried:
    """A remedy's best candidate, fitted. The answers and probabilities are for held-out rows."""

    candidate: Candidate
    model: Pipeline
    right: Mask  # out of fold
    validated: Record  # its scores out of fold
    trials: list[Record]  # and those of every candidate
    answers: Integers
    probabilities: Floats | None
    shift: float  # of the shares of the answers, as the training rows forecast it

    @property
    def by_level(self) -> bool:
        return self.candidate.cuts is not None


def try_remedy(audited: Audited, candidates: Sequence[Candidate]) -> Tried:
    """Fit the candidate whose mean over groups is best in cross-validation."""
    trials, data, is_plain = audited.trials, audited.data, candidates[0] is audited.plain
    answer = trials.own_answers if is_plain else trials.answers
    best, right = trials.best(candidates, answer, audited.scorer)
    scores = [
        {"settings": _settings(candidate), **_validated(audited.scorer, each)}
        for candidate, each in zip(candidates, right, strict=False)
    ]
    chosen = candidates[best]
    model, shift, answers = trials.fitted(chosen), 0.0, audited.predicted
    if not is_plain:
        model, shift = trials.remedied(chosen)
        answers = read_answers(model.predict(data.test.features), data)
    probabilities = None
    if hasattr(model[-1], "predict_proba"):
        probabilities = class_scores(
            model[-1], model[:-1].transform(data.test.features), data.classes
        )
    return Tried(chosen, model, right[best], scores[best], scores, answers, probabilities, shift)


def measure(audited: Audited, tried: Mapping[str, Tried]) -> dict[str, Record]:
    """Each method on the held-out rows, beside the audited model."""
    data, scorer, before = audited.data, audited.test_scorer, tried["ordinary"]
    right = {name: each.answers == data.test.labels for name, each in tried.items()}
    methods = {}
    for name, change in compare(right, scorer).items():
        remedy, after = REMEDIES.get(name), tried[name]
        rates = measure_rates(scorer, right[name], data.label, data.nuisance)
        losses = (change.before[0] - change.after[0]) * ~scorer.small
        pays = rates.groups.iloc[losses.argmax()][["label", "nuisance"]].to_dict()
        methods[name] = {
            "title": remedy.title if remedy else "No remedy",
            "meaning": remedy.meaning if remedy else "is the audited model",
            "needs_nuisance": after.by_level,
            "settings": after.validated["settings"],
            **rates.record(),
            **_answers(data, before.answers, after.answers),
            "cut": asdict(contrast(change.cut)) if scorer.rivals else None,
            "price": asdict(contrast(change.price[1])),
            "price_in": change.price[0],
            "gain": asdict(contrast(scorer.worst(change.after) - scorer.worst(change.before))),
            "coin_toss": not change.keeps_skill,
            "pays": pays if losses.max() > 0 else None,
            "miscalibrated": _miscalibrated(data, before, after),
            "cross_validation": after.trials,
        }
    return methods


def threshold_rule(data: Table, taken: Tried) -> Record | None:
    """The `label` that a remedy answers above each level's threshold, if it has any."""
    if not taken.by_level:
        return None
    rule = taken.model[-1]
    label = data.label.names[list(data.classes).index(rule.high_)]
    return {"label": label, "levels": rule.thresholds_, "common": rule.common_}


def _settings(candidate: Candidate) -> Record:
    weighted = {"weighted": candidate.equalise != "none"}
    return {**weighted, **candidate.settings} if candidate.settings else {}


def _validated(scorer: Scorer, right: Mask) -> Record:
    accuracy = scorer.accuracy(right)
    gap = float(scorer.gap(accuracy)) if scorer.rivals else None
    return {"gap": gap, **scorer.summary(accuracy)}


def _answers(data: Table, before: Integers, after: Integers) -> Record:
    """How often each class is the answer. Of two classes, the second is the positive one."""
    names, labels = data.label.names, data.test.labels
    was, now = (100 * (x[:, None] == np.arange(len(names))).mean(axis=0) for x in (before, after))
    has_precision = len(names) == 2 and now[1] > 0
    return {
        "answer_shares": dict(zip(names, now.tolist(), strict=True)),
        "answer_shift": float(np.abs(now - was).max()),
        "precision": float(100 * (labels[after == 1] == 1).mean()) if has_precision else None,
    }


def _miscalibrated(data: Table, before: Tried, after: Tried) -> Record | None:
    """The class and level whose mean probability the remedy takes furthest from the truth.

    None unless the error grows by more than noise would explain.
    """
    if before.probabilities is None or after.probabilities is None:
        return None
    rows = data.test
    truth = rows.labels[:, None] == np.arange(len(data.classes))
    levels, sizes = np.unique(rows.levels, return_counts=True)
    share, was, now = (
        pd.DataFrame(each).groupby(rows.levels).mean().to_numpy()
        for each in (truth, before.probabilities, after.probabilities)
    )
    spread = np.maximum(share * (1 - share), now * (1 - now))
    allowed = np.maximum(2 * np.sqrt(spread / sizes[:, None]), _FAIR_ERROR * spread)
    excess = (np.abs(now - share) - np.abs(was - share) - allowed) * (sizes >= FEWEST)[:, None]
    first = 1 if len(data.classes) == 2 else 0  # of two classes, each mirrors the other
    level, label = np.unravel_index(excess[:, first:].argmax(), excess[:, first:].shape)
    if excess[place := (level, label + first)] <= 0:
        return None
    group = {"label": data.label.names[place[1]], "nuisance": data.nuisance.names[levels[level]]}
    found = {"share": share, "before": was, "after": now}
    return group | {key: float(100 * each[place]) for key, each in found.items()}
