"""What a model is made from, how it is tuned, and how it fares when colour helps and misleads.

Nothing here imports our own forest, so scikit-learn's slow fits stay cached when it changes.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any, Literal, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier
from sklearn.utils import gen_batches
from sklearn.utils.class_weight import compute_sample_weight

from analysis._arrays import Integers, Mask
from analysis._replication.forest.images import BiasedImages, Coloring, Scale, View, load, seen_as

Key = TypeVar("Key")
Seeds = Sequence[int]


@dataclass(frozen=True)
class Recipe:
    coloring: Coloring | None = None  # None for the study's own
    subset: bool = False
    view: View = "as painted"
    weighted: bool = False
    strength: float = 1.0  # of the weights, for the network
    pooled: Literal["pixels", "auto"] | None = None
    diagnostic: Literal["node", "global", "threshold"] | None = None
    penalty: float = 0.0
    leaf: int = 1  # the fewest rows in one
    max_features: int | Literal["sqrt"] = "sqrt"
    examined: bool = False  # whether to check the images and contributions, and audit the splits

    def each(self, setting: str, values: Iterable[Any]) -> list[Self]:
        return [replace(self, **{setting: value}) for value in values]


Plans = Mapping[str, Sequence[Recipe]]  # for each arm, what validation chooses from


@dataclass(frozen=True)
class Trial:
    """One model from one seed."""

    validation: tuple[float, ...]  # as `balanced` gives it
    test: Mapping[str, float]  # as `score` gives it
    predicted: Integers  # for each test image
    # The rest is for our own forests.
    images_unchanged: bool | None = None
    largest_residual: float | None = None  # of the contribution identity, over the test set
    roots: pd.DataFrame = field(default_factory=pd.DataFrame)  # the audit of each tree's root
    mean_leak: float = np.nan
    clean_splits: pd.DataFrame = field(default_factory=pd.DataFrame)


@dataclass(frozen=True)
class Arm:
    recipe: Recipe  # the one that validation chose
    trials: Sequence[Trial]  # one for each seed
    sweep: Mapping[Recipe, Trial] = field(default_factory=dict)  # all that the first seed tried


def tune(
    run: Callable[[BiasedImages, Recipe, int], Trial], plans: Plans, scale: Scale, seeds: Seeds
) -> dict[str, Arm]:
    """Arms of one colouring. The first seed tries every recipe, and the rest repeat its choice."""
    (coloring,) = {plan[0].coloring for plan in plans.values()}
    once = cache(partial(run, load(coloring, scale)))  # arms may share a recipe
    sweeps = {name: {x: once(x, seeds[0]) for x in plan} for name, plan in plans.items()}
    chosen = {name: select(sweep) for name, sweep in sweeps.items()}
    # Seed by seed, since the forests of one seed share a table.
    by_seed = [{name: once(chosen[name], seed) for name in plans} for seed in seeds]
    return {x: Arm(chosen[x], [trials[x] for trials in by_seed], sweeps[x]) for x in plans}


def select(sweep: Mapping[Key, Trial]) -> Key:
    """The trial whose worse validation accuracy is highest.

    So few validation images conflict that ties are common. The other accuracy breaks them, and
    failing that the earliest wins.
    """
    return max(sweep, key=lambda key: sweep[key].validation)


def run_reference(recipe: Recipe, scale: Scale, seed: int) -> Trial:
    """scikit-learn's forest, as the author's repository fits it."""
    splits = load(recipe.coloring, scale, recipe.subset)
    train = splits.train
    features = _by_column(seen_as(recipe.view, train.features))
    weights = compute_sample_weight("balanced", splits.groups(train)) if recipe.weighted else None
    forest = RandomForestClassifier(scale.n_trees, random_state=seed)
    return try_out(forest.fit(features, train.labels, weights), splits, recipe.view)


def try_out(model: Any, splits: BiasedImages, view: View = "as painted") -> Trial:
    validation, test = splits.validation, splits.test
    validated, predicted = (model.predict(seen_as(view, p.features)) for p in (validation, test))
    return Trial(
        validation=balanced(validated, validation.labels, validation.colors, splits.usual),
        test=score(predicted, test.labels, test.colors, splits.usual),
        predicted=predicted,
    )


def score(
    predicted: Integers, labels: Integers, colors: Integers, usual: Integers
) -> dict[str, float]:
    """In percent, and NaN where there are no such images. `usual` holds each class's colour."""
    correct, aligned = predicted == labels, colors == usual[labels]
    return {
        "overall": _percent(correct),
        "aligned": _percent(correct[aligned]),
        "conflicting": _percent(correct[~aligned]),
        # Conflicting images that are given a class whose usual colour is theirs.
        "following": _percent((usual[predicted] == colors)[~aligned]),
    }


def balanced(
    predicted: Integers, labels: Integers, colors: Integers, usual: Integers
) -> tuple[float, ...]:
    """Aligned and conflicting accuracy, as means over the classes. The worse comes first."""
    correct = pd.Series(100.0 * (predicted == labels)).groupby([colors == usual[labels], labels])
    sides = correct.mean().groupby(level=0).mean()
    return tuple(sorted(sides.round(9)))  # or binary fractions would decide a tie


def _percent(hits: Mask) -> float:
    return float((100.0 * hits).mean()) if len(hits) else np.nan


def _by_column(features: NDArray[np.uint8]) -> NDArray[np.float32]:
    """scikit-learn reads a column at a time, and grows the same trees sooner from this layout."""
    columns = np.empty(features.shape, np.float32, order="F")
    for band in gen_batches(len(features), 256):  # a band stays in the cache while it is turned
        columns[band] = features[band]
    return columns
