"""The chapter's quantities. Each is printed by a page or a caption, or tests a claim."""

from collections.abc import Mapping
from itertools import product

import numpy as np
import pandas as pd
from scipy.stats import pearsonr, spearmanr

from analysis._arrays import Floats
from analysis._document.quantities import (
    Named,
    Quantities,
    count,
    number,
    percent,
    setting,
    statement,
)
from analysis._document.templates import page
from analysis._probing.cuts import IDENTITY_TOLERANCE, RANDOM_DRAWS, RISK_MODES
from analysis._probing.probes import HIDDEN_UNITS, NEIGHBOURS
from analysis._probing.results import DOZENS, ModeResults
from analysis._replication.surgery.edits import EDITS, ESCAPED, STEPS
from analysis._replication.surgery.steps import FOREST_TREES, SurgeryResults
from analysis._replication.surgery.tuning import BAR, SPARED_WITHIN, passes
from analysis._scores import accuracy, share_left

CROSSING_COUNT = 16  # the erased modes at which the post reads its forgetting curve
RECOVERED_ABOVE = 90
FOUND_ABOVE = 85
ALIKE_WITHIN = 2  # points

SHIRTS = ["T-shirt", "Shirt"]
SHOES = ["Sandal", "Sneaker", "Ankle boot"]

# Our readings of claims that the post makes in words.
COLLAPSE_POINTS = 20
A_FEW_DOZEN = 48
CLOSE_POINTS = 1

# The table of erasers: how each column's quantities end, and the question and probe that it reads.
COLUMNS = {
    "pair-limit": ("bound", "limit"),
    "pair-best": ("pair",),
    "pair-kept": ("brightness",),
    "top-heaviness": ("top-heaviness",),
}

Columns = Mapping[str, tuple[str, ...]]


def quantities(results: SurgeryResults) -> Quantities:
    kinds = general_quantities, training_quantities, cost_quantities, damage_quantities
    of_edits = _probes, _forgetting, _linear_edits, _verdict, _coded, _baselines
    return {name: each for measure in (*kinds, *of_edits) for name, each in measure(results)}


def general_quantities(results: SurgeryResults, columns: Columns = COLUMNS) -> Named:
    """Those that hold for any model and data, and say nothing of the post."""
    settings, coding = results.settings, results.coding
    yield "network-seeds", setting(len(settings.seeds))
    yield "network-train-images", setting(settings.train_images)
    yield "network-test-images", setting(settings.test_images)
    yield from overview_quantities(results)
    yield "coded-gate", setting(coding.gate)
    yield "coded-rank", setting(coding.rank)
    yield "coded-codes", setting(coding.codes or 0)
    yield "erasure-hidden-below", setting(BAR)
    yield "leace-pair-best", percent(results.read("leace"))
    for edit, (ending, asked) in product(STEPS, columns.items()):
        if (scores := results.read(edit, *asked)).size:
            yield f"{edit}-{ending}", percent(scores)


def training_quantities(results: SurgeryResults) -> Named:
    for name in ("prototypes", "epochs", "batch-size", "learning-rate", "weight-decay"):
        yield f"network-{name}", setting(getattr(results.settings.training, name.replace("-", "_")))


def erasers_table(results: SurgeryResults, columns: Columns = COLUMNS) -> str:
    return page(
        "_erasers-table.jinja", steps=STEPS, known=dict(general_quantities(results, columns))
    )


def _probes(results: SurgeryResults) -> Named:
    yield "probe-hidden-units", setting(HIDDEN_UNITS)
    yield "probe-trees", setting(FOREST_TREES)
    yield "probe-neighbours", setting(NEIGHBOURS)


