"""When feedback helps: its gain for learners of several kinds, and what pruning alone gives.

Each replicate has its own colouring and seed. The grid was planned in advance. The control was
fixed after the grid's results, and so runs on colourings that the grid never met.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from analysis._arrays import Integers
from analysis._replication.forest.fitting import fit
from analysis._replication.forest.images import Coloring, Scale, load
from analysis._replication.forest.trial import Recipe, Trial, select, try_out
from analysis.datasets._colored import ColoredImages
from analysis.forest.experiments import PRUNING_RULES, StudiedForest

Points = NDArray[np.float32]  # for each test image; their mean is the conflicting accuracy

# By treatment: a penalty, of which 0 is the baseline; VALIDATED; or a rule of pruning.
Outcomes = dict[float | str, Points]
VALIDATED = "the penalty that validation chose"

PUBLISHED_GAIN = 2.3  # points

FEW_INPUTS, USUAL_INPUTS = 12, 48  # the latter is the square root of their number
LARGE_LEAF = 20


@dataclass(frozen=True)
class GridLearner:
    """A weighted forest."""

    trees: int
    inputs: int  # how many a node tries
    leaf: int

    def recipe(self, penalty: float) -> Recipe:
        # Without a penalty it is told no colours, which spares it the counts by colour.
        plain = Recipe(weighted=True, leaf=self.leaf, max_features=self.inputs)
        return replace(plain, diagnostic="node", penalty=penalty) if penalty else plain


def run_grid(
    sizes: Sequence[int], penalties: Sequence[float], scale: Scale, seed: int
) -> dict[GridLearner, Outcomes]:
    """Every kind of learner with each number of trees in `sizes`, at each penalty and at none."""
    splits = load(Coloring(seed=seed), scale)
    sweeps: dict[GridLearner, dict[float, Trial]] = {}
    for penalty, leaf, inputs in product(
        (0.0, *penalties), (1, LARGE_LEAF), (FEW_INPUTS, USUAL_INPUTS)
    ):
        largest = GridLearner(max(sizes), inputs, leaf)
        forest = fit(largest.recipe(penalty), splits, largest.trees, seed)
        for size in sizes:  # a tree does not depend on those after it
            trial = try_out(forest.first_trees(size), splits)
            sweeps.setdefault(replace(largest, trees=size), {})[penalty] = trial

    def outcomes(sweep: dict[float, Trial]) -> Outcomes:
        by_penalty: Outcomes = {x: _points(sweep[x].predicted, splits.test) for x in sweep}
        return by_penalty | {VALIDATED: by_penalty[select(sweep)]}

    return {learner: outcomes(sweep) for learner, sweep in sweeps.items()}


def run_control(learner: GridLearner, penalty: float, scale: Scale, seed: int) -> Outcomes:
    """The learner with the penalty, without it, and pruned to the size that the penalty gives."""
    splits = load(Coloring(seed=seed), scale)
    plain, guided = (fit(learner.recipe(at), splits, learner.trees, seed) for at in (0, penalty))
    forests: dict[float | str, StudiedForest] = {0.0: plain, penalty: guided}
    forests |= {rule: plain.pruned_like(guided, rule) for rule in PRUNING_RULES}
    test = splits.test
    return {name: _points(each.predict(test.features), test) for name, each in forests.items()}


def gains(
    replicates: Sequence[Outcomes], treatment: float | str, baseline: float | str = 0.0
) -> Points:
    """With a row for each replicate and a column for each test image."""
    return np.stack([each[treatment] - each[baseline] for each in replicates])


def contrasts(control: Sequence[Outcomes], penalty: float) -> dict[str, Points]:
    """Pruning is by the rule that does better on the test images, which favours it."""
    rule = max(PRUNING_RULES, key=lambda rule: gains(control, rule).mean())
    return {
        "Feedback": gains(control, penalty),
        "Pruning": gains(control, rule),
        "Difference": gains(control, penalty, rule),
    }


def gain_interval(by_image: Points) -> tuple[float, float]:
    """A 95% interval for the mean of `gains`.

    Replicates share their handwriting, so the spread between them leaves out the choice of test
    images. Adding the two variances counts their interaction twice, which errs on the wide side.
    """
    n_replicates, n_images = by_image.shape
    replicates, images = (by_image.mean(axis=axis, dtype=float) for axis in (1, 0))
    error = np.sqrt(replicates.var(ddof=1) / n_replicates + images.var(ddof=1) / n_images)
    reach = stdtrit(n_replicates - 1, 0.975) * error
    return float(replicates.mean() - reach), float(replicates.mean() + reach)


def _points(predicted: Integers, test: ColoredImages) -> Points:
    conflicting = test.labels != test.colors
    earned = 100 * conflicting / conflicting.mean() * (predicted == test.labels)
    return np.asarray(earned, np.float32)
