from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score

from analysis._probing.harness import NO_EDIT, KnownEdit, Questions, score_edits
from analysis._probing.probes import fit_linear, fit_neighbours
from analysis._probing.problem import Rows

PROBES = {"linear": fit_linear, "neighbours": fit_neighbours}


def draw(seed):
    """The first column holds the label, the second a property, and the third decides a gate."""
    rng = np.random.default_rng(seed)
    labels, colour = (rng.random((2, 400)) < [[0.25], [0.5]]).astype(np.int64)
    features = rng.normal(size=(400, 3)) + 12 * np.column_stack([labels, colour, 0 * labels])
    return Rows(features, labels, {"colour": colour})


def ask(**options):
    return Questions(("label", "colour"), draw(0), draw(1), np.ones(3), PROBES, **options)


def blank(features):
    return 0 * features


def gate(features):
    return features[:, 2] > 0


@pytest.mark.parametrize("few_axes", [0, 2])
def test_the_table_says_what_each_edit_hides_and_keeps(few_axes):
    edits = {"none": NO_EDIT, "first": lambda features: features * [0, 1, 1]}
    table = score_edits(edits, ask(few_axes=few_axes)).set_index(["edit", "question", "probe"])
    table = table.sort_index()
    assert len(table) == 8
    assert table.accuracy["first", "label"].to_numpy() == pytest.approx(50, abs=8)
    assert set(table.drop(("first", "label")).accuracy) == {100}


def test_a_coded_edit_is_read_by_the_rate_of_each_code_and_not_by_its_count():
    def code(features):
        return 1.0 * (features[:, :1] + 20 * features[:, 2:] > 6)

    questions = ask()
    scores = score_edits({"coded": KnownEdit(code, is_coded=True)}, questions)
    best = balanced_accuracy_score(questions.test.labels, code(questions.test.features))
    assert best > 0.55
    assert scores.query("question == 'label'").accuracy.to_numpy() == pytest.approx(100 * best)


def test_rows_that_escape_a_gate_are_read_as_if_unedited():
    questions = ask()
    escaped, truth = ~gate(questions.test.features), questions.test.labels
    answers = questions.answer(KnownEdit(blank, gate))["label", "linear"]
    assert (answers[escaped] == truth[escaped]).all()
    assert balanced_accuracy_score(truth[~escaped], answers[~escaped]) == 0.5
    assert (questions.answer(NO_EDIT)["label", "linear"] == truth).all()


def test_a_row_that_must_escape_is_wrong_if_caught():
    questions = ask(must_escape=True)
    answers = questions.answer(KnownEdit(blank, gate))["label", "linear"]
    assert ((answers == questions.test.labels) == ~gate(questions.test.features)).all()


def test_a_probe_is_told_whose_each_row_is():
    told = []

    def spy(train, scales):
        told.append(train.subjects)
        return fit_linear(train, scales)

    subjects = np.arange(len(draw(0))) // 4
    rows = replace(draw(0), properties={"subject": subjects})
    Questions(("label",), rows, draw(1), np.ones(3), {"spy": spy}).answer(NO_EDIT)
    np.testing.assert_array_equal(told, [subjects])
