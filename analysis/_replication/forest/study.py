"""The forest chapter: what the post and its author's notebooks report, and how we run it."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from packaging.version import Version

from analysis._arrays import Integers
from analysis._document.claims import Claim, Finding, Number, Statement
from analysis._replication.forest import protocol
from analysis._replication.forest.figures import accuracy, evidence, groups, pictures, root_audit
from analysis._replication.forest.fitting import refit_and_explain, run_forests
from analysis._replication.forest.gain import PUBLISHED_GAIN, run_control, run_grid
from analysis._replication.forest.images import Census, take_census
from analysis._replication.forest.neural import run_networks
from analysis._replication.forest.protocol import MATCHED, Focus, ForestSettings, in_steps
from analysis._replication.forest.quantities import quantities
from analysis._replication.forest.results import ForestResults
from analysis._replication.forest.trial import Arm, run_reference
from analysis._replication.study import ROUNDING, Study, of_seeds
from analysis._steps.keys import release
from analysis._steps.running import Steps

_WEIGHTING, _MATCHED, _RIVALS = "fig-weighting", "fig-matched", "fig-scarce"
_WHEN, _FROZEN = "fig-when-feedback-helps", "fig-found-frozen"

# The repository's numbers are for scikit-learn's forests. The post's claims are tested on our
# learner, unless they name that library.
# fmt: off
CLAIMS: tuple[Claim, ...] = (
    Number("subset-plain-aligned", "Ordinary forest, subset: aligned accuracy (%)",
           _WEIGHTING, published=100, tolerance=2, source="repository"),
    Number("subset-plain-conflicting", "Ordinary forest, subset: conflicting accuracy (%)",
           _WEIGHTING, published=18.17, tolerance=2, source="repository"),
    Number("subset-weighted-aligned", "Weighted forest, subset: aligned accuracy (%)",
           _WEIGHTING, published=97.48, tolerance=2, source="repository"),
    Number("subset-weighted-conflicting", "Weighted forest, subset: conflicting accuracy (%)",
           _WEIGHTING, published=72.39, tolerance=2, source="repository"),
    Number("full-plain-conflicting", "Ordinary forest, all data: conflicting accuracy (%)",
           _WEIGHTING, published=34, tolerance=2, source="repository"),
    Number("full-weighted-aligned", "Weighted forest, all data: aligned accuracy (%)",
           _WEIGHTING, published=98.3, tolerance=2, source="repository"),
    Number("full-weighted-conflicting", "Weighted forest, all data: conflicting accuracy (%)",
           _WEIGHTING, published=82.6, tolerance=2, source="repository"),
    Number("subset-weighted-green9", "Weighted forest, subset: accuracy on green 9s (%)",
           _WEIGHTING, published=0, tolerance=5, source="repository"),
    Number("full-weighted-green9", "Weighted forest, all data: accuracy on green 9s (%)",
           _WEIGHTING, published=2.3, tolerance=5, source="repository"),
    Number("shape-reference", "Ordinary forest on binarised images: overall accuracy (%)",
           "sec-found-tests", published=96.8, tolerance=1, source="repository"),
    Number("feedback-gain",
           "Conflicting accuracy that feedback adds to weighting, in our usual learner (points)",
           "sec-matched", published=PUBLISHED_GAIN, tolerance=1, headline=True),
    Statement("green9-read-as-4",
              "scikit-learn’s ordinary forest calls green 9s a 4 more than anything else",
              "sec-shortcut"),
    Statement("green9-lacks-diversity",
              "Green 9s lack varied handwriting: given more, the weighted forest reads most",
              "sec-green9s"),
    Statement("root-trade-off", "In some tree, the first split trades gain for a smaller leak",
              "fig-root-audit"),
    Statement("forest-dependence-falls", "Feedback lowers the measured leak, over all nodes",
              "sec-feedback"),
    Statement("feedback-lowers-following", "Feedback makes fewer answers follow the colour",
              _MATCHED),
    Statement("feedback-costs-aligned", "Feedback costs some aligned accuracy", _MATCHED),
    Statement("green9-improves", "Feedback improves accuracy on green 9s", _MATCHED),
    Statement("green9-mostly-wrong", "With feedback, most green 9s are still wrong", "fig-groups"),
    Statement("sklearn-still-better",
              "scikit-learn’s weighted forest beats the feedback forest overall",
              _MATCHED),
    Statement("strong-penalty-hurts", "The strongest penalty validates worse than the weakest",
              "fig-penalty"),
    Statement("validation-has-empty-cells", "Validation lacks some pairs of digit and colour",
              "sec-penalty"),
    Statement("contribution-identity", "The root prior and the contributions add up to P(9)",
              "sec-evidence"),
    Statement("images-unchanged", "Training leaves the images as they were", "sec-forest-checks"),
    Statement("refit-reproduces", "A refitted forest makes the same predictions",
              "sec-forest-checks"),
    Finding("tuned-weighting", "Weighting with a tuned leaf size: conflicting accuracy (%)",
            _MATCHED),
    Finding("larger-learner-gain", "What feedback adds with few inputs at a node (points)", _WHEN),
    Finding("confirmed-gain", "The same on new colourings, at a fixed penalty (points)", _WHEN),
    Finding("gain-over-pruning", "What it adds there over trees of the same size (points)", _WHEN),
    Finding("found-tests", "Clean splits: conflicting accuracy (%)", _RIVALS),
    Finding("found-tests-green9", "Clean splits: accuracy on green 9s (%)", "fig-groups"),
    Finding("pooled-tuned-weighting", "Tuned weighting, pooled inputs: conflicting accuracy (%)",
            _RIVALS),
    Finding("global-pooled", "Global feedback, pooled inputs: conflicting accuracy (%)", _RIVALS),
    Finding("neural-baseline", "A small convolutional network: conflicting accuracy (%)", _RIVALS),
    Finding("grey-reference", "Ordinary forest on grey images: conflicting accuracy (%)", _RIVALS),
    Finding("found-scarce", "Clean splits, a tenth of the conflicts: conflicting accuracy (%)",
            _RIVALS),
    Finding("frozen-background", "Clean splits, frozen, on painted backgrounds (%)", _FROZEN),
    Finding("frozen-tint", "Clean splits, frozen, on tinted clothing (%)", _FROZEN),
    Finding("frozen-jitter", "Clean splits, frozen, on digits in jittered colours (%)", _FROZEN),
    Finding("frozen-patch", "Clean splits, frozen, on clothing with a patch (%)", _FROZEN),
)
# fmt: on


def run(settings: ForestSettings, steps: Steps) -> ForestResults:
    scale, seeds, extended = settings.scale, settings.seeds, settings.extended
    recipes = protocol.REFERENCES | (protocol.EXTENDED_REFERENCES if extended else {})
    first, *others = in_steps("Forests", protocol.plan_forests(settings), settings).items()

    # One step goes ahead and compiles the kernels, or every worker would do so at once.
    ahead = steps.start_each(run_forests, dict([first]))
    references = {
        name: steps.start_each(
            run_reference,
            {f"scikit-learn {name}, seed {seed}": (recipe, scale, seed) for seed in seeds},
        )
        for name, recipe in recipes.items()
    }
    forests = steps.start_each(run_forests, dict(others))
    networks = steps.start_each(
        run_networks, in_steps("Convolutional networks", protocol.plan_networks(settings), settings)
    )
    planned = range(1, 1 + extended * settings.n_replicates)
    fresh = range(planned.stop, planned.stop + len(planned))
    learners = settings.grid_trees, settings.grid_penalties, scale
    weak = settings.weak_learner, settings.control_penalty, scale
    grids = steps.start_each(
        run_grid, {f"When feedback helps, colouring {x}": (*learners, x) for x in planned}
    )
    control = steps.start_each(
        run_control, {f"Feedback against pruning, colouring {x}": (*weak, x) for x in fresh}
    )
    census = steps.run("Count the images", take_census, scale, settings.color_names)
    arms = {name: arm for each in ahead() + forests() for name, arm in each.items()}

    predicted = {name: arms[name].trials[0].predicted for name in MATCHED}
    focus = settings.focus or choose_focus(predicted["ordinary"], census)
    cases = choose_cases(predicted, census, focus)
    indices = *cases.values(), *choose_gallery(census, focus)
    shown = [index for index in dict.fromkeys(indices) if index is not None]
    question = scale, seeds[0], focus.label, shown
    refits = steps.run_each(
        refit_and_explain,
        {f"Refit and explain, {x}": (arms[x].recipe, *question, predicted[x]) for x in MATCHED},
    )

    arms |= {name: Arm(recipes[name], wait()) for name, wait in references.items()}
    arms |= {name: arm for each in networks() for name, arm in each.items()}
    grid = {x: [each[x] for each in grids()] for x in next(iter(grids()), ())}
    by_forest = dict(zip(MATCHED, refits, strict=True))
    return ForestResults(settings, census, arms, grid, control(), focus, cases, shown, by_forest)


def choose_focus(predicted: Integers, census: Census) -> Focus:
    """The conflicting group with the most errors, set against its class's usual colour."""
    images = pd.DataFrame({"label": census.test_labels, "color": census.test_colors})
    conflicting = images.assign(wrong=predicted != census.test_labels)[census.test_conflicts]
    errors = conflicting.groupby(["label", "color"])["wrong"].sum()
    label, color = map(int, errors.index[int(errors.argmax())])
    return Focus(label, color, int(census.usual[label]))


