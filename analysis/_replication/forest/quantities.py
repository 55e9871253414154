"""The numbers of the forest chapter, by name. A page, a figure or a claim names each of them."""

from dataclasses import replace

import numpy as np

from analysis._document.quantities import (
    Named,
    Quantities,
    count,
    number,
    percent,
    residual,
    setting,
    statement,
)
from analysis._replication.forest import gain
from analysis._replication.forest.fitting import IDENTITY_TOLERANCE
from analysis._replication.forest.gain import VALIDATED, Points, gain_interval, gains
from analysis._replication.forest.images import GREEN, NINE
from analysis._replication.forest.protocol import FROZEN, MATCHED, SCARCE, VARIED_GREEN9S, under
from analysis._replication.forest.results import ForestResults
from analysis.datasets._colored import INK_THRESHOLD

LEVEL_WITHIN = 1  # points
MOST = 50  # percent
_RIVALS = "pooled-tuned-weighting", "global-pooled", "neural-baseline", "grey-reference"


def quantities(results: ForestResults) -> Quantities:
    posts = setup, _data, _references, _matched, _green9s, _penalty, splits, checks
    ours = _grid, _control, _remedies, _scarce, _frozen
    return {name: quantity for part in (*posts, *ours) for name, quantity in part(results)}


def setup(results: ForestResults) -> Named:
    """What holds for any images."""
    settings, census = results.settings, results.census
    yield "forest-trees", setting(settings.scale.n_trees)
    yield "forest-seeds", setting(len(settings.seeds))
    if settings.scale.coloring.paint != "none":
        yield "redrawn-share", setting(100 * settings.scale.coloring.redrawn_share)
    train, validation = census.train_counts, census.validation_counts
    yield "train-images", count([train.sum()])
    yield "train-conflicting-share", percent([100 * census.n_conflicting(train) / train.sum()])
    yield "validation-images", count([validation.sum()])
    yield "validation-conflicting", count([census.n_conflicting(validation)])
    yield "feedback-penalty", setting(results.arms["feedback"].recipe.penalty)
    yield "tuned-weighting-leaf", setting(results.arms["tuned-weighting"].recipe.leaf)


def _data(results: ForestResults) -> Named:
    train, validation = results.census.train_counts, results.census.validation_counts
    yield "forest-subset-size", setting(results.settings.scale.n_subset)
    yield "ink-threshold", setting(INK_THRESHOLD)
    yield "train-green9s", count([train[NINE, GREEN]])
    yield "train-green4s", count([train[GREEN, GREEN]])
    yield "validation-empty-cells", count([np.count_nonzero(validation == 0)])
    yield "validation-has-empty-cells", statement([not validation.all()])
    yield "illustrations-exist", statement([None not in results.cases.values()])
    on_ink = (results.evidence["ordinary"].contributions.sum(axis=-1) * results.ink).sum((1, 2))
    *green, orange = on_ink[: len(results.cases)]  # the illustrations come first
    yield "green-ink-counts-against", statement([max(green) < 0 < orange])


def _references(results: ForestResults) -> Named:
    for arm in ("subset-plain", "subset-weighted", "full-plain", "full-weighted"):
        for metric in ("aligned", "conflicting"):
            yield f"{arm}-{metric}", percent(results.measure(arm, metric))
    for arm in ("subset-weighted", "full-weighted"):
        yield f"{arm}-green9", percent(results.measure(arm, "green9"))
    # The author's notebook gives this reference one accuracy, over all test images.
    yield "shape-reference", percent(results.measure("shape-reference", "overall"))
    plain = results.green9_answers("full-plain")
    yield "green9-read-as-4", statement(np.bincount(seed).argmax() == GREEN for seed in plain)
    yield "green9-read-as-4-share", percent(100 * (plain == GREEN).mean(axis=1), decimals=0)


def _matched(results: ForestResults) -> Named:
    for arm in MATCHED:
        yield f"{arm}-conflicting", percent(results.measure(arm))
    yield "feedback-gain", percent(results.lead("feedback", "weighted"))
    for name, metric in (("lowers-following", "following"), ("costs-aligned", "aligned")):
        yield f"feedback-{name}", statement(results.lead("feedback", "weighted", metric) < 0)
    behind = results.lead("feedback", "full-weighted", "overall") < 0
    yield "sklearn-still-better", statement(behind)

    yield "tuned-weighting", percent(results.measure("tuned-weighting"))
    yield "tuned-beats-feedback", statement(results.lead("tuned-weighting", "feedback") > 0)
    for arm in ("weighted", "tuned-weighting"):
        yield f"{arm}-aligned", percent(results.measure(arm, "aligned"))
    aligned = results.lead("tuned-weighting", "weighted", "aligned")
    yield "tuned-costs-aligned", statement(aligned < 0)


