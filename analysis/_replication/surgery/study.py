"""The network chapter: what the post claims, what we add, and every protocol for each seed."""

from collections.abc import Sequence
from dataclasses import replace

from analysis._document.claims import Claim, Finding, Number, Statement
from analysis._probing.figures.cut_costs import cut_costs
from analysis._probing.figures.forgetting import forgetting
from analysis._probing.figures.live_cut import live_cut
from analysis._probing.figures.spectrum import spectrum
from analysis._replication.study import Study, of_seeds
from analysis._replication.surgery.figures.edits import edits, probes, refit
from analysis._replication.surgery.figures.head_tail import head_tail
from analysis._replication.surgery.figures.pair_damage import pair_damage
from analysis._replication.surgery.figures.trade_off import trade_off
from analysis._replication.surgery.network import train_on_images
from analysis._replication.surgery.quantities import erasers_table, quantities
from analysis._replication.surgery.settings import Model, SurgerySettings
from analysis._replication.surgery.steps import (
    SurgeryResults,
    bound_pairs,
    compare_erasers,
    examine_network,
)
from analysis._replication.surgery.tuning import choose_coding
from analysis._steps.running import Steps
from analysis.datasets._images import as_pictures, class_names, image_shape

# fmt: off
CLAIMS: tuple[Claim, ...] = (
    Number("network-accuracy", "Test accuracy of the network (%)",
           "sec-network", published=88.15, tolerance=1),
    Number("mode1-variance-share", "Mode 1’s share of the feature variance (%)",
           "fig-spectrum", published=25, tolerance=5),
    Number("mode1-readout-share", "Mode 1’s share of the readout energy (%)",
           "fig-spectrum", published=33, tolerance=5),
    Statement("logit-identity", "Adding up all modes rebuilds the logits", "sec-training"),
    Statement("mode1-poles", "Mode 1’s extreme classes are a shirt and a shoe (our reading)",
              "fig-spectrum"),
    Statement("panel-subset-close", "A sample of 800 misses the test accuracy by a point at most",
              "fig-live-cut"),
    Number("mode1-cut", "Cost of cutting mode 1 (points)",
           "fig-cut-costs", published=9.6, tolerance=1.5),
    Number("mode5-cut", "Cost of cutting mode 5 (points)",
           "fig-cut-costs", published=8.2, tolerance=1.5),
    Number("mode6-cut", "Cost of cutting mode 6 (points)",
           "fig-cut-costs", published=0.3, tolerance=0.3),
    Number("mode5-eigenvalue-ratio", "Mode 5’s eigenvalue over mode 1’s",
           "fig-spectrum", published=0.167, tolerance=0.05),
    Statement("cost-order-differs", "The cost of a cut is not in eigenvalue order",
              "fig-cut-costs"),
    Statement("cost-follows-readout",
              "Costs rank with readout energy more closely than with variance (our reading)",
              "sec-damage"),
    Number("random-direction-cut",
           "Cost of a random cut of the same weight, as in the author’s script (points)",
           "fig-cut-costs", published=0.2, tolerance=0.3),
    Number("energy-matched-control",
           "Cost of a random cut of the same readout energy, as the post words it (points)",
           "fig-cut-costs", published=0.2, tolerance=0.3),
    Number("prototype-cut", "Cost of deleting the heaviest prototype (points)",
           "fig-cut-costs", published=0.4, tolerance=0.3),
    Number("mode1-vs-random", "Mode 1’s cost over that of the script’s random cut (times)",
           "fig-cut-costs", published=40, tolerance=10),
    Statement("shirt-accuracy-collapses",
              "Without mode 1, T-shirt or Shirt falls by over 20 points (our reading)",
              "sec-damage"),
    Statement("mode1-worst-pair", "Cutting mode 1 most confuses a shirt class with Ankle boot",
              "fig-pair-damage"),
    Number("risk-pearson", "Correlation of predicted risk with damage",
           "fig-pair-damage", published=0.49, tolerance=0.1),
    Number("risk-spearman", "Rank correlation of predicted risk with damage",
           "fig-pair-damage", published=0.39, tolerance=0.1),
    Number("concentration-mode1", "Half the worst pair’s share of damage: mode 1 (%)",
           "fig-pair-damage", published=11, tolerance=3),
    Number("concentration-random", "Half the worst pair’s share of damage: random cut (%)",
           "fig-pair-damage", published=16, tolerance=3),
    Number("concentration-prototype", "Half the worst pair’s share of damage: prototype (%)",
           "fig-pair-damage", published=17, tolerance=3),
    Statement("mode1-less-concentrated", "A random cut focuses its damage more than mode 1’s does",
              "fig-pair-damage"),
    Number("refit-after-silencing", "The pair, refitted after cutting mode 1 (%)",
           "fig-refit", published=99.95, tolerance=1),
    Number("refit-after-erasing", "The pair, refitted after erasing mode 1 (%)",
           "fig-refit", published=98.6, tolerance=1),
    Statement("signal-is-spread",
              "The pair’s signal is spread across dozens of modes: without the 24 that best "
              "separate it, a linear probe still scores over 55% (our reading)",
              "sec-survival"),
    Number("forget-8-pair", "The pair, refitted after erasing 8 modes (%)",
           "fig-forgetting", published=92.7, tolerance=3),
    Number("forget-16-pair", "The pair, refitted after erasing 16 modes (%)",
           "fig-forgetting", published=85.5, tolerance=3),
    Number("forget-128-pair", "The pair, refitted after erasing 128 modes (%)",
           "fig-forgetting", published=56, tolerance=3),
    Number("forget-8-task", "The whole task, refitted after erasing 8 modes (%)",
           "fig-forgetting", published=86.5, tolerance=3),
    Number("forget-16-task", "The whole task, refitted after erasing 16 modes (%)",
           "fig-forgetting", published=50.5, tolerance=3),
    Number("forget-128-task", "The whole task, refitted after erasing 128 modes (%)",
           "fig-forgetting", published=26, tolerance=3),
    Statement("curves-cross",
              "The task falls further: erasing 16 modes costs a linear probe more points on the "
              "task than on the pair (our reading of “the curves cross”)",
              "fig-forgetting", headline=True),
    Number("head-8-cut", "Cost of cutting the top 8 modes (points)",
           "fig-head-tail", published=53, tolerance=3),
    Number("tail-128-cut", "Cost of cutting the bottom 128 modes (points)",
           "fig-head-tail", published=0.12, tolerance=0.3),
    Statement("leading-modes-suffice",
              "Keeping only 48 modes costs a point at most (our reading)",
              "fig-head-tail"),
    Statement("no-working-erasure",
              "No linear edit takes a linear probe of new images below 55% and costs the other "
              "classes under 2 points (our reading, changed after the first results)",
              "sec-leace"),
    Finding("forget-16-strongest", "The pair after erasing 16 modes, by the best probe (%)",
            "fig-probes"),
    Finding("forget-16-others-nonlinear",
            "The other eight classes after erasing 16 modes, by a perceptron (%)", "fig-probes"),
    Finding("low-rank-leace-linear",
            "The pair after LEACE on the logits, by a linear probe of new images (%)",
            "fig-probes"),
    Finding("low-rank-leace-others",
            "Change on the other eight classes after LEACE on the logits, by a linear probe "
            "(points)", "fig-probes"),
    Finding("coded-pair-limit", "The pair after coded transport: the proven limit on any probe (%)",
            "fig-trade-off"),
    Finding("coded-pair-best", "The same, by the best trained probe (%)", "fig-trade-off"),
    Finding("coded-pair-kept", "Brightness after coded transport, by the best probe (%)",
            "fig-trade-off"),
    Finding("coded-top-heaviness", "Top-heaviness after coded transport, by the best probe (%)",
            "fig-trade-off"),
    Finding("coded-all-pairs",
            "The proven limit for the median pair of classes, in the first network (%)",
            "sec-proof"),
)
# fmt: on


