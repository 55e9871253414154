"""An audit's results.json, and the table of erasers in it. docs/outputs.md describes every key."""

from typing import Any

import pandas as pd

from analysis._inputs.names import remark
from analysis.audits._concept.question import Question
from analysis.audits._concept.verdict import EraserTrial, Verdict
from analysis.audits._result import Record

COLUMNS = {
    **dict.fromkeys(["name", "eraser"], "str"),
    "rank": "Int64",
    "codes": "Int64",
    "gate": "float",
    "concept": "float",
    "probe": "str",
    "limit": "float",
    "level": "object",
    "level_score": "float",
    **dict.fromkeys(["task", "readout", "variance", "score"], "float"),
    **dict.fromkeys(["hides", "recommended"], "bool"),
}


def facts(verdict: Verdict, warned: list[str]) -> Record:
    """Every key but the sentences. `warned` is what the erasers said while they were fitted."""
    question, before = verdict.question, _row(verdict, verdict.before)
    rows = [_row(verdict, each) for each in verdict.trials]
    remarks = [remark("warning", text=each) for each in warned]
    remarks += [remark("taken", name=question.take)] if question.take else []
    return {
        "recommended": verdict.recommended and _row(verdict, verdict.recommended),
        "closest": verdict.closest and _row(verdict, verdict.closest),
        "obstacle": verdict.obstacle,
        "more_rows": verdict.more_rows,
        "finding": verdict.finding,
        "chance": question.chance,
        "margin": float(question.margin),
        "min_score": None if question.min_score is None else float(question.min_score),
        "has_score": question.score is not None,
        "taken": question.take,
        "before": before,
        "erasers": rows,
        "probes": {
            name: {"before": before["probes"].get(name), "after": after}
            for name, after in rows[0]["probes"].items()
        },
        "overlap": verdict.overlap and verdict.overlap._asdict(),
        "data": _data(question),
        "remarks": [*question.data.remarks, *remarks],
    }


def erasers_table(record: Record) -> pd.DataFrame:
    table = pd.DataFrame(record["erasers"])
    table.index = pd.Index([title[0].upper() + title[1:] for title in table.title], name="title")
    return table[list(COLUMNS)].astype(COLUMNS)


def _row(verdict: Verdict, trial: EraserTrial) -> Record:
    candidate, scores = trial.candidate, trial.scores
    probes = {name: each.score for name, each in scores.probes.items()}
    probes = {"count": trial.concept} if trial.bound else probes
    ours: dict[str, Any] = {} if candidate.kind in {"user", "none"} else vars(candidate.eraser)
    exposed = scores.single.level if verdict.exposes_a_level(trial) else None
    return {
        "name": candidate.name,
        "title": candidate.title,
        "eraser": candidate.kind,
        **{setting: ours.get(setting) for setting in ("rank", "codes", "gate")},
        "concept": trial.concept,
        "probe": max(probes, key=probes.__getitem__),
        "probes": probes,
        "leaks": verdict.leaks(trial),
        "limit": trial.bound.limit if trial.bound else None,
        "level": None if exposed is None else verdict.question.concept.names[exposed],
        "level_score": None if exposed is None else scores.single.score,
        "task": scores.task.score if scores.task else None,
        "readout": scores.readout,
        "variance": scores.variance,
        "score": trial.score,
        "hides": verdict.hides(trial),
        "recommended": trial is verdict.recommended,
    }


def _data(question: Question) -> Record:
    data = question.data
    return {
        "concept": question.concept.column,
        "task": question.task.column if question.task else None,
        "group": data.subject,
        "pair": question.names(data.pair) if data.pair else None,
        "classes": question.concept.names,
        "scored_classes": question.names(question.scored),
        "unscored_classes": question.names(question.unscored),
        "task_classes": question.task.names if question.task else None,
        "width": question.width,
        "train_rows": len(question.train),
        "test_rows": len(question.test),
        "test_groups": len(set(question.test.subjects)),
        "pair_train_rows": question.sizes(question.train, question.scored).tolist(),
        "pair_test_rows": question.sizes(question.test, question.scored).tolist(),
        "dropped_rows": data.n_dropped,
        "outside_test": data.outside_test,
        "fitted_readout": data.readout is None,
    }
