from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score

from analysis._probing.harness import KnownEdit, score_edits
from analysis._probing.probes import fit_linear
from analysis._replication.surgery.edits import Coding, Surgeon, bound, kept
from analysis._replication.surgery.settings import Effort
from analysis._replication.surgery.steps import questions
from analysis._replication.surgery.tuning import (
    GATES,
    choose,
    choose_gate,
    least_distorting,
    try_gate,
)
from analysis.erasers import MergingEraser

PAIR = (0, 1)
PROBES = ("linear", "perceptron", "forest", "neighbours")
CODING = Coding(gate=0.3, rank=1, codes=4, rounds=20)


def test_no_row_serves_two_purposes(parts):
    every = (parts.train, parts.probes, parts.validation, parts.test)
    assert [len(part.labels) for part in every] == [1200, 800, 400, 2400]
    assert len(np.unique(np.vstack([part.features for part in every]), axis=0)) == 4800


def test_a_withheld_property_says_nothing_of_the_class(parts):
    for label in range(4):
        for levels in parts.test.of_classes((label,)).properties.values():
            assert levels.mean() == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize("edit", ["leace", "low-rank-leace"])
def test_leace_stops_the_linear_probe_alone(comparison, edit):
    linear, *others = (comparison.read(edit, probe=probe) for probe in PROBES)
    assert linear < 60
    assert min(others) > 75


def test_leace_on_the_logits_keeps_nothing_that_the_readout_ignores(parts):
    moved = parts.test.features + 9 * np.eye(6)[-1]
    change = Surgeon(parts, CODING, 0).leace_on_logits().change
    assert change(moved) == pytest.approx(change(parts.test.features))


def test_the_bound_behind_a_gate_is_the_best_probe_that_knows_every_escaped_image(parts):
    edit, images = Surgeon(parts, CODING, 0).transport(), parts.test.of_classes(PAIR)
    caught = MergingEraser(parts.weight, parts.bias, PAIR, CODING.gate).fit(images.features)
    caught = caught.catches(images.features)
    codes, which = np.unique(edit.change(images.features), axis=0, return_inverse=True)
    best = max(
        balanced_accuracy_score(images.labels, np.where(caught, answers[which], images.labels))
        for answers in np.array(list(product(PAIR, repeat=len(codes))))
    )
    assert (len(codes), caught.all()) == (4, False)
    assert bound(edit, images).value == pytest.approx(100 * best)


def test_the_best_probe_comes_close_to_each_bound_and_never_passes_it(comparison):
    for edit in ("predicted-class", "one-code", "coded", "rank-one", "no-rounds"):
        counted = comparison.read(edit, "bound", "counted")
        assert counted - 4 < comparison.read(edit) <= counted + 1e-9


def test_one_code_has_the_bound_of_merging(comparison):
    coded, merging = (comparison.read(edit, "bound", "counted") for edit in ("one-code", "merging"))
    assert coded == pytest.approx(merging)


def test_the_cost_of_a_gate_is_what_merging_costs(parts):
    features, labels = parts.test.features, parts.test.labels

    def others(edited):
        return 100 * np.mean((parts.logits(edited).argmax(axis=1) == labels)[labels > 1])

    for gate in GATES:
        merged = MergingEraser(parts.weight, parts.bias, PAIR, gate).fit_transform(features)
        _, cost = try_gate(parts, parts.test, gate)
        assert cost == pytest.approx(others(features) - others(merged))
    assert cost > 0


def test_codes_keep_what_merging_and_the_predicted_class_lose(comparison):
    assert comparison.read("coded") < 60
    assert comparison.read("coded", "brightness") > 85
    for edit in ("one-code", "predicted-class"):
        assert comparison.read(edit, "brightness") < 56


def test_the_variance_kept_is_the_share_of_the_axes_that_an_edit_leaves(parts, comparison):
    images = parts.test.of_classes(PAIR)
    last_alone = KnownEdit(lambda features: features * np.eye(6)[-1])
    expected = 100 * 2 * 3**2 / (2 * 3**2 + 5 * (0.3**2 + 1.2**2))  # as the parts were drawn
    assert kept(last_alone, images) == pytest.approx(expected, abs=2)
    assert comparison.read("unedited", "variance") == 100
    assert comparison.read("one-code", "variance") == pytest.approx(0)
    assert expected - 15 < comparison.read("coded", "variance") < expected


def test_an_image_that_the_gate_catches_is_never_credited_to_the_other_classes(parts):
    edit = Surgeon(parts, replace(CODING, gate=0), 0).transport()
    _, others = questions(parts, seed=0, epochs=1, linear=fit_linear)["step"]
    assert set(score_edits({"gated": edit}, others).accuracy) == {0}


def test_the_setting_owes_nothing_to_the_test_images_or_the_withheld_properties(parts):
    erasers, many = (replace(part, properties={}) for part in (parts.train, parts.test))
    parts = replace(parts, train=erasers, probes=None, validation=many, test=None)
    coding = choose(parts, Effort((1,), codes=(1, 2), rounds=5), seed=0)
    assert coding.codes == 2


def test_the_gate_with_most_room_under_both_limits_is_chosen():
    tried = {1.0: (54.5, 0.0), 0.3: (52.0, 1.0), 0.1: (50.5, 1.9)}
    assert choose_gate(tried) == 0.3


def test_the_least_distorting_setting_that_passes_is_chosen_or_else_the_one_that_hides_best():
    assert least_distorting({"a": (52, 7), "b": (54, 9), "c": (56, 99)}) == "b"
    assert least_distorting({"a": (70, 1), "b": (65, 9), "c": (80, 2)}) == "b"


def test_two_small_classes_give_the_whole_table(two_classes):
    assert two_classes.read("one-code") == 50
    assert two_classes.limit("coded") > two_classes.read("coded")
