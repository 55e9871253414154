"""What a variation may conclude of its forests, for results.json and variation-forest.jinja.

Every class counts equally. A statement needs a 95% limit beyond a margin, and the limits cover the
draw of the test images.
"""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from analysis._arrays import Floats, Integers, Mask
from analysis._document.quantities import Named, Quantities, count, percent
from analysis._inputs.images.data import Data
from analysis._probing.intervals import ALPHA, weighted_sum
from analysis._replication.forest.protocol import MATCHED, REFERENCES
from analysis._replication.forest.quantities import checks, setup, splits
from analysis._replication.forest.results import NAMES, ForestResults
from analysis._replication.variation.chapter import CHANCE_MARGIN
from analysis.datasets._colored import INK_THRESHOLD
from analysis.datasets._images import image_shape

GAP_MARGIN = 5  # points between aligned and conflicting images
LEAD_MARGIN = 1  # points between two forests

_REMEDIES = {
    "weighted": "weighting",
    "feedback": "weighting with feedback",
    "tuned-weighting": "tuned weighting",
    "pooled-tuned-weighting": "pooled tuned weighting",
    "found-tests": "clean splits",
    "grey-reference": "turning the images grey",
}

Hits = Floats  # (seed, test image): 1 where the answer is right
Outcome = Literal["near chance", "helps", "trades", "hurts", "unclear"]


@dataclass(frozen=True)
class Estimate:
    """A weighted sum of the classes' accuracies, in percent or points."""

    seeds: Floats
    terms: Floats  # the arguments of `weighted_sum`, as rows

    @property
    def value(self) -> float:
        return float(self.seeds.mean())

    def limits(self, among: int = 1) -> tuple[float, float]:
        """`among` estimates are searched for one that stands out."""
        weights, accuracy, sizes = self.terms
        found = weighted_sum(weights, accuracy, sizes, ALPHA / among)
        return found.low, found.high

    def __sub__(self, other: Self) -> Self:
        terms = np.hstack([self.terms, other.terms * [[-1], [1], [1]]])
        return type(self)(self.seeds - other.seeds, terms)


def estimate(scores: Hits, labels: Integers, paired: bool = False) -> Estimate:
    """The mean over classes of hits or, if `paired`, of their differences from another forest's."""
    _, classes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    mean, weights = scores.mean(axis=0), np.full(len(sizes), 1 / len(sizes))
    won, lost = (np.bincount(classes, each.clip(0)) / sizes for each in (mean, -mean))
    # No image is both won and lost, so the two rates are less sure than independent ones.
    worth = sizes * (1 - 2 * won * lost / (won + lost - (won - lost) ** 2).clip(1e-9))
    worth = worth.clip(1)
    terms = [[weights, 100 * won, worth], [-weights, 100 * lost, worth]][: 1 + paired]
    return Estimate(100 * scores @ (weights / sizes)[classes], np.hstack(terms))


@dataclass(frozen=True)
class Judge:
    """Of the test images. Where a method takes a `label`, it looks at that class alone."""

    labels: Integers
    conflicts: Mask
    n_classes: int

    @property
    def chance(self) -> float:
        return 100 / self.n_classes

    @property
    def bar(self) -> float:
        """What a forest must be clearly above, on both kinds of image, to count as working."""
        return self.chance + CHANCE_MARGIN * (100 - self.chance)

    def aligned(self, hits: Hits, label: int | None = None) -> Estimate | None:
        return self._on(~self.conflicts, hits, label)

    def conflicting(self, hits: Hits, label: int | None = None) -> Estimate | None:
        return self._on(self.conflicts, hits, label)

    def lead(self, hits: Hits, control: Hits, label: int | None = None) -> Estimate | None:
        return self._on(self.conflicts, hits - control, label, paired=True)

    def works(self, hits: Hits) -> bool:
        """A forest that reads only the nuisance can be right on either kind, but not on both."""
        return all(each.limits()[0] > self.bar for each in self._sides(hits))

    def outcome(self, hits: Hits, control: Hits) -> Outcome:
        """The limits do not cover the seeds, so those must all agree."""
        if not self.works(hits) or not (lead := self.lead(hits, control)):
            return "near chance"
        low, high = lead.limits()
        if high < -LEAD_MARGIN and lead.seeds.max() < 0:
            return "hurts"
        if low <= LEAD_MARGIN or lead.seeds.min() <= 0:
            return "unclear"
        by_class = filter(None, (self.lead(hits, control, x) for x in range(self.n_classes)))
        hurts_one = any(each.limits(self.n_classes)[1] < -LEAD_MARGIN for each in by_class)
        ours, theirs = (min(each.value for each in self._sides(x)) for x in (hits, control))
        return "trades" if hurts_one or ours <= theirs else "helps"

    def has_gap(self, hits: Hits, label: int | None = None) -> bool | None:
        """Whether conflicting images fare worse than aligned ones. None if that cannot be told."""
        in_both = np.intersect1d(self.labels[self.conflicts], self.labels[~self.conflicts])
        rows = np.isin(self.labels, in_both)
        aligned, conflicting = (
            self._on(rows & side, hits, label) for side in (~self.conflicts, self.conflicts)
        )
        if not (aligned and conflicting):
            return None
        gap = aligned - conflicting
        if gap.limits(1 if label is None else self.n_classes)[0] > GAP_MARGIN:
            return True
        return False if gap.limits()[1] < GAP_MARGIN and self.works(hits) else None

    def _sides(self, hits: Hits) -> list[Estimate]:
        return [each for each in (self.aligned(hits), self.conflicting(hits)) if each]

    def _on(
        self, rows: Mask, scores: Hits, label: int | None, paired: bool = False
    ) -> Estimate | None:
        rows = rows if label is None else rows & (self.labels == label)
        return estimate(scores[:, rows], self.labels[rows], paired) if rows.any() else None


