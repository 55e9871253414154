"""The arm as a shortcut: in training, each exercise is nearly always done with one arm."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from analysis._arrays import Integers, Mask
from analysis._replication.watch.settings import SEED, WatchSettings
from analysis._replication.watch.windows import Windows, cut_windows
from analysis._scores import balanced_accuracy
from analysis.forest import FeedbackForestClassifier, joint_weights


@dataclass(frozen=True)
class Forest:
    leaf: int = 1  # the fewest rows in one
    inputs: int | Literal["sqrt"] = "sqrt"  # tried at each node
    diagnostic: Literal["node", "global", "threshold"] = "node"
    penalty: float = 0.0
    weighted: bool = True

    def fit(self, train: Windows, trees: int) -> Any:
        forest = FeedbackForestClassifier(
            trees,
            diagnostic=self.diagnostic,
            penalty=self.penalty,
            min_samples_leaf=self.leaf,
            max_features=self.inputs,
            random_state=SEED,
        )
        weights = joint_weights(train.exercise, train.arm) if self.weighted else None
        nuisance = train.arm if self.penalty else None
        with warnings.catch_warnings():
            # Validation judges a penalty that is too high, and fallbacks are counted afterwards.
            warnings.filterwarnings("ignore", "A penalty of|Too few clean splits")
            return forest.fit(train.features, train.exercise, weights, nuisance=nuisance)


@dataclass(frozen=True)
class Logistic:
    inverse_penalty: float

    def fit(self, train: Windows, trees: int) -> Any:
        model = make_pipeline(StandardScaler(), LogisticRegression(C=self.inverse_penalty))
        weights = joint_weights(train.exercise, train.arm)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return model.fit(
                train.features, train.exercise, logisticregression__sample_weight=weights
            )


Learner = Forest | Logistic

LEAVES = (1, 5, 20, 50)
NODE_PENALTY, GLOBAL_PENALTY = 0.5, 5  # fixed on the development wearers
_NODE = tuple(Forest(leaf, penalty=NODE_PENALTY) for leaf in LEAVES)
_GLOBAL = tuple(Forest(leaf, diagnostic="global", penalty=GLOBAL_PENALTY) for leaf in LEAVES)

# Tuned weighting, feedback and logistic regression have equally many candidates.
CANDIDATES: Mapping[str, tuple[Learner, ...]] = {
    "plain": (Forest(weighted=False),),
    "weights": (Forest(),),
    "tuned": tuple(Forest(leaf, inputs) for leaf in LEAVES for inputs in ("sqrt", 3)),
    "feedback": _NODE + _GLOBAL,
    "clean": (Forest(diagnostic="threshold", penalty=10),),
    "logistic": tuple(map(Logistic, (1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 1))),
}


def resist_arm(settings: WatchSettings) -> pd.DataFrame:
    """A row for each method and wearer left out. Settings are chosen by leaving out another too."""
    windows = cut_windows(settings.wearers, settings.shortcut_stride)
    mirrored = cut_windows(settings.wearers, settings.shortcut_stride, mirrored=True)
    kept = biased(windows, settings.share)

    def training(*left_out: int) -> Mask:
        return kept & ~np.isin(windows.wearer, left_out)

    @cache
    def for_tuning(learner: Learner, left_out: frozenset[int]) -> dict[int, float]:
        model = learner.fit(windows[training(*left_out)], settings.tuning_trees)
        return {each: sum(_scores(model, windows[windows.wearer == each])) for each in left_out}

    def choose(candidates: tuple[Learner, ...], wearer: int) -> Learner:
        def validation(learner: Learner) -> float:
            others = (other for other in settings.wearers if other != wearer)
            return sum(for_tuning(learner, frozenset({wearer, other}))[other] for other in others)

        return max(candidates, key=validation) if len(candidates) > 1 else candidates[0]

    outcomes = []
    for wearer in settings.wearers:
        rows, test = training(wearer), windows[windows.wearer == wearer]
        trials = {name: (choose(each, wearer), windows[rows]) for name, each in CANDIDATES.items()}
        trials["mirrored"] = Forest(weighted=False), _joined(windows, mirrored, rows)
        trials["both"] = Forest(weighted=False), windows[windows.wearer != wearer]
        for name, (learner, train) in trials.items():
            model = learner.fit(train, settings.trees)
            fell_back = name == "clean" and model.clean_tests_.empty
            outcomes.append((name, wearer, *_scores(model, test), repr(learner), fell_back))
    columns = ["method", "wearer", "aligned", "conflicting", "chosen", "fell_back"]
    return pd.DataFrame(outcomes, columns=columns)


def usual_arm(exercise: Any) -> Any:
    return exercise % 2


def biased(windows: Windows, share: int) -> Mask:
    """The usual arm's windows, and `share` percent of the other's, or one from each recording."""
    generator = np.random.default_rng(SEED)
    kept: Mask = windows.arm == usual_arm(windows.exercise)
    recordings: list[Integers] = np.split(np.arange(len(kept)), np.flatnonzero(windows.start == 0))
    for rows in recordings[1:]:
        size = max(1, round(len(rows) * share / 100))
        kept[generator.choice(rows, size, replace=False)] = True
    return kept


def _joined(windows: Windows, mirrored: Windows, rows: Mask) -> Windows:
    """Each of these rows, and then its mirror image."""
    twice = windows[np.tile(np.flatnonzero(rows), 2)]
    return replace(twice, features=np.vstack([windows.features[rows], mirrored.features[rows]]))


def _scores(model: Any, test: Windows) -> tuple[float, float]:
    """With the usual arm and with the other, as means over the exercises."""
    predicted, aligned = model.predict(test.features), test.arm == usual_arm(test.exercise)
    usual, other = (balanced_accuracy(test.exercise[x], predicted[x]) for x in (aligned, ~aligned))
    return usual, other