def _forgetting(results: SurgeryResults) -> Named:
    """The post's own protocol, in which erasers and probes share their images."""
    counts, pair, task = results.counts, results.curve("pair"), results.curve("task")
    crossing, post, lost = counts.index(CROSSING_COUNT), results.published, {}
    for score, curves, before, choices in (
        ("pair", pair, "refit-after-silencing", 2),
        ("task", task, "network-accuracy", len(results.class_names)),
    ):
        for erased in (8, CROSSING_COUNT, 128):
            yield f"forget-{erased}-{score}", percent(curves[:, counts.index(erased)])
        lost[score] = 100 - share_left(curves[:, crossing], curves[:, 0], choices)
        yield f"forget-16-{score}-lost", percent(lost[score], 0)
        left = share_left(post[f"forget-16-{score}"], post[before], choices)
        yield f"post-16-{score}-lost", percent([100 - left], 0)

    # Silencing leaves the features as they were, so this refit is the unedited probe.
    yield "refit-after-silencing", percent(pair[:, 0], 2)
    yield "refit-after-erasing", percent(results.refit("first-mode"), 2)
    yield "refit-recovers", statement(results.refit("first-mode") > RECOVERED_ABOVE)
    yield "crossing-modes", setting(CROSSING_COUNT)
    yield "dozens-of-modes", setting(DOZENS)
    yield "forget-24-pair", percent(results.refit("dozens"))
    yield "signal-is-spread", statement(not passes(score) for score in results.refit("dozens"))
    yield "pair-stays-above-task", statement(map(all, pair > task))
    yield "curves-cross", statement(task[:, 0] - task[:, crossing] > pair[:, 0] - pair[:, crossing])
    yield "task-decays-faster", statement(lost["task"] > lost["pair"])


def _linear_edits(results: SurgeryResults) -> Named:
    read, cost = results.read, results.cost
    yield "erasure-spared-within", setting(SPARED_WITHIN)
    yield "unedited-others", percent(read("unedited", "others"))
    for edit in ("forget-16", "forget-128"):
        yield f"{edit}-strongest", percent(read(edit))
        yield f"{edit}-others-nonlinear", percent(read(edit, "others", "perceptron"))
    yield "forget-16-others-linear", percent(read("forget-16", "others", "linear"))
    returns = cost("forget-16") < cost("forget-16", "linear") / 2
    yield "forget-16-others-mostly-return", statement(returns)
    yield "leace-half-rows", percent(read("leace", probe="linear"))
    yield "low-rank-leace-linear", percent(read("low-rank-leace", probe="linear"))
    yield "low-rank-leace-others", percent(-cost("low-rank-leace", "linear"))
    yield "low-rank-leace-nonlinear", percent(read("low-rank-leace"))
    found = [read(name) for name, each in EDITS.items() if each.kind != "step"]
    yield "linear-edits-leak", statement(np.min(found, axis=0) > FOUND_ABOVE)


def _verdict(results: SurgeryResults) -> Named:
    """Whether any linear edit passes the bar, with a linear probe on both sides of it."""

    def works(edit: str) -> list[bool]:
        return list(map(passes, results.read(edit, probe="linear"), results.cost(edit, "linear")))

    usual = np.any([works(edit) for edit in ("forget-16", "forget-128", "leace")], axis=0)
    yield "usual-edits-work", statement(usual)
    yield "low-rank-leace-works", statement(works("low-rank-leace"))
    yield "no-working-erasure", statement(~(usual | works("low-rank-leace")))


