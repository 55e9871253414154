"""Which remedy to recommend, and the differences between models that the choice rests on.

A remedy qualifies if it cuts the gap by more than that cut's standard error, costs at most a point
for every three that it cuts, keeps half of the model's lead over chance, and keeps each class's
share of the answers to within three points. Of those, the smallest sum of gap and price wins, with
three points against one that needs the nuisance to predict.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd
from scipy import sparse

from analysis._arrays import Floats, Mask
from analysis._categories import renumber
from analysis._inputs.rows import SEED, GroupedRows, number_pairs
from analysis._probing.intervals import Contrast
from analysis.audits._shortcut.rates import Scorer

CUT_PER_POINT = 3
HANDICAP = 3
MOST_SHIFT = 3

_N_DRAWS = 1_000
_BATCH = 20
_FEWEST_VALIDATED = 3


@dataclass(frozen=True)
class Change:
    """A model's accuracy in each group, `before` and `after`: as observed, then in many draws."""

    scorer: Scorer
    before: Floats
    after: Floats

    @property
    def cut(self) -> Floats:
        return self.scorer.gap(self.before) - self.scorer.gap(self.after)

    @property
    def price(self) -> tuple[str, Floats]:
        """Whichever of accuracy and balanced accuracy falls more, and its fall."""
        scorer, loss = self.scorer, self.before - self.after
        falls = {"accuracy": scorer.overall(loss), "balanced accuracy": scorer.balanced(loss)}
        return max(falls.items(), key=lambda fall: fall[1][0])

    @property
    def keeps_skill(self) -> bool:
        """Half of the lead over chance is left, and that is more than noise."""
        scorer = self.scorer
        chance = 100 / len(set(scorer.rows.group_labels[scorer.counted]))
        before, after = (scorer.balanced(each) - chance for each in (self.before, self.after))
        return bool(after[0] > max(before[0] / 2, 3 * after[1:].std()))


@dataclass(frozen=True)
class Choice:
    """The remedies that cut the gap, the best first, and those of them that are worth the price."""

    cutting: list[str]
    qualified: list[str]
    prices: dict[str, float]  # of every method


def choose(
    changes: Mapping[str, Change], needing_nuisance: Collection[str], shifting: Collection[str] = ()
) -> Choice:
    prices = {name: float(change.price[1][0]) for name, change in changes.items()}

    def burden(name: str) -> float:
        return float(prices[name] - changes[name].cut[0] + HANDICAP * (name in needing_nuisance))

    def affordable(name: str) -> bool:
        return changes[name].keeps_skill and CUT_PER_POINT * prices[name] <= changes[name].cut[0]

    cutting = sorted((x for x, y in changes.items() if y.cut[0] > y.cut[1:].std()), key=burden)
    return Choice(cutting, [x for x in cutting if affordable(x) and x not in shifting], prices)


def compare(right: Mapping[str, Mask], scorer: Scorer) -> dict[str, Change]:
    """Each model beside the one named "ordinary", from where each is `right`."""
    draws = _draw_accuracies(right, scorer.rows)
    return {name: Change(scorer, draws["ordinary"], each) for name, each in draws.items()}


def contrast(differences: Floats) -> Contrast:
    observed = float(differences[0])
    low, high = np.quantile(differences[1:], [0.025, 0.975])
    # The prior pulls tiny groups inward, and an interval should still hold its estimate.
    return Contrast(observed, min(float(low), observed), max(float(high), observed))


def fold_scorer(train: GroupedRows, later: Scorer) -> Scorer:
    """Groups count and weigh as they will `later`, on rows whose features are not read.

    Otherwise a group that is rare in training would have no say, though it makes the test's gap.
    """
    test = later.rows
    ours, theirs = (
        pd.MultiIndex.from_arrays([x.group_labels, x.group_levels]) for x in (train, test)
    )
    place, labels = theirs.get_indexer(ours), train.group_labels
    counts_later = np.append(~later.small, False)[place] & ~train.small(_FEWEST_VALIDATED)
    sizes = np.append(np.bincount(test.groups), 0)[place]
    sizes = np.where(np.bincount(labels, sizes)[labels], sizes, np.bincount(train.groups))
    return Scorer(train, train.small() & ~counts_later, sizes)


def _draw_accuracies(correct: Mapping[str, Mask], rows: GroupedRows) -> dict[str, Floats]:
    """Of shape (1 + n_draws, n_groups): as observed, then by a Bayesian bootstrap over subjects.

    Subjects are reweighted alike for every method, so that differences are paired.
    """
    generator, subject = np.random.default_rng(SEED), renumber(rows.subjects)
    sizes = np.ones((subject.max() + 1, 1))
    if rows.independent:  # rows that fare alike are drawn as one: a sum of exponentials is a gamma
        subject = reduce(
            number_pairs, (each.astype(np.intp) for each in correct.values()), rows.groups
        )
        sizes = np.bincount(subject)[:, None].astype(float)
    counted = [np.ones(len(rows)), *(each.astype(float) for each in correct.values())]
    tallies = sparse.vstack([sparse.csr_array((x, (rows.groups, subject))) for x in counted])
    batches = [tallies.sum(axis=1)[:, None]]
    for _ in range(_N_DRAWS // _BATCH):
        batches.append(tallies @ (generator.gamma(sizes, size=(len(sizes), _BATCH)) / sizes))
    totals, *hits = np.split(np.hstack(batches).T, len(counted), axis=1)

    # Jeffreys' half a hit and half a miss, or a group of two rows, both right, would seem certain.
    extra_hits, extra_misses = generator.gamma(0.5, size=(2, len(hits), *totals.shape))
    extra_hits[:, 0] = extra_misses[:, 0] = 0
    accuracy = 100 * (hits + extra_hits) / (totals + extra_hits + extra_misses)
    return dict(zip(correct, accuracy, strict=True))