def choose_cases(
    predicted: Mapping[str, Integers], census: Census, focus: Focus
) -> dict[str, int | None]:
    """The post's three illustrations, each the first test image that fits."""
    right = {forest: answers == focus.label for forest, answers in predicted.items()}
    missed = census.in_group(focus.label, focus.color) & ~right["ordinary"] & ~right["weighted"]
    rules = {
        "recovered": missed & right["feedback"],
        "persistent": missed & ~right["feedback"],
        "other": census.in_group(focus.label, focus.other_color),
    }
    return {name: int(fits.argmax()) if fits.any() else None for name, fits in rules.items()}


def choose_gallery(census: Census, focus: Focus) -> list[int]:
    """The first test images of the class in each colour, and always in the misleading one."""
    others = set(census.test_colors[census.test_labels == focus.label]) - {focus.color}
    colors = sorted([focus.color, *sorted(others)][: evidence.GALLERY_COLORS])
    by_color = (np.flatnonzero(census.in_group(focus.label, color)) for color in colors)
    return [int(index) for each in by_color for index in each[: evidence.GALLERY_PER_COLOR]]


def obstacle() -> str:
    """Verdicts on the post rest on scikit-learn's weighted forests."""
    if Version(installed := release("scikit-learn")) >= Version("1.9"):
        return ""
    return (
        f"The forests of scikit-learn {installed} draw rows evenly and weight them afterwards, "
        "which changes the accuracy of its weighted forests by many points."
    )


FOREST = Study(
    name="forest",
    settings=ForestSettings(),
    run=run,
    quantities=quantities,
    tolerance=lambda name, published: of_seeds(published) if "neural" in name else ROUNDING,
    claims=CLAIMS,
    figures=(  # in reading order
        pictures.shortcut,
        pictures.feedback_loop,
        root_audit.root_audit,
        accuracy.matched,
        accuracy.when_feedback_helps,
        evidence.evidence_maps,
        groups.groups,
        pictures.one_pixel,
        accuracy.scarce,
        accuracy.weighting,
        accuracy.penalty,
        evidence.channel_maps,
        accuracy.found_frozen,
    ),
    obstacle=obstacle,
    json_files={"figures/explanation_metadata.json": evidence.explanation_metadata},
)