def _coded(results: SurgeryResults) -> Named:
    read, limit = results.read, results.limit
    yield "coded-rounds", setting(results.coding.rounds)
    yield "coded-pair-bound", percent(read("coded", "bound", "counted"))
    yield "coded-limit-under-bar", statement(limit("coded") < BAR)
    yield "coded-passes-bar", statement(map(passes, read("coded"), results.cost("coded")))
    counts = [each.tally.sum(axis=1) for each in results.comparisons]
    yield "coded-escaped", percent(100 * each.get(ESCAPED, 0) / each.sum() for each in counts)
    coded = set(results.comparisons[0].scores.query("question == 'bound'").edit) - {"merging"}
    excess = np.max([read(edit) - read(edit, "bound", "counted") for edit in coded], axis=0)
    yield "coded-bound-holds", statement(excess.round(9) <= 0)
    yield "coded-others-cost", percent(results.cost("coded"))
    for name in ("brightness", "top-heaviness"):
        merged = read("one-code", name)  # above chance, by the images that escape the gate
        share = 100 * (read("coded", name) - merged) / (read("unedited", name) - merged)
        yield f"coded-{name}-share", percent(share, 0)
    yield "merge-gated-limit", percent(limit("merging"))
    yield "merge-limit-under-bar", statement(limit("merging") < BAR)
    yield "pair-count", setting(len(results.pair_limits))
    yield "coded-all-pairs", percent([np.median(results.pair_limits)])
    yield "coded-best-pair", percent([min(results.pair_limits)])
    yield "coded-worst-pair", percent([max(results.pair_limits)])


def _baselines(results: SurgeryResults) -> Named:
    def higher_limit(edit: str) -> Floats:
        return results.limit(edit) - results.limit("coded")

    def keeps_less(edit: str, question: str) -> Floats:
        return results.read("coded", question) - results.read(edit, question)

    gains = [
        keeps_less(edit, question)
        for edit in ("one-code", "predicted-class")
        for question in ("brightness", "top-heaviness")
    ]
    yield "coded-keeps-more", statement(np.min(gains, axis=0) > 0)
    yield "predicted-class-hides-as-well", statement(higher_limit("predicted-class") < ALIKE_WITHIN)
    worse = np.maximum(higher_limit("rank-one"), keeps_less("rank-one", "brightness"))
    yield "rank-one-does-as-well", statement(worse < ALIKE_WITHIN)
    yield "rounds-lower-limit", statement(higher_limit("no-rounds") > 0)


def overview_quantities(results: ModeResults) -> Named:
    """Those that hold for any model."""
    yield "network-accuracy", percent(run.accuracy for run in results.runs)
    yield "panel-rows", setting(len(results.runs[0].sample.rows))
    yield "random-draws", setting(RANDOM_DRAWS)
    for name, column, decimals in (
        ("mode1-variance-share", "variance_share", 1),
        ("mode1-readout-share", "readout_share", 1),
        ("mode1-cut", "mode_cut", 1),
        ("random-direction-cut", "random_same_weight", 2),
        ("energy-matched-control", "random_same_logit_change", 1),
    ):
        yield name, percent(_by_mode(results, column)[:, 0], decimals)


