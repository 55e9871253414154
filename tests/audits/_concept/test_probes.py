"""What the probes find of LEACE, and what it keeps, on data whose answer is known."""

import numpy as np
import pytest
from sklearn.datasets import make_circles
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from analysis._document.templates import page
from analysis.audits._concept.api import audit_concept
from analysis.audits._result import variables

pytestmark = pytest.mark.usefixtures("quick", "without_transport")


def held_out(arrays):
    return {f"test_{name}": array for name, array in arrays.items()}


def test_levels_that_differ_in_their_means_alone_are_not_found_and_that_is_no_proof(blobs):
    audit = audit_concept(**blobs([600, 300, 300]))
    assert (audit.finding, audit.recommended) == ("not found", None)
    assert "with no guarantee, take LEACE" in audit.answer[0]
    # Three levels cost two of four equal directions.
    assert audit.erasers.variance.iloc[0] == pytest.approx(50, abs=6)


def test_more_levels_than_columns_keep_nothing(blobs):
    features = np.random.default_rng(0).normal(size=(300, 2)) + np.arange(300)[:, None] % 5 * [3, 1]
    audit = audit_concept(features, np.arange(300) % 5)
    assert audit.erasers.variance.iloc[0] == pytest.approx(0, abs=1e-6)
    assert [audit.to_dict()[key] for key in ("closest", "more_rows")] == [None, None]
    assert "levels outnumber columns" in str(audit)


def test_rows_in_the_wrong_units_do_not_weaken_the_baseline():
    rng = np.random.default_rng(0)
    concept, task = rng.integers(2, size=900), rng.integers(3, size=900)
    features = rng.normal(size=(900, 4)) + 5 * np.c_[concept, task, 0 * task, 0 * task]
    features[:6] *= 1000
    assert audit_concept(features, concept, task).to_dict()["before"]["task"] > 95


def test_unit_length_undoes_leace_and_the_details_say_how(blobs):
    features, concept = blobs([300, 300], 8).values()
    features[concept == 1, 1] -= 5  # one level lies about the origin, and the other far out
    features[:, -1] += 4 * (np.arange(600) % 2) - 2
    audit = audit_concept(features / np.linalg.norm(features, axis=1, keepdims=True), concept)
    assert audit.finding == "recoverable"
    assert audit.to_dict()["probes"]["lengths"]["after"] > 80
    assert "rows of one length" in audit.details[0]


def test_one_readable_level_among_many_is_found(blobs):
    features, concept = blobs([60] * 20, 28).values()
    features[concept == 7, 20:] *= 4
    audit = audit_concept(features, concept)
    leace = audit.erasers.iloc[0]
    assert leace.concept < 15
    assert (audit.finding, leace.level, leace.level_score > 80) == ("recoverable", "7", True)


def test_a_probe_cannot_score_by_recognising_a_group(blobs):
    speakers, concept = blobs([100, 100], 12, gap=2).values()
    group = np.arange(1200) // 6
    rows = speakers[group] + 0.05 * np.random.default_rng(1).normal(size=(1200, 12))
    assert audit_concept(rows, concept[group]).finding == "recoverable"
    assert audit_concept(rows, concept[group], group=group).finding != "recoverable"


def test_a_readout_of_the_task_is_scored_without_a_refit(blobs):
    arrays, task = blobs([300, 300], gap=20), np.arange(600) % 2
    arrays["features"][:, -1] += 6 * task
    # It leans on the concept, which only misleads it.
    audit = audit_concept(**arrays, task=task, weight=[0.4, -0.4, 0, 3], bias=-9)
    assert audit.to_dict()["before"]["readout"] < 85
    assert audit.erasers.readout.iloc[0] > 97


def test_the_task_is_fitted_as_well_as_by_default():
    """Loud directions drown the task under a strong penalty, and whitening magnifies noise."""
    generator = np.random.default_rng(0)
    task, concept = np.arange(900) % 5, np.arange(900) % 2
    features = generator.normal(size=(900, 100)) + 0.5 * generator.normal(size=(5, 100))[task]
    features += 8 * generator.normal(size=(900, 3)) @ generator.normal(size=(3, 100))
    train, test = slice(200), slice(200, None)
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(features[train], task[train])
    tested = held_out({"features": features[test], "concept": concept[test], "task": task[test]})
    audit = audit_concept(features[train], concept[train], task[train], **tested)
    default = 100 * balanced_accuracy_score(task[test], model.predict(features[test]))
    assert audit.to_dict()["before"]["task"] >= default - 0.5


def test_a_concept_that_differs_only_nonlinearly_is_said_to_stay():
    audit = audit_concept(*make_circles(450, noise=0.02, factor=0.4, random_state=0))
    assert audit.finding == "nonlinear"
    assert "does not remove the concept" in audit.details[0]


def test_a_pair_that_no_probe_tells_apart_is_not_called_removed(blobs):
    audit = audit_concept(**blobs([450, 450, 450], width=1), pair=(1, 2))
    assert audit.finding == "inseparable"
    assert "That proves nothing" in audit.details[0]


def test_a_difference_that_only_new_rows_have_is_found(blobs):
    test = held_out(blobs([150, 150], seed=1))
    test["test_features"][:, 3] += 4 * test["test_concept"]
    audit = audit_concept(**blobs([200, 200]), **test)
    assert audit.finding == "recoverable"
    assert audit.erasers.probe.iloc[0].endswith("new_rows")


def test_rounding_lets_no_probe_part_two_classes_that_were_made_one():
    concept = np.arange(600) % 3
    record = audit_concept(np.eye(3)[concept], concept, pair=(0, 1)).to_dict()
    assert set(record["erasers"][0]["probes"].values()) == {50}


def test_an_eraser_that_points_to_single_rows_is_not_put_into_the_page(blobs):
    record = audit_concept(**blobs([3] * 8, 12)).to_dict()
    assert "npz`{.download}" not in page("audit-concept.jinja", **variables(record), imprint=[])
