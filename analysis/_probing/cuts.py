"""Cuts, which edit the readout and leave the features alone, and their controls.

Accuracies and shares run from 0 to 100, and costs are in points.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from analysis._arrays import Floats, Integers
from analysis._errors import CheckError, InputError
from analysis._probing.problem import Problem
from analysis._scores import accuracy, class_accuracies, confusions
from analysis.spectral import Modes

# Narrow features and small test sets get as many of these as they allow.
LEADING_MODES = 16  # cut one at a time, and offered in the live panel
RISK_MODES = 8
RANDOM_DRAWS = 20
PANEL_ROWS = 800
MOST_TRUNCATIONS = 256
IDENTITY_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Expansion:
    """Some test rows' logits, and the terms that the modes add to them."""

    rows: Integers  # (n_rows,), positions in the test set
    labels: Integers  # (n_rows,)
    logits: Floats  # (n_rows, n_classes), computed without the modes
    coordinates: Floats  # (n_rows, n_modes)
    readout: Floats  # (n_modes, n_classes)

    def terms(self, modes: list[int] | slice) -> Floats:
        return self.coordinates[:, modes] @ self.readout[modes]

    def predict(self, silenced: list[int]) -> Integers:
        return self.answers(self.terms(silenced))

    def answers(self, removed: Floats) -> Integers:
        return np.asarray((self.logits - removed).argmax(axis=1))

    def cost(self, removed: Floats) -> float:
        return accuracy(self.labels, self._intact) - accuracy(self.labels, self.answers(removed))

    def damage(self, removed: Floats) -> Integers:
        """For each pair of classes, how many more rows of either are taken for the other."""
        n_classes, answers = self.logits.shape[1], (self.answers(removed), self._intact)
        change = np.subtract(*(confusions(self.labels, each, n_classes) for each in answers))
        return np.asarray((change + change.T)[np.triu_indices(n_classes, k=1)])

    def sample(self, seed: int) -> "Expansion":
        """Few enough rows and modes for a browser to recompute."""
        rows = np.random.default_rng(seed).permutation(len(self.rows))[:PANEL_ROWS]
        leading = self.coordinates[rows, :LEADING_MODES], self.readout[:LEADING_MODES]
        return Expansion(self.rows[rows], self.labels[rows], self.logits[rows], *leading)

    @cached_property
    def _intact(self) -> Integers:
        return self.predict([])


def expand(problem: Problem, modes: Modes) -> tuple[Expansion, float]:
    """Beside it, the relative error of the summed terms, which must be tiny."""
    test, mean = problem.test, problem.train.features.mean(axis=0)
    readout, logits = modes.directions @ problem.weight.T, problem.logits(test.features)
    if not np.any(modes.eigenvalues[:, None] * readout):
        raise InputError(
            "The readout gives every training row the same logits, so there is nothing to cut. "
            "Check that the features vary and that the weights are not all zero."
        )
    coordinates = modes.coordinates(test.features)
    # Where a bias cancels a feature's large offset, the logits themselves are only that exact.
    size = max(np.abs(logits).max(), np.abs(mean * problem.weight).max())
    residual = float(np.abs(problem.logits(mean) + coordinates @ readout - logits).max() / size)
    if not residual <= IDENTITY_TOLERANCE:
        raise CheckError(
            f"The mode terms miss the logits by {residual:.1e} of their size, so no cut can be "
            "trusted. Standardise the features, and rescale the weights to match."
        )
    return Expansion(np.arange(len(logits)), test.labels, logits, coordinates, readout), residual


def measure_modes(expansion: Expansion, eigenvalues: Floats, seed: int) -> pd.DataFrame:
    """A row for each leading mode: its size, its cut's cost, and the means of its controls'."""
    energies = eigenvalues * np.square(expansion.readout).sum(axis=1)
    rows = []
    for mode in range(min(LEADING_MODES, len(eigenvalues))):
        row = {
            "mode": mode + 1,
            "eigenvalue": eigenvalues[mode],
            "variance_share": 100 * eigenvalues[mode] / eigenvalues.sum(),
            "readout_share": 100 * energies[mode] / energies.sum(),
            "mode_cut": expansion.cost(expansion.terms([mode])),
        }
        for name, (terms, scales) in random_cuts(expansion, eigenvalues, mode, seed).items():
            row[f"random_{name}"] = np.mean([expansion.cost(term) for term in terms])
            row[f"scale_{name}"] = scales.mean()
        rows.append(row)
    return pd.DataFrame(rows)