def cost_quantities(results: ModeResults) -> Named:
    runs, post, costs = results.runs, results.published, _by_mode(results, "mode_cut")
    eigenvalues, noise = (_by_mode(results, x) for x in ("eigenvalue", "random_same_logit_change"))
    yield "logit-identity", statement(run.identity_residual <= IDENTITY_TOLERANCE for run in runs)
    gaps = (accuracy(run.sample.labels, run.sample.predict([])) - run.accuracy for run in runs)
    yield "panel-subset-close", statement(abs(gap) <= CLOSE_POINTS for gap in gaps)
    yield "leading-mode-count", setting(costs.shape[1])
    yield "mode5-cut", percent(costs[:, 4])
    yield "mode6-cut", percent(costs[:, 5])
    yield "mode5-eigenvalue-ratio", number(eigenvalues[:, 4] / eigenvalues[:, 0], ".3f")
    yield "cost-order-differs", statement(map(any, np.diff(costs[:, :RISK_MODES]) > 0))
    with_readout, with_variance = (
        np.array([spearmanr(run.modes.mode_cut, run.modes[size]).statistic for run in runs])
        for size in ("readout_share", "eigenvalue")
    )
    yield "cost-with-readout", number(with_readout)
    yield "cost-with-variance", number(with_variance)
    yield "cost-follows-readout", statement(with_readout > with_variance)

    one_image = 100 / len(results.labels)
    random = _by_mode(results, "random_same_weight")[:, 0].clip(one_image)
    yield "mode1-vs-random", number(costs[:, 0] / random, ".0f")
    yield "random-direction-scale", number(_by_mode(results, "scale_same_weight")[:, 0], ".1f")
    yield "energy-matched-scale", number(_by_mode(results, "scale_same_logit_change")[:, 0], ".0f")
    yield "matched-noise-costs-more", statement(noise[:, 0] > costs[:, 0])
    yield "modes-costlier-than-noise", count((costs > noise).sum(axis=1))
    yield "prototype-cut", percent(_by_mode(results, "heaviest_feature_deleted")[:, 0], 2)
    yield "post-mode1-vs-prototype", number([post["mode1-cut"] / post["prototype-cut"]], ".0f")

    def cost(end: str, modes_cut: int) -> Floats:
        return np.array([run.accuracy - run.truncation["all"][end][modes_cut] for run in runs])

    head, tail = cost("head", 8), cost("tail", 128)
    few_dozen = cost("tail", len(runs[0].eigenvalues) - A_FEW_DOZEN)
    yield "head-8-cut", percent(head)
    yield "tail-128-cut", percent(tail, 2)
    yield "head-outweighs-tail", statement((head > COLLAPSE_POINTS) & (tail < CLOSE_POINTS))
    yield "few-dozen-modes", setting(A_FEW_DOZEN)
    yield "few-dozen-cost", percent(few_dozen, 2)
    yield "leading-modes-suffice", statement(few_dozen <= CLOSE_POINTS)


def damage_quantities(results: ModeResults) -> Named:
    runs, names = results.runs, list(results.class_names)
    means = pd.DataFrame([run.class_means[:, 0] for run in runs], columns=names)
    poles = [{row.idxmin(), row.idxmax()} for _, row in means.iterrows()]
    yield "mode1-poles", statement(ends & {*SHIRTS} and ends & {*SHOES} for ends in poles)
    yield "mode1-poles-trouser-boot", statement(ends == {"Trouser", "Ankle boot"} for ends in poles)
    opposite = [means[shirt] * means[shoe] < 0 for shirt in SHIRTS for shoe in SHOES]
    yield "mode1-parts-shirts-from-shoes", statement(np.all(opposite, axis=0))

    lost = pd.DataFrame([run.by_class(0) - run.by_class(1) for run in runs], columns=names)
    for name, points in {"shirt": lost[SHIRTS].max(axis=1), "boot": lost["Ankle boot"]}.items():
        yield f"mode1-{name}-cost", percent(points)
        yield f"{name}-accuracy-collapses", statement(points > COLLAPSE_POINTS)
    worst = (run.damage.query("mode == 1").nlargest(1, "damage") for run in runs)
    pairs = ({names[x["first"].item()], names[x["second"].item()]} for x in worst)
    yield "mode1-worst-pair", statement(x in [{y, "Ankle boot"} for y in SHIRTS] for x in pairs)

    yield "risk-modes", setting(RISK_MODES)
    for name, test in {"risk-pearson": pearsonr, "risk-spearman": spearmanr}.items():
        yield name, number(test(run.damage.risk, run.damage.damage).statistic for run in runs)
    yield "post-risk-unexplained", percent([100 * (1 - results.published["risk-pearson"] ** 2)], 0)
    shares = pd.DataFrame([run.concentration for run in runs])
    # The published figures divide by a sum that counts every pair twice.
    yield from ((f"concentration-{cut}", percent(shares[cut] / 2)) for cut in shares)
    yield "mode1-less-concentrated", statement(shares["mode1"] < shares["random"])


def _by_mode(results: ModeResults, column: str) -> Floats:
    """(n_runs, n_leading)"""
    return np.array([run.modes[column] for run in results.runs])
