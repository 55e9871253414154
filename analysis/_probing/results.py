"""The first post's protocols on one model, and their results over the seeds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis._arrays import Floats, Integers
from analysis._probing import cuts
from analysis._probing.harness import COLUMNS, Questions, best_score, score_edits
from analysis._probing.probes import Learner
from analysis._probing.problem import Pair, Problem, Rows
from analysis._scores import balanced_accuracy
from analysis.spectral import Modes, decompose
from analysis.spectral._covariance import NOISE_FLOOR, column_scales

DOZENS = 24  # the fewest modes that the post's "dozens" can mean
IMAGES_PER_POLE = 6


@dataclass(frozen=True)
class Run:
    """Each table is described by the function that measures it."""

    modes: pd.DataFrame
    damage: pd.DataFrame
    truncation: pd.DataFrame
    forgetting: pd.DataFrame
    concentration: Mapping[str, float]  # of the damage, by "mode1", "random" and "prototype"
    eigenvalues: Floats
    class_means: Floats  # (n_classes, n_leading), in standard deviations of each mode
    identity_residual: float
    sample: cuts.Expansion
    poles: Integers  # (n_leading, 2, n_images): the test rows that are lowest, and then highest

    @property
    def accuracy(self) -> float:
        return float(self.truncation["all"].iloc[0])

    def by_class(self, modes_cut: int) -> Floats:
        """Each class's accuracy with no mode cut, or with the first."""
        return self.truncation.to_numpy()[modes_cut, 1:]


def examine(problem: Problem, linear: Learner, seed: int) -> Run:
    """No edit is fitted on test rows."""
    train, modes = problem.train, decompose(problem.train.features, problem.weight, problem.bias)
    expansion, residual = cuts.expand(problem, modes)
    classes, eigenvalues = range(problem.n_classes), modes.eigenvalues
    means = modes.coordinates([train.features[train.labels == x].mean(axis=0) for x in classes])
    heaviest = cuts.heaviest_feature_term(problem.test.features, problem.weight)
    random, _ = cuts.random_cuts(expansion, eigenvalues, 0, seed)["same_weight"]
    removed = {"mode1": [expansion.terms([0])], "random": list(random), "prototype": [heaviest]}
    leading = slice(cuts.LEADING_MODES)
    ranks = expansion.coordinates[:, leading].argsort(axis=0).T
    return Run(
        modes=cuts.measure_modes(expansion, eigenvalues, seed).assign(
            heaviest_feature_deleted=expansion.cost(heaviest)
        ),
        damage=cuts.measure_damage(expansion, means),
        truncation=cuts.measure_truncation(expansion, problem.logits(train.features.mean(axis=0))),
        forgetting=measure_forgetting(problem, modes, linear),
        concentration={
            name: float(np.mean([cuts.concentration(expansion.damage(x)) for x in terms]))
            for name, terms in removed.items()
        },
        eigenvalues=eigenvalues,
        class_means=(means / np.sqrt(np.where(eigenvalues > 0, eigenvalues, np.inf)))[:, leading],
        identity_residual=residual,
        sample=expansion.sample(seed),
        poles=np.stack([ranks, ranks[:, ::-1]], axis=1)[..., :IMAGES_PER_POLE],
    )


@dataclass(frozen=True)
class ModeResults:
    """All that the figures need. Those that show a single model show the first run."""

    class_names: tuple[str, ...]
    pair: Pair
    runs: tuple[Run, ...]
    labels: Integers  # of the test rows
    pictures: NDArray[np.uint8] | None = None  # of the same, with a last axis if in colour
    feature_noun: str = "feature"  # what one column of the features is called
    seeds: tuple[int, ...] = (0,)  # of the runs
    published: Mapping[str, float] = field(default_factory=dict)  # numbers to mark, by claim

    @property
    def guess(self) -> float:
        """The test accuracy of always giving the commonest answer."""
        return float(100 * np.bincount(self.labels).max() / len(self.labels))

    @property
    def counts(self) -> list[int]:
        """The numbers of erased modes at which every run's forgetting was measured."""
        return min((forgetting_counts(run.eigenvalues) for run in self.runs), key=len)

    def refit(self, edit: str, question: str = "pair", probe: str = "linear") -> Floats:
        """Each run's score in the post's own protocol."""
        return np.array([best_score(run.forgetting, edit, question, probe) for run in self.runs])

    def curve(self, question: str) -> Floats:
        """(n_runs, n_counts)"""
        return np.column_stack([self.refit(f"forget-{count}", question) for count in self.counts])


def measure_forgetting(problem: Problem, modes: Modes, linear: Learner) -> pd.DataFrame:
    """Erase ever more modes, and refit linear probes of the "pair" and of the "task" each time.

    The edits are "forget-N" for each of `forgetting_counts`, "first-mode" and "dozens". They are
    fitted on the rows that teach the probes, as in the post.
    """
    scales, pair = column_scales(problem.train.features), problem.pair
    train, test = problem.train.of_classes(pair), problem.test.of_classes(pair)
    order = most_telling(modes, train)
    erased = {"forget-0": order[:0], "first-mode": np.array([0]), "dozens": order[:DOZENS]}
    erased |= {f"forget-{count}": order[:count] for count in forgetting_counts(modes.eigenvalues)}
    edits = {name: partial(modes.erase, modes=each) for name, each in erased.items()}
    of_pair = score_edits(edits, Questions(("pair",), train, test, scales, {"linear": linear}))

    del edits["dozens"]
    task = Questions(("task",), problem.train, problem.test, scales, {"linear": linear})
    rows = []
    for name, edit in edits.items():
        answers = np.take(pair, problem.logits(edit(test.features))[:, pair].argmax(axis=1))
        rows.append((name, "pair", "readout", balanced_accuracy(test.labels, answers)))
    tables = of_pair, score_edits(edits, task), pd.DataFrame(rows, columns=COLUMNS)
    return pd.concat(tables, ignore_index=True)


def most_telling(modes: Modes, pair: Rows) -> Integers:
    """The modes, by how far apart they hold the means of the two classes in these rows."""
    means = [pair.features[pair.labels == label].mean(axis=0) for label in np.unique(pair.labels)]
    first, second = modes.coordinates(means)
    return np.argsort(-np.abs(first - second), kind="stable")


def count_varying(eigenvalues: Floats) -> int:
    """Few rows leave most modes of wide features with no variance but rounding's."""
    return int(np.sum(eigenvalues > NOISE_FLOOR**2 * eigenvalues[0]))


def forgetting_counts(eigenvalues: Floats) -> list[int]:
    """0, 1, 2, 4, … short of all the modes that vary."""
    doublings = max(1, (count_varying(eigenvalues) - 1).bit_length())
    return [0, *(2**power for power in range(doublings))]
