"""What report/variation-network.jinja says of the results.

As in the audits, something is claimed only when a confidence limit lies beyond a stated line.
"""

from typing import Any

import numpy as np

from analysis._arrays import Integers
from analysis._document.marks import printed_mean
from analysis._probing.figures.layouts import MOST_CLASSES
from analysis._probing.intervals import ALPHA, weighted_sum
from analysis._replication.surgery.quantities import COLUMNS, CROSSING_COUNT, erasers_table
from analysis._replication.surgery.steps import SurgeryResults
from analysis._replication.surgery.tuning import BAR
from analysis._replication.variation.chapter import CHANCE_MARGIN
from analysis.datasets._images import image_shape
from analysis.erasers._merging import NO_GATE

TABLE_COLUMNS = COLUMNS | {"variance": ("variance",), "others-best": ("others",)}


def record(results: SurgeryResults) -> dict[str, Any]:
    settings, names = results.settings, results.class_names
    sizes = np.bincount(results.labels)
    pair_sizes, classes = sizes[list(results.pair)], _classes(results, sizes)
    accuracy, chance = np.mean([each["right"] for each in classes]), 100 / len(names)
    margin = CHANCE_MARGIN * (100 - chance)
    count = max(count for count in results.counts if count <= CROSSING_COUNT)
    shown = ("unedited", "forget-16", "leace", "coded", "predicted-class")
    return {
        "n_seeds": len(results.seeds),
        "width": len(results.runs[0].eigenvalues),
        "has_images": settings.has_pixels,
        "is_grey": image_shape(settings.source)[2] == 1,
        "classes": classes,
        "classes_fit": len(names) <= MOST_CLASSES,
        "accuracy": accuracy,
        "chance": chance,
        "guess": results.guess,
        "margin": margin,
        "is_weak": _lower_limit(float(accuracy), sizes) < chance + margin,
        "pair": [names[label] for label in results.pair],
        "pair_sizes": [f"{size:,}" for size in pair_sizes],
        "luck": 50 * np.sqrt(np.sum(1 / pair_sizes)),  # two standard errors of a guessing probe
        "curve": {"count": count}
        | {
            asked: [printed_mean(results.refit(f"forget-{x}", asked)) for x in (0, count)]
            for asked in ("pair", "task")
        },
        "edits": {x: _outcome(results, x, pair_sizes) for x in shown if results.read(x).size},
        "table": erasers_table(results, TABLE_COLUMNS),
        "coding": results.coding,
        "has_gate": results.coding.gate != NO_GATE,
    }


def _classes(results: SurgeryResults, sizes: Integers) -> list[dict[str, Any]]:
    """A mean over the classes can hide one that the model never learned, or that an edit ruins."""
    right = np.mean([run.by_class(0) for run in results.runs], axis=0)
    cut = np.mean([run.by_class(1) for run in results.runs], axis=0)
    caught = np.mean([each.caught for each in results.comparisons], axis=0)
    return [
        {
            "name": name,
            "in_pair": label in results.pair,
            "size": sizes[label],
            "right": right[label],
            "is_weak": _lower_limit(right[label], sizes[[label]]) <= 100 / len(sizes),
            "after_cut": cut[label],
            "caught": caught[label],
        }
        for label, name in enumerate(results.class_names)
    ]


def _outcome(results: SurgeryResults, edit: str, pair_sizes: Integers) -> dict[str, Any]:
    scores, limits = results.read(edit), results.limit(edit)
    n_probes = results.comparisons[0].scores.query("question == 'pair'").probe.nunique()
    return {
        "score": printed_mean(scores),
        "leaks": _lower_limit(scores.mean(), pair_sizes, n_probes) > BAR,
        "limit": limits.mean() if limits.size else None,
        "hides": bool(limits.size) and limits.max() < BAR,
        "allowance": np.mean(limits - results.read(edit, "bound", "counted")) if limits.size else 0,
        "variance": results.read(edit, "variance").mean(),
        "cost": results.cost(edit).mean() if len(results.class_names) > 2 else None,
    }


def _lower_limit(score: float, sizes: Integers, tries: int = 1) -> float:
    """Of a balanced accuracy on classes of these sizes, if it is the best of several `tries`."""
    return weighted_sum(1 / len(sizes), np.full(len(sizes), score), sizes, 2 * ALPHA / tries).low
