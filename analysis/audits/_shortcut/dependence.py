"""Whether predictions depend on the nuisance among rows with the same label, by permutation.

Rows are evidence only so far as they are independent. A subject's are not, and nor are those whose
errors come in runs, as a video's frames give.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis._arrays import Floats, Integers, Mask
from analysis._categories import renumber
from analysis._inputs.rows import FEWEST, SEED, GroupedRows, for_each, number_pairs, one_per_subject

_N_SHUFFLES = 999
_MANY = 1 / 5
_MOST_ANSWERS = 8
_BATCH_CELLS = 2_000_000

_CLEAR = 3  # standard errors
_LONGEST_LAG = 256
_RUNS_IN_A_STRETCH = 5
_FEWEST_STRETCHES, _MOST_STRETCHES = 20, 500


def p_value(given: GroupedRows, rows: GroupedRows, predicted: Integers) -> float | None:
    """None if no class meets two levels. `rows` are those `given`, or their stretches.

    Small groups may err alike, which shows in their pool, or each in its own way.
    """
    if np.bincount(given.group_labels).max() < 2:
        return None
    small, levels = given.small(), [given.levels]
    if np.bincount(given.group_labels, small).max() > 1:
        levels.append(np.where(small[given.groups], given.levels.max() + 1, given.levels))

    def smallest(rows: GroupedRows) -> float:
        p_values = [p for x in levels for p in _p_values(replace(rows, levels=x), predicted)]
        return min(1.0, len(p_values) * min(p_values))  # Bonferroni

    # Stretches may only weaken the evidence: a regular pattern makes them all alike.
    return smallest(given) if rows is given else max(smallest(given), smallest(rows))


def _p_values(rows: GroupedRows, predicted: Integers) -> list[float]:
    """One test, and a second between subjects if many of them are seen at several levels.

    The first shuffles within such a subject, so it is blind where all its rows get one answer.
    """
    p_values = [dependence_p_value(rows, predicted)]
    if not rows.independent:
        subject, drawn = renumber(rows.subjects), one_per_subject(rows.subjects)
        kept = rows.levels == for_each(subject[drawn], rows.levels[drawn])[subject]
        if np.mean(np.bincount(subject, ~kept) > 0) > _MANY:
            p_values.append(dependence_p_value(rows[kept], predicted[kept]))
    return p_values


def dependence_p_value(rows: GroupedRows, predicted: Integers) -> float:
    answers = _ranked_answers(rows.labels, predicted)
    measure = _information if rows.independent else _disagreement
    statistics = measure(rows, answers, np.random.default_rng(SEED))
    return float(np.mean(statistics >= statistics[0] - 1e-9 * (1 + abs(statistics[0]))))


def _ranked_answers(labels: Integers, predicted: Integers) -> Integers:
    """Within each label, 0 for the commonest answer, 1 for the next. The rarest share a number."""
    pairs = number_pairs(labels, predicted)
    counts = pd.Series(np.bincount(pairs)).groupby(for_each(pairs, labels))
    ranks = counts.rank(method="first", ascending=False).to_numpy(np.intp) - 1
    return np.asarray(np.minimum(ranks, _MOST_ANSWERS - 1)[pairs])


def _information(rows: GroupedRows, answers: Integers, generator: np.random.Generator) -> Floats:
    """I(answer; level | label), up to constants: as observed, and then after each shuffle.

    A shuffle only matters through its table of counts, and tables can be drawn directly, so the
    cost does not grow with the rows.
    """
    cells = rows.groups * _MOST_ANSWERS + answers
    table = np.bincount(cells, minlength=len(rows.group_labels) * _MOST_ANSWERS)
    table = table.reshape(-1, _MOST_ANSWERS)
    statistics = np.zeros(1 + _N_SHUFFLES)
    for label in np.unique(rows.group_labels):
        own = table[rows.group_labels == label]
        own = own[:, own.any(axis=0)]
        undealt = np.repeat(own.sum(axis=0)[:, None], _N_SHUFFLES, axis=1)
        for level in own:
            wanted, rest = np.full(_N_SHUFFLES, level.sum()), undealt.sum(axis=0)
            for observed, stock in zip(level, undealt, strict=True):
                rest -= stock
                dealt = generator.hypergeometric(stock, rest, wanted)
                stock -= dealt
                wanted -= dealt
                counts = np.append(observed, dealt)
                statistics += counts * np.log(counts.clip(1))
    return statistics


def _disagreement(rows: GroupedRows, answers: Integers, generator: np.random.Generator) -> Floats:
    """A score statistic on subjects' mean answers: as observed, and then after each shuffle.

    A subject with one level trades it with like subjects, and one with several shuffles its own.
    """
    units = rows.units
    subject, label, level = (for_each(units, x) for x in (rows.subjects, rows.labels, rows.levels))
    subject, label, level = renumber(subject), renumber(label), renumber(level)
    scores = [_scores(rows, answers == each, label) for each in range(1, answers.max() + 1)]

    # A block of units takes one level together, and trades it within its stratum.
    moves = (np.bincount(for_each(number_pairs(subject, level), subject)) > 1)[subject]
    block = renumber(np.where(moves, len(subject) + np.arange(len(subject)), subject))
    kinds = _kinds(subject, label)
    stratum = np.where(moves, kinds.max() + 1 + number_pairs(subject, label), kinds[subject])
    strata, levels = for_each(block, stratum), for_each(block, level)
    order = np.argsort(strata, kind="stable")
    strata, levels, block = strata[order], levels[order], np.argsort(order)[block]

    first, n_groups = label * (level.max() + 1), (label.max() + 1) * (level.max() + 1)
    statistics = [_spread(first + level[None], scores, n_groups)]
    batch = max(1, _BATCH_CELLS // max(len(block), n_groups))
    for start in range(0, _N_SHUFFLES, batch):
        noise = generator.random((min(batch, _N_SHUFFLES - start), len(strata)))
        shuffled = levels[np.argsort(strata + noise, axis=1)][:, block]
        statistics.append(_spread(first + shuffled, scores, n_groups))
    return np.concatenate(statistics)


def _kinds(subject: Integers, label: Integers) -> Integers:
    """Subjects are of a kind if they have the same labels. Rare mixtures make one kind."""
    pairs = number_pairs(subject, label)
    marks = np.random.default_rng(SEED).integers(2**40, size=label.max() + 1)
    owner = for_each(pairs, subject)
    kinds = pd.factorize(np.bincount(owner, marks[for_each(pairs, label)]))[0]
    rare = (np.bincount(kinds)[kinds] < FEWEST) & (np.bincount(owner) > 1)
    return np.where(rare, kinds.max() + 1, kinds)


def _scores(rows: GroupedRows, given: Mask, label: Integers) -> tuple[Floats, Floats]:
    """For each unit, its precision, and that times its excess of rows `given` one answer.

    More rows make a unit more precise only so far as a subject's rows differ. Allowing for that
    keeps the test true when one level has more rows a subject than another.
    """
    sizes = np.bincount(rows.units)
    shares = np.bincount(rows.units, given) / sizes
    usual = (np.bincount(label, shares) / np.bincount(label))[label]
    total = (usual * (1 - usual)).clip(1e-9)
    degrees = np.bincount(label, sizes - 1).clip(1)
    within = np.bincount(label, sizes * shares * (1 - shares)) / degrees
    precision = 1 / (total - np.minimum(within[label], total) * (1 - 1 / sizes))
    centre = np.bincount(label, precision * shares) / np.bincount(label, precision)
    return precision, precision * (shares - centre[label])


def _spread(groups: Integers, scores: list[tuple[Floats, Floats]], n_groups: int) -> Floats:
    """For each arrangement of units into `groups`, the sum of their squared standard scores."""
    cells = (groups + n_groups * np.arange(len(groups))[:, None]).ravel()

    def totals(values: Floats) -> Floats:
        sums = np.bincount(cells, np.tile(values, len(groups)), len(groups) * n_groups)
        return sums.reshape(-1, n_groups).astype(float)

    statistics = np.zeros(len(groups))
    for precision, score in scores:
        statistics += (totals(score) ** 2 / totals(precision).clip(1e-9)).sum(axis=1)
    return statistics


def as_stretches(rows: GroupedRows, predicted: Integers) -> GroupedRows:
    """The rows with stretches of neighbours as subjects, if both levels and errors come in runs.

    If only one of the two does, the runs fall on every level alike, and `rows` come back.
    """
    place = for_each(rows.subjects, np.arange(len(rows)))[rows.subjects]
    once = place == np.arange(len(rows))  # copies of a row would look like a run
    if not _levels_run(rows[once]) or not (span := _span_of_errors(rows[once], predicted[once])):
        return rows
    length = max(_RUNS_IN_A_STRETCH * span / once.mean(), len(rows) / _MOST_STRETCHES)
    stretch = (place // min(length, len(rows) / _FEWEST_STRETCHES)).astype(np.intp)
    return GroupedRows(rows.labels, rows.levels, number_pairs(stretch, rows.levels))


def _levels_run(rows: GroupedRows) -> bool:
    """Whether the next row of the same label has the same level more often than by chance."""
    groups = rows.groups[np.argsort(rows.labels, kind="stable")]
    shares = np.bincount(groups) / np.bincount(rows.labels)[rows.group_labels]
    chance = shares[groups].mean()
    excess = (groups[1:] == groups[:-1]).sum() / len(rows) - chance
    return bool(excess > _CLEAR * np.sqrt(chance * (1 - chance) / len(rows)))


def _span_of_errors(rows: GroupedRows, predicted: Integers) -> float:
    """How many rows apart two errors of one group are no longer correlated; 0 if all are not."""
    order = np.argsort(rows.groups, kind="stable")
    groups, wrong = rows.groups[order], (predicted != rows.labels)[order]
    answers = number_pairs(groups, predicted[order])
    if np.count_nonzero(np.diff(answers)) == answers.max():
        return 0  # each answer is one run in its group, so the rows were only sorted by it
    excess = wrong - (np.bincount(groups, wrong) / np.bincount(groups))[groups]

    def covariance(lag: int) -> float:
        return float(excess[lag:] @ excess[:-lag])

    if (nearest := covariance(1)) <= _CLEAR * (excess @ excess) / np.sqrt(len(rows)):
        return 0
    lags = range(1, min(_LONGEST_LAG, len(rows) // 2) + 1)
    lag = next((each for each in lags if covariance(each) < nearest / 10), lags[-1])
    return float(np.median(np.abs(order[lag:] - order[:-lag])))