def run(settings: SurgerySettings, steps: Steps) -> SurgeryResults:
    schedule = settings.source, settings.train_images, settings.training
    trainings = {f"Train the network, seed {seed}": (*schedule, seed) for seed in settings.seeds}
    results = study_models(steps.run_each(train_on_images, trainings), settings, steps)
    published = {claim.id: claim.published for claim in CLAIMS if isinstance(claim, Number)}
    return replace(results, feature_noun="prototype", published=published)


def study_models(
    models: Sequence[Model], settings: SurgerySettings, steps: Steps
) -> SurgeryResults:
    """There is a model for each of the settings' seeds."""
    # A step is told of no other seeds or pairs, so that adding one leaves the rest cached.
    calls = {
        seed: (model, replace(settings, seeds=(seed,), paired_classes=()), seed)
        for model, seed in zip(models, settings.seeds, strict=True)
    }
    first, classes = calls[settings.seeds[0]], settings.paired_classes
    choosing = steps.start_each(choose_coding, {"Choose the gate, rank and codes": first})
    examining = steps.start_each(
        examine_network, {f"Cut, erase and probe, seed {seed}": calls[seed] for seed in calls}
    )
    (coding,) = choosing()
    bounding = steps.start_each(
        bound_pairs, {"Bound every pair": (*first, coding, classes)} if classes else {}
    )
    comparisons = steps.run_each(
        compare_erasers, {f"Compare erasers, seed {seed}": (*calls[seed], coding) for seed in calls}
    )
    test, shape = settings.images()[1], image_shape(settings.source)
    return SurgeryResults(
        class_names=class_names(settings.source),
        pair=settings.pair,
        runs=tuple(examining()),
        labels=test.labels,
        pictures=as_pictures(test.features, shape) if settings.has_pixels else None,
        seeds=settings.seeds,
        settings=settings,
        coding=coding,
        comparisons=tuple(comparisons),
        pair_limits=tuple(next(iter(bounding()), ())),
    )


SURGERY = Study[SurgerySettings, SurgeryResults](
    name="surgery",
    settings=SurgerySettings(),
    run=run,
    quantities=quantities,
    tolerance=lambda name, published: of_seeds(published),
    claims=CLAIMS,
    figures=(
        *(spectrum, live_cut, cut_costs, forgetting, probes, edits, trade_off),
        *(pair_damage, refit, head_tail),  # in the appendix
    ),
    includes={"generated/_erasers.qmd": erasers_table},
)