def random_cuts(
    expansion: Expansion, eigenvalues: Floats, mode: int, seed: int
) -> dict[str, tuple[Iterator[Floats], Floats]]:
    """Terms along random directions, and the scales that make them as large as a mode's term.

    They change the weights as much, or else the logits. A scale of 1 would remove the readout's
    component along the direction exactly.
    """
    directions = np.random.default_rng(seed).standard_normal((RANDOM_DRAWS, len(eigenvalues)))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    positions, components = directions @ expansion.coordinates.T, directions @ expansion.readout
    by_weight = np.linalg.norm(expansion.readout[mode]) / np.linalg.norm(components, axis=1)
    by_logits = by_weight * np.sqrt(eigenvalues[mode] / (directions**2 @ eigenvalues))
    return {
        name: (map(np.outer, positions, scales[:, None] * components), scales)
        for name, scales in {"same_weight": by_weight, "same_logit_change": by_logits}.items()
    }


def heaviest_feature_term(features: Floats, weight: Floats) -> Floats:
    """What the feature with the largest readout weights adds to the logits, (n, n_classes)."""
    heaviest = np.linalg.norm(weight, axis=0).argmax()
    return np.outer(features[:, heaviest], weight[:, heaviest])


def measure_damage(expansion: Expansion, class_means: Floats) -> pd.DataFrame:
    """A row for each of the first modes and each pair of classes, from the classes' coordinates.

    The `risk` is how much of the margin between two class means passes through the mode.
    """
    first, second = np.triu_indices(len(class_means), k=1)
    tables = []
    for mode, weights in enumerate(expansion.readout[:RISK_MODES]):
        means, damage = class_means[:, mode], expansion.damage(expansion.terms([mode]))
        risk = np.abs((means[first] - means[second]) * (weights[first] - weights[second]))
        columns = {"first": first, "second": second, "risk": risk, "damage": damage}
        tables.append(pd.DataFrame({"mode": mode + 1, **columns}))
    return pd.concat(tables, ignore_index=True)


def concentration(damage: Integers) -> float:
    """How much of all new confusion falls on the worst pair, or 0 if there is none."""
    positive = damage.clip(min=0)
    return 100 * float(positive.max() / max(positive.sum(), 1))


def measure_truncation(expansion: Expansion, resting: Floats) -> pd.DataFrame:
    """Accuracy by the `end` of the spectrum that is cut, and by the number of `modes_cut`.

    The column "all" is over all rows, and then each class has its own. `resting` is the logits of
    the training mean.
    """
    counts, labels = _truncation_counts(len(expansion.readout)), expansion.labels
    leading_terms, head, tail = np.zeros_like(expansion.logits), [], []
    for start, stop in pairwise([0, *counts]):
        leading_terms += expansion.terms(slice(start, stop))
        head.append(expansion.answers(leading_terms))
        tail.append((resting + leading_terms).argmax(axis=1))
    # With no mode left both are the resting logits; subtraction would leave ties to rounding.
    head[-1] = tail[0]
    answers = head + tail[::-1]
    return pd.DataFrame(
        [[accuracy(labels, x), *class_accuracies(labels, x, len(resting))] for x in answers],
        pd.MultiIndex.from_product([["head", "tail"], counts], names=["end", "modes_cut"]),
        ["all", *range(len(resting))],
    )


def _truncation_counts(width: int) -> Integers:
    """Symmetric, so that keeping k modes is also on the list as cutting width − k."""
    if width <= MOST_TRUNCATIONS:
        return np.arange(width + 1)
    half = np.geomspace(1, width // 2, MOST_TRUNCATIONS // 2).round().astype(np.int64)
    return np.unique([0, *half, *(width - half), width])
