"""Trying remedies. Training rows choose one; held-out rows report on it, and can only veto it."""

from collections.abc import Sequence
from dataclasses import dataclass

from sklearn.pipeline import Pipeline

from analysis._errors import InputError
from analysis._inputs.dataset import Table
from analysis._inputs.names import listing, option, quote
from analysis._steps.running import Steps
from analysis.audits._result import Record
from analysis.audits._shortcut.audited import Audited
from analysis.audits._shortcut.fitting import quietly
from analysis.audits._shortcut.privacy import is_portable, redact
from analysis.audits._shortcut.record import NO_REMEDIES, flagged
from analysis.audits._shortcut.remedies.candidates import Candidate, Trials
from analysis.audits._shortcut.remedies.choice import MOST_SHIFT, Choice, choose, compare
from analysis.audits._shortcut.remedies.measuring import Tried, measure, threshold_rule, try_remedy
from analysis.audits._shortcut.remedies.methods import REMEDIES
from analysis.audits._shortcut.users_model import UnlikeCopyError


@dataclass(frozen=True)
class TakenRemedy:
    """The remedy that was asked for or else advised, and what it takes to fit it again."""

    model: Pipeline
    candidate: Candidate
    plain: Candidate
    data: Table

    def refit(self) -> Pipeline:
        with quietly():
            everything = self.data.undivided(lambda rows: rows.features)
            return Trials(self.plain, everything).remedied(self.candidate)[0]


def try_remedies(
    audited: Audited, found: Record, asked: str | None, steps: Steps
) -> tuple[Record, TakenRemedy | None]:
    """The remedies' part of results.json, and any that is taken. `found` is the rest of it."""
    data, leans = audited.data, found["leans"]
    with quietly(), steps.timed("Remedies"):
        tried, errors = _try_all(
            audited, flagged(found["leaks"]), asked, found["margin"] if leans else None
        )
    if asked and (error := errors.get(asked) or errors.get("ordinary")):
        raise InputError(f"{option('remedy', asked)} could not be fitted: {error}") from error
    failures = {
        x: redact(str(error), [data.train.features, data.test.features])
        for x, error in errors.items()
    }
    if not tried:
        differs = isinstance(errors["ordinary"], UnlikeCopyError)
        why = {"reason": "no refit", "failures": failures, "copy_differs": differs}
        return NO_REMEDIES | why, None

    choice, methods = _choose(audited, tried), measure(audited, tried)
    reason = _reason(leans, choice, methods)
    nearest = next(iter(choice.qualified or choice.cutting), None) if leans else None
    advised = nearest if reason == "recommended" else None
    name = asked or advised
    record = NO_REMEDIES | {
        "recommended": advised,
        "remedy": name,
        "reason": reason,
        "nearest": nearest,
        "without_nuisance": next((x for x in choice.qualified if not tried[x].by_level), None),
        "gain": advised and methods[advised]["gain"],
        "methods": {x: each | {"cv_price": choice.prices[x]} for x, each in methods.items()},
        "failures": failures,
        "tuned": audited.scorer.can_tune,
        "validated_rows": len(audited.trials.y),
        "thresholds": name and threshold_rule(data, tried[name]),
        "portable": name and is_portable(tried[name].model, data.train.features),
    }
    shown = {x: tried[x].model for x in ("ordinary", name) if x and not tried[x].by_level}
    record["credit"] = audited.credit(shown, data)
    if name is None:
        return record, None
    return record, TakenRemedy(tried[name].model, tried[name].candidate, audited.plain, data)


def _try_all(
    audited: Audited, leaking: Sequence[str], asked: str | None, aim: float | None
) -> tuple[dict[str, Tried], dict[str, Exception]]:
    """The cheap remedies, then the slow ones if there is a gap to `aim` at and none gets there."""
    try:
        audited.check(audited.trials)
        tried = {"ordinary": try_remedy(audited, [audited.plain])}
    except Exception as error:  # a user's estimator can fail in any way
        return {}, {"ordinary": error}
    built, errors = {}, {}
    for name, each in REMEDIES.items():
        try:
            built[name] = each.build(audited, leaking)
        except Exception as error:
            errors[name] = error
    offered = [name for name in built if built[name]]
    if asked is not None and asked not in (*offered, *errors):
        others = f"Give {option('remedy')} one of {listing(offered)}." if offered else "None fits."
        raise InputError(f"There is no remedy {quote(asked)} for this model and table. {others}")

    def still_needed() -> bool:
        best = _choose(audited, tried).qualified[:1]
        return aim is not None and all(tried[name].validated["gap"] > aim for name in best)

    for name in sorted(offered, key=lambda name: REMEDIES[name].slow):
        if name == asked or not REMEDIES[name].slow or still_needed():
            try:
                tried[name] = try_remedy(audited, built[name])
            except Exception as error:
                errors[name] = error
    return tried, errors


def _choose(audited: Audited, tried: dict[str, Tried]) -> Choice:
    changes = compare({name: each.right for name, each in tried.items()}, audited.scorer)
    shifting = [name for name, each in tried.items() if each.shift > MOST_SHIFT]
    return choose(changes, [name for name, each in tried.items() if each.by_level], shifting)


def _reason(leans: bool | None, choice: Choice, methods: Record) -> str:
    if not leans:
        return "not needed"
    if not choice.qualified:
        return "dear" if choice.cutting else "no cut"
    held_out = methods[choice.qualified[0]]
    no_smaller = held_out["cut"] and held_out["cut"]["points"] <= 0
    return "not confirmed" if no_smaller or held_out["coin_toss"] else "recommended"
