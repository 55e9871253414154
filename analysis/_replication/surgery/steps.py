"""The steps on one model: the post's experiments, and each eraser against the same probes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier

from analysis._arrays import Floats
from analysis._probing.harness import COLUMNS, KnownEdit, Questions, best_score, score_edits
from analysis._probing.probes import Learner, Probe, evenly_drawn, fit_neighbours, fit_perceptron
from analysis._probing.problem import Rows
from analysis._probing.results import ModeResults, Run, examine
from analysis._replication.surgery.edits import EDITS, Coding, Surgeon, bound, kept, outputs
from analysis._replication.surgery.settings import (
    Effort,
    Model,
    Parts,
    SurgerySettings,
    network_problem,
)
from analysis.erasers._merging import recovery_bound

FOREST_TREES = 40
FOREST_LEAF = 5
STORED_ROWS = 4_000  # the most that the forest and the neighbours learn from
CLASS_ROWS = 10_000  # the most that the perceptron learns from, and any probe of all classes
FEW_AXES = 16  # features that vary along no more are probed in those coordinates
WIDE_EPOCHS = 30  # the most that the perceptron takes on more axes than that
CLOUD_ROWS = 400
PICTURED = ("unedited", "leace", "uncoded")


@dataclass(frozen=True)
class EraserComparison:
    # The harness's table, with two more questions: the pair's "variance" that is kept, and for a
    # coded edit its "bound", as "counted" and "limit".
    scores: pd.DataFrame
    clouds: dict[str, pd.DataFrame]  # by edit, some of the pair's images: label, across and up
    tally: pd.DataFrame  # the pair's images by coded transport's output (rows) and class
    caught: Floats  # the share of each class's images that its gate catches


@dataclass(frozen=True, kw_only=True)
class SurgeryResults(ModeResults):
    settings: SurgerySettings
    coding: Coding
    comparisons: tuple[EraserComparison, ...]
    pair_limits: tuple[float, ...]  # in the first network, for the settings' paired classes

    def read(self, edit: str, question: str = "pair", probe: str = "") -> Floats:
        """Each seed's score by one probe, or else by the best. It is empty if none was asked."""
        best = np.array([best_score(x.scores, edit, question, probe) for x in self.comparisons])
        return best.compress(~np.isnan(best))

    def limit(self, edit: str) -> Floats:
        """The proven limit on any probe of the pair, if the edit has one."""
        return self.read(edit, "bound", "limit")

    def cost(self, edit: str, probe: str = "") -> Floats:
        """The points that the other classes lose."""
        return self.read("unedited", "others", probe) - self.read(edit, "others", probe)


def examine_network(model: Model, settings: SurgerySettings, seed: int) -> Run:
    return examine(network_problem(model, settings), settings.linear, seed)


def compare_erasers(
    model: Model, settings: SurgerySettings, seed: int, coding: Coding
) -> EraserComparison:
    surgeon = Surgeon(Parts.of(model, settings), coding, seed)
    return compare(surgeon, settings.effort, settings.linear)


def compare(surgeon: Surgeon, effort: Effort, linear: Learner) -> EraserComparison:
    parts, coding = surgeon.parts, surgeon.coding
    edits = {name: edit for name, each in EDITS.items() if (edit := each.make(surgeon))}
    more_codes = (codes for codes in effort.codes if codes != coding.codes)
    edits |= {coding.name(codes): surgeon.transport(codes=codes) for codes in more_codes}
    asked = questions(parts, surgeon.seed, effort.probe_epochs, linear)
    tables = [
        score_edits({name: edit}, *asked[EDITS.get(name, EDITS["coded"]).kind])
        for name, edit in edits.items()
    ]

    test = parts.test.of_classes(parts.pair)
    bounds = {name: bound(edit, test) for name, edit in edits.items() if edit.is_coded}
    # One code allows a sharper formula.
    bounds["merging"] = recovery_bound(surgeon.catches(test.features), test.labels, parts.pair)
    rows = [(name, "bound", "counted", each.value) for name, each in bounds.items()]
    rows += [(name, "bound", "limit", each.limit) for name, each in bounds.items()]
    rows += [(name, "variance", "kept", kept(edit, test)) for name, edit in edits.items()]
    caught = pd.Series(surgeon.catches(parts.test.features)).groupby(parts.test.labels).mean()
    return EraserComparison(
        scores=pd.concat([*tables, pd.DataFrame(rows, columns=COLUMNS)], ignore_index=True),
        clouds={name: _cloud(edits[name], test) for name in PICTURED},
        tally=pd.crosstab(outputs(edits["coded"], test.features), test.labels),
        caught=100 * caught.to_numpy(),
    )


