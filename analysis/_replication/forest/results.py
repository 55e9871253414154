"""What the study keeps, with the readings and words that its numbers and figures share."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis._arrays import Floats, Integers, Mask
from analysis._document.labels import shorten
from analysis._replication.forest.fitting import ForestEvidence
from analysis._replication.forest.gain import GridLearner, Outcomes
from analysis._replication.forest.images import GREEN, NINE, Census
from analysis._replication.forest.protocol import Focus, ForestSettings
from analysis._replication.forest.trial import Arm
from analysis.datasets._colored import INK_THRESHOLD

NAMES = {
    "ordinary": "Ordinary",
    "weighted": "Weighted",
    "feedback": "Weighted + feedback",
    "tuned-weighting": "Tuned weighting",
    "pooled-tuned-weighting": "Tuned weighting, pooled",
    "global-pooled": "Global feedback, pooled",
    "found-tests": "Clean splits",
    "neural-baseline": "Convolutional network",
    "grey-reference": "Ordinary, grey images",
    "full-plain": "scikit-learn",
    "full-weighted": "scikit-learn, weighted",
}
CASE_NAMES = {"recovered": "Recovered", "persistent": "Missed by all"}
CHANNELS = ("red", "green", "blue")

_LONGEST_NAME = 14


@dataclass(frozen=True)
class Words:
    """Only `classes` and `colors` can hold a user's text, which must stay out of expressions."""

    classes: list[str]
    colors: list[str]
    class_noun: str = "digit"
    color_noun: str = "colour"
    target: str = "9"  # the class that is explained
    probability: str = "P(9)"
    channels: tuple[str, ...] = CHANNELS
    group_format: str = "{color} {label}"

    def group(self, label: int, color: int) -> str:
        return self.group_format.format(label=self.classes[label], color=self.colors[color])


@dataclass(frozen=True)
class ForestResults:
    settings: ForestSettings
    census: Census
    arms: Mapping[str, Arm]
    # What feedback does on other colourings, with an entry in each list for each colouring.
    grid: Mapping[GridLearner, list[Outcomes]]
    control: list[Outcomes]
    focus: Focus
    cases: Mapping[str, int | None]  # the test index of each illustration, if any image fits
    shown: list[int]  # test indices, in the order of each forest's evidence
    evidence: Mapping[str, ForestEvidence]

    def measure(self, arm: str, metric: str = "conflicting") -> Floats:
        """For each seed, "green9" or one of the test set's scores."""
        if metric == "green9":
            return np.asarray(100 * (self.green9_answers(arm) == NINE).mean(axis=1))
        return np.array([trial.test[metric] for trial in self.arms[arm].trials])

    def lead(self, arm: str, control: str, metric: str = "conflicting") -> Floats:
        """Points by which one arm is ahead of another, in each seed."""
        return self.measure(arm, metric) - self.measure(control, metric)

    def answers(self, arm: str) -> Integers:
        """A row for each seed, and a column for each test image."""
        return np.stack([trial.predicted for trial in self.arms[arm].trials])

    def green9_answers(self, arm: str) -> Integers:
        return self.answers(arm)[:, self.census.in_group(NINE, GREEN)]

    def grid_accuracy(self, learner: GridLearner, treatment: float | str) -> float:
        """On conflicting images, over the colourings."""
        return float(np.mean([each[treatment] for each in self.grid[learner]], dtype=float))

    def name(self, arm: str) -> str:
        """A search that kept no clean splits, in some seed, leaves an ordinary forest."""
        fell_back = arm == "found-tests" and any(each.empty for each in self.clean_splits)
        return f"{NAMES[arm]} (fell back)" if fell_back else NAMES[arm]

    @property
    def clean_splits(self) -> list[pd.DataFrame]:
        """What the search kept in each seed."""
        return [trial.clean_splits for trial in self.arms["found-tests"].trials]

    @property
    def traded_roots(self) -> list[pd.DataFrame]:
        """In each seed, the roots at which feedback took less gain and leak than Gini would."""
        traded = "guided_gain < gini_gain and guided_leak < gini_leak"
        return [trial.roots.query(traded) for trial in self.arms["feedback"].trials]

    @property
    def illustrations(self) -> dict[str, int]:
        """Places among the shown images, by case. The first is the one that other figures use.

        The group's first image stands in if none is recovered or missed.
        """
        found = {case: index for case, index in self.cases.items() if index is not None}
        if not found.keys() & CASE_NAMES.keys():
            in_group = self.census.in_group(self.focus.label, self.focus.color)
            found = {"first": int(in_group.argmax()), **found}
        return {case: self.shown.index(index) for case, index in found.items()}

    @property
    def shown_images(self) -> NDArray[np.uint8]:
        return self.evidence["ordinary"].images

    @property
    def ink(self) -> Mask:
        """Where each shown image was painted. Images that are not drawn in ink have none."""
        is_ink = self.settings.scale.coloring.paint == "ink"
        return np.asarray((self.shown_images.max(axis=-1) > INK_THRESHOLD) & is_ink)

    @property
    def words(self) -> Words:
        census, coloring = self.census, self.settings.scale.coloring
        classes = shorten(census.class_names, _LONGEST_NAME)
        colors = shorten(census.color_names, _LONGEST_NAME)
        if self.settings.extended:
            return Words(classes, colors)
        return Words(
            classes,
            colors,
            class_noun="class",
            color_noun="level" if coloring.paint == "none" else "colour",
            target="the class",
            probability="P",
            channels=("R", "G", "B") if coloring.shape[2] > 1 else ("pixel",),
            group_format="{label} ({color})",
        )