def judged(results: ForestResults) -> tuple[Judge, dict[str, Hits]]:
    """The judge of these test images, and each forest's answers to them."""
    census, labels = results.census, results.census.test_labels
    hits = {x: (results.answers(x) == labels).astype(float) for x in NAMES if x in results.arms}
    return Judge(labels, census.test_conflicts, len(census.class_names)), hits


def quantities(results: ForestResults) -> Quantities:
    """One that cannot apply is absent."""
    parts = setup, _scores, splits, checks
    return {name: quantity for part in parts for name, quantity in part(results)}


def _scores(results: ForestResults) -> Named:
    (judge, hits), conflicts = judged(results), results.census.test_conflicts
    yield "test-images", count([len(conflicts)])
    yield "test-conflicting", count([conflicts.sum()])
    yield "forest-chance", percent([judge.chance])
    metrics = ["overall", "following", *([] if conflicts.all() else ["aligned"])]
    for arm, each in hits.items():
        # As in the published report, some arms lend their bare name to their conflicting accuracy.
        name = f"{arm}-conflicting" if arm in (*MATCHED, *REFERENCES) else arm
        yield name, percent(results.measure(arm))
        for metric in metrics:
            yield f"{arm}-{metric}", percent(results.measure(arm, metric))
        sides = {"aligned": judge.aligned(each), "conflicting": judge.conflicting(each)}
        yield from ((f"{arm}-balanced-{x}", percent(s.seeds)) for x, s in sides.items() if s)
    yield "feedback-gain", percent(results.lead("feedback", "weighted"))


def record(results: ForestResults, data: Data) -> dict[str, Any]:
    (judge, hits), census = judged(results), results.census
    plain, labels = hits["ordinary"], range(judge.n_classes)
    simplest = "grey-reference" if "grey-reference" in hits else "weighted"
    forests = {
        arm: {
            "name": results.name(arm),
            "called": _REMEDIES.get(arm),
            "fell_back": results.name(arm) != NAMES[arm],
            "works": judge.works(each),
            "aligned": judge.aligned(each),
            "conflicting": judge.conflicting(each),
            "by_class": [judge.conflicting(each, label) for label in labels],
            "lead": judge.lead(each, plain),
            "outcome": judge.outcome(each, plain),
            "beats_simplest": judge.outcome(each, hits[simplest]) == "helps",
        }
        for arm, each in hits.items()
    }
    classes = [
        {
            "label": label,
            "name": census.class_names[label],
            "n_conflicting": np.count_nonzero(judge.conflicts & (judge.labels == label)),
            "aligned": judge.aligned(plain, label),
            "conflicting": judge.conflicting(plain, label),
            "has_gap": judge.has_gap(plain, label),
        }
        for label in labels
    ]
    return {
        "results": results,
        "judge": judge,
        "margins": {"gap": GAP_MARGIN, "lead": LEAD_MARGIN},
        "forests": forests,
        "simplest": forests[simplest],
        "classes": classes,
        "has_gap": judge.has_gap(plain),
        "feedback": judge.outcome(hits["feedback"], hits["weighted"]),
        "tie": _strongest_tie(results),
        "ink_threshold": INK_THRESHOLD,
        "was_colored": image_shape(data.source)[2] > 1,
    }


def _strongest_tie(results: ForestResults) -> dict[str, Any]:
    """The class and the level whose share of it most exceeds its share of the other classes."""
    census, counts = results.census, results.census.train_counts
    own, others = (100 * x / x.sum(axis=1, keepdims=True) for x in (counts, counts.sum(0) - counts))
    excess = (own - others).round(9)
    # Two classes have the same excess, and it says more of the rarer.
    label = max(range(len(counts)), key=lambda x: (excess[x].max(), -counts[x].sum()))
    level = excess[label].argmax()
    return {
        "label": census.class_names[label],
        "level": census.color_names[level],
        "own": own[label, level],
        "others": others[label, level],
        "widest": np.abs(excess).max(),
    }