def questions(parts: Parts, seed: int, epochs: int, linear: Learner) -> dict[str, list[Questions]]:
    """What is asked after each kind of edit."""
    quick: dict[str, Learner] = {
        "linear": linear,
        "perceptron": partial(_fit_perceptron, seed=seed, epochs=epochs),
    }
    # These are both slow and weak on all classes.
    slow: dict[str, Learner] = {
        "forest": partial(_fit_forest, seed=seed),
        "neighbours": partial(fit_neighbours, seed=seed, most_rows=STORED_ROWS),
    }
    train, test = parts.probes.of_classes(parts.pair), parts.test.of_classes(parts.pair)
    pair = Questions(("pair",), train, test, parts.scales, quick | slow, FEW_AXES)
    whole = replace(pair, names=("pair", *test.properties))
    if len(parts.weight) == 2:
        return {"modes": [pair], "linear": [pair], "step": [whole]}

    # Probes learn all classes, and are scored outside the pair.
    train = parts.probes.take(slice(CLASS_ROWS))
    test = parts.test.take(~np.isin(parts.test.labels, parts.pair))
    others = Questions(("others",), train, test, parts.scales, quick, FEW_AXES, must_escape=True)
    # After LEACE the linear probe loses nothing on the other classes, so no more is needed.
    linearly = replace(others, probes={"linear": linear})
    return {"modes": [pair, others], "linear": [pair, linearly], "step": [whole, others]}


def bound_pairs(
    model: Model, settings: SurgerySettings, seed: int, coding: Coding, classes: Sequence[int]
) -> list[float]:
    """Coded transport's limit on every pair of these classes, at the setting chosen for ours."""
    parts = Parts.of(model, settings)
    pairs = (replace(parts, pair=pair) for pair in combinations(classes, 2))
    return [
        bound(Surgeon(each, coding, seed).transport(), parts.test.of_classes(each.pair)).limit
        for each in pairs
    ]


def _fit_perceptron(train: Rows, scales: Floats, seed: int, epochs: int) -> Probe:
    # On all the features an epoch is slow, and the perceptron soon learns its rows by heart.
    epochs = epochs if len(scales) <= FEW_AXES else min(epochs, WIDE_EPOCHS)
    return fit_perceptron(train, scales, seed, CLASS_ROWS, epochs)


def _fit_forest(train: Rows, scales: Floats, seed: int) -> Probe:
    drawn = evenly_drawn(train, STORED_ROWS, seed)
    forest = ExtraTreesClassifier(FOREST_TREES, min_samples_leaf=FOREST_LEAF, random_state=seed)
    return Probe(lambda features: features, forest.fit(drawn.features, drawn.labels))


def _cloud(edit: KnownEdit, images: Rows) -> pd.DataFrame:
    """Some of the images that the edit changes, along their two principal axes."""
    shown = images.take(slice(CLOUD_ROWS))
    edited = edit.change(shown.features)
    centred = edited - edited.mean(axis=0)
    along = centred @ np.linalg.svd(centred, full_matrices=False).Vh[:2].T
    across, up = along.T[[0, -1]]  # a single feature has a single axis
    cloud = pd.DataFrame({"label": shown.labels, "across": across, "up": up})
    return cloud[edit.catches(shown.features)] if edit.catches else cloud