def _green9s(results: ForestResults) -> Named:
    arms = "weighted", "feedback", "tuned-weighting", "found-tests"
    weighted, feedback, tuned, _ = scores = [results.measure(arm, "green9") for arm in arms]
    for arm, seeds in zip(arms, scores, strict=True):
        yield f"{arm}-green9", percent(seeds)
    yield "green9-improves", statement(feedback > weighted)
    yield "green9-mostly-wrong", statement(feedback < MOST)
    yield "tuned-reads-green9s", statement(tuned > MOST)
    varied = results.measure("varied-green9s", "green9")
    yield "green9-factor", setting(VARIED_GREEN9S.green9_factor)
    yield "varied-green9", percent(varied)
    yield "green9-lacks-diversity", statement((varied > MOST) & (weighted <= MOST))


def _penalty(results: ForestResults) -> Named:
    chosen, penalties = results.arms["feedback"].recipe.penalty, results.settings.node_penalties
    yield "feedback-penalty-is-weakest", statement([chosen == min(penalties)])
    hindsight = _best_on_test(results, "feedback") - results.measure("weighted")[0]
    yield "feedback-best-gain-on-grid", percent([hindsight])
    yield "feedback-gain-is-small-on-grid", statement([hindsight < LEVEL_WITHIN])
    weakest, strongest = (
        np.array([trial.validation[0] for trial in results.arms[f"{end}-penalty"].trials])
        for end in ("weakest", "strongest")
    )
    yield "strong-penalty-hurts", statement(strongest < weakest)


def splits(results: ForestResults) -> Named:
    before, after = (
        np.array([trial.mean_leak for trial in results.arms[arm].trials])
        for arm in ("weighted", "feedback")
    )
    yield "weighted-mean-leak", number(before, ".3f")
    yield "feedback-mean-leak", number(after, ".3f")
    yield "forest-dependence-falls", statement(after < before)
    traded = list(map(len, results.traded_roots))
    yield "root-trade-off", statement(traded)
    yield "roots-traded", count(traded)


def checks(results: ForestResults) -> Named:
    """The first seed's contributions are checked on the forests that were fitted again."""
    by_seed = list(zip(*(results.arms[arm].trials for arm in MATCHED), strict=True))
    refits = results.evidence.values()
    residuals = np.array([[x.largest_residual for x in each] for each in (refits, *by_seed[1:])])
    yield "forests-checked", count([residuals.size])
    yield "contribution-residual", residual(residuals.max(axis=1))
    yield "contribution-identity", statement(residuals.max(axis=1) < IDENTITY_TOLERANCE)
    yield "images-unchanged", statement(all(x.images_unchanged for x in each) for each in by_seed)
    yield "refit-reproduces", statement([all(each.refit_reproduces for each in refits)])


def _gain(name: str, by_image: Points, decimals: int = 1) -> Named:
    low, high = gain_interval(by_image)
    yield name, percent(by_image.mean(axis=1, dtype=float))
    yield f"{name}-low", percent([low], decimals)
    yield f"{name}-high", percent([high], decimals)
    yield f"{name}-is-clear", statement([low > 0])


def _grid(results: ForestResults) -> Named:
    grid, weak = results.grid, results.settings.weak_learner
    yield "colorings", setting(results.settings.n_replicates)
    yield "grid-learners", setting(len(grid))
    yield "larger-learner-trees", setting(weak.trees)
    yield "weak-learner-features", setting(weak.inputs)
    yield "usual-learner-features", setting(gain.USUAL_INPUTS)
    yield from _gain("larger-learner-gain", gains(grid[weak], VALIDATED))

    fewer = (grid[replace(weak, trees=n)] for n in results.settings.grid_trees if n < weak.trees)
    lows = (gain_interval(gains(each, VALIDATED))[0] for each in fewer)
    yield "fewer-trees-gain-clearly", statement([any(low > 0 for low in lows)])
    accuracy = results.grid_accuracy(weak, VALIDATED)
    yield "larger-learner-trails", statement([accuracy < results.measure("full-weighted").mean()])
    with_leaves = results.grid_accuracy(replace(weak, leaf=gain.LARGE_LEAF), 0)
    yield "leaves-beat-feedback", statement([with_leaves > accuracy])
    others = (each for x, each in grid.items() if replace(x, trees=weak.trees) != weak)
    best = max(
        gains(each, treatment).mean() for each in others for treatment in each[0] if treatment
    )
    yield "others-gain-a-point", statement([best >= LEVEL_WITHIN])


