"""Our forests: fitted, scored, checked, and fitted again to see where their answers come from."""

import warnings
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import gen_batches

from analysis._arrays import Floats, Integers
from analysis._errors import CheckError
from analysis._replication.forest.images import BiasedImages, Scale, load, seen_as
from analysis._replication.forest.trial import Arm, Plans, Recipe, Trial, try_out, tune
from analysis.forest import joint_weights, path_contributions
from analysis.forest.experiments import StudiedForest

IDENTITY_TOLERANCE = 1e-12
_EXPLAINED_AT_ONCE = 2_500  # images, whose contributions take eight times their own memory


@dataclass(frozen=True)
class ForestEvidence:
    """One forest's account of each shown image."""

    images: NDArray[np.uint8]
    prior: float
    contributions: Floats  # (image, row, column, channel)
    probability: Floats  # from `predict_proba`, and so apart from the sum
    predicted: Integers
    largest_residual: float  # of the contribution identity, over the test set
    refit_reproduces: bool
    parameters: dict[str, Any]


def run_forests(plans: Plans, scale: Scale, seeds: Sequence[int]) -> dict[str, Arm]:
    def run(splits: BiasedImages, recipe: Recipe, seed: int) -> Trial:
        explained = recipe.examined and seed != seeds[0]  # the first is, when it is refitted
        return run_trial(splits, scale.n_trees, recipe, seed, explained)

    return tune(run, plans, scale, seeds)


def run_trial(
    splits: BiasedImages, n_trees: int, recipe: Recipe, seed: int, explained: bool = False
) -> Trial:
    checksum = zlib.crc32(splits.train.features.data) if recipe.examined else None
    forest = fit(recipe, splits, n_trees, seed)
    trial = try_out(forest, splits, recipe.view)
    if recipe.diagnostic == "threshold":
        trial = replace(trial, clean_splits=forest.clean_tests_)
    if explained:
        residual = check_identity(forest, splits.test.features, splits.n_classes - 1)
        trial = replace(trial, largest_residual=residual)
    if not recipe.examined:
        return trial
    if recipe.diagnostic == "node":
        trial = replace(trial, roots=forest.root_audit(), mean_leak=forest.mean_leak())
    return replace(trial, images_unchanged=zlib.crc32(splits.train.features.data) == checksum)


def fit(recipe: Recipe, splits: BiasedImages, n_trees: int, seed: int) -> StudiedForest:
    pixels = np.arange(np.prod(splits.shape)).reshape(-1, splits.shape[2]).tolist()
    forest = StudiedForest(
        n_estimators=n_trees,
        diagnostic=recipe.diagnostic or "node",
        penalty=recipe.penalty,
        pooled_features=pixels if recipe.pooled == "pixels" else recipe.pooled,
        max_features=recipe.max_features,
        min_samples_leaf=recipe.leaf,
        n_jobs=-1,
        random_state=seed,
    )
    train = splits.train
    weights = joint_weights(train.labels, train.colors) if recipe.weighted else None
    nuisance = train.colors if recipe.diagnostic else None
    with warnings.catch_warnings():
        # Grids go too far on purpose, and a forest that found no clean splits shows as much.
        warnings.filterwarnings("ignore", ".*(stumps|clean split)")
        features = seen_as(recipe.view, train.features)
        return forest.fit(features, train.labels, sample_weight=weights, nuisance=nuisance)


def refit_and_explain(
    recipe: Recipe,
    scale: Scale,
    seed: int,
    target: int,
    shown: list[int],
    predicted_before: Integers,
) -> ForestEvidence:
    splits = load(recipe.coloring, scale)
    forest = fit(recipe, splits, scale.n_trees, seed)
    predicted = forest.predict(splits.test.features)
    images = splits.test.features[shown]
    why = path_contributions(forest, images, target=target)
    return ForestEvidence(
        images=images.reshape(-1, *splits.shape),
        prior=why.prior,
        contributions=why.contributions.reshape(-1, *splits.shape),
        probability=forest.predict_proba(images)[:, target],
        predicted=predicted[shown],
        largest_residual=check_identity(forest, splits.test.features, target),
        refit_reproduces=np.array_equal(predicted, predicted_before),
        parameters=forest.get_params(),
    )


def check_identity(forest: StudiedForest, features: NDArray[np.uint8], target: int) -> float:
    """The largest gap between prior + contributions and the forest's own probability."""

    def gaps(rows: slice) -> Floats:
        why = path_contributions(forest, features[rows], target=target)
        own = forest.predict_proba(features[rows])[:, target]
        return np.asarray(why.prior + why.contributions.sum(axis=1) - own)

    residuals = np.concatenate(list(map(gaps, gen_batches(len(features), _EXPLAINED_AT_ONCE))))
    worst = int(np.abs(residuals).argmax())
    if not abs(residuals[worst]) < IDENTITY_TOLERANCE:
        raise CheckError(
            f"The contribution identity is off by {residuals[worst]:.1e} on test image {worst}."
        )
    return float(abs(residuals[worst]))