def _control(results: ForestResults) -> Named:
    penalty = results.settings.control_penalty
    feedback, pruning, ahead = gain.contrasts(results.control, penalty).values()
    yield "grid-penalty", setting(penalty)
    yield from _gain("confirmed-gain", feedback)
    yield "pruning-gain", percent(pruning.mean(axis=1, dtype=float))
    yield "pruning-gives-most", statement([pruning.mean() > feedback.mean() / 2])
    yield from _gain("gain-over-pruning", ahead, decimals=2)  # with one, an end loses its sign
    yield "feedback-beats-pruning", statement(ahead.mean(axis=1) > 0)


def _remedies(results: ForestResults) -> Named:
    """The name of whatever rests on the network has "neural" in it, for `Study.tolerance`."""
    for arm in ("found-tests", *_RIVALS):
        yield arm, percent(results.measure(arm))
    pooled, simpler, neural, grey = (results.lead("found-tests", arm) for arm in _RIVALS)
    yield "found-beats-pooled", statement(pooled > 0)
    yield "global-level-with-found", statement(np.abs(simpler) < LEVEL_WITHIN)
    yield "neural-beats-found", statement(neural < 0)
    yield "grey-beats-found", statement(grey < 0)
    shortfall = results.lead("shape-reference", "found-tests")
    yield "found-reaches-shape-reference", statement(shortfall < LEVEL_WITHIN)
    yield "neural-batches", setting(results.settings.scale.n_batches)

    def is_one_pixel(columns: tuple[int, ...]) -> bool:
        return len(columns) == 3 and len({column // 3 for column in columns}) == 1

    kept = (each["columns"] for each in results.clean_splits)
    whole = np.array([100 * sum(map(is_one_pixel, each)) / max(len(each), 1) for each in kept])
    yield "found-whole-pixels", percent(whole, decimals=0)
    yield "found-mostly-pixels", statement(whole > MOST)


def _scarce(results: ForestResults) -> Named:
    found, pooled, simpler, neural, grey = (
        results.measure(under("scarce", arm)) for arm in ("found-tests", *_RIVALS)
    )
    yield "scarce-share", setting(100 * SCARCE.redrawn_share)
    yield "found-scarce", percent(found)
    yield "global-scarce", percent(simpler)
    yield "neural-scarce", percent(neural)
    yield "grey-scarce", percent(grey)
    yield "found-beats-rivals-when-scarce", statement(found > max(pooled, simpler, neural))
    yield "grey-beats-found-when-scarce", statement(grey > found)


def _frozen(results: ForestResults) -> Named:
    leads, deficits, in_hindsight = [], [], []
    for name in FROZEN:
        found, tuned = under(name, "found-tests"), under(name, "tuned-weighting")
        yield f"frozen-{name}", percent(results.measure(found))
        leads.append(results.lead(found, tuned).item())
        deficits.append(results.lead(tuned, found, "aligned").item())
        in_hindsight.append(results.measure(found).item() - _best_on_test(results, tuned))
    yield "frozen-beats-tuned", statement([min(in_hindsight) > 0])
    yield "frozen-lead-in-hindsight", percent([min(in_hindsight)])
    yield "frozen-least-lead", percent([min(leads)])
    yield "frozen-greatest-lead", percent([max(leads)])
    yield "frozen-aligned-deficit", percent([max(deficits)])
    yield "tuned-wins-some-aligned", statement([max(deficits) > 0])


def _best_on_test(results: ForestResults, arm: str) -> float:
    """In the first seed, had the test images chosen the arm's setting."""
    return max(trial.test["conflicting"] for trial in results.arms[arm].sweep.values())
