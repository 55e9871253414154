"""What a variation concludes of its forests, from made-up answers and from real fits."""

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score

from analysis._replication.variation.forest.judging import Judge, estimate
from analysis._steps.running import Steps


def answers(judge, aligned, conflicting):
    """Three seeds that are right with these chances, each a number or one for each class."""
    chances = [np.broadcast_to(x, judge.n_classes)[judge.labels] for x in (conflicting, aligned)]
    draws = np.random.default_rng(0).random((3, len(judge.labels)))
    return 1.0 * (draws < np.where(judge.conflicts, *chances))


def even(n_classes, size=10_000):
    return Judge(np.arange(size) % n_classes, np.arange(size) < size // 2, n_classes)


def test_a_score_is_balanced_accuracy():
    labels, predicted = np.random.default_rng(0).choice(3, (2, 200), p=(0.8, 0.15, 0.05))
    found = estimate(1.0 * (predicted == labels)[None], labels).value
    assert found == pytest.approx(100 * balanced_accuracy_score(labels, predicted))


@pytest.mark.parametrize("sizes", [(8,), (300, 9), (3,) * 10, (40,) * 10])
@pytest.mark.parametrize("chance", [0.1, 0.5, 0.95])
def test_the_limits_cover_the_true_score(sizes, chance):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    draws = 1.0 * (np.random.default_rng(0).random((400, 1, len(labels))) < chance)
    low, high = np.transpose([estimate(each, labels).limits() for each in draws])
    assert np.mean((low <= 100 * chance) & (100 * chance <= high)) > 0.92


@pytest.mark.parametrize(
    ("n_classes", "ours", "control", "outcome"),
    [
        (10, (0.9, 0.109), (0.99, 0.02), "near chance"),
        (2, (0.02, 0.98), (0.98, 0.02), "near chance"),  # it reads the nuisance backwards
        (2, ((1, 0), (1, 0)), (0.98, 0.02), "near chance"),  # it always gives one answer
        (10, (0.9, 0.6), (0.99, 0.2), "helps"),
        (10, (0.9, 0.6), (0.9, 0.8), "hurts"),
        (10, (0.9, 0.605), (0.9, 0.6), "unclear"),
        (10, (0.5, 0.8), (0.99, 0.7), "trades"),
        (2, (0.9, (0.99, 0.5)), (0.9, (0.3, 0.7)), "trades"),
    ],
)
def test_an_outcome(n_classes, ours, control, outcome):
    judge = even(n_classes)
    assert judge.outcome(answers(judge, *ours), answers(judge, *control)) == outcome


def test_a_gap_is_found_cleared_or_left_open_for_each_class():
    judge = even(2, 20_000)
    hits = answers(judge, (0.9, 0.79), (0.9, 0.38))
    assert [judge.has_gap(hits, label) for label in (0, 1)] == [False, True]
    assert judge.has_gap(answers(judge, 0.5, 0.5), 0) is None  # guessing clears nothing
    few = even(2, 40)
    assert few.has_gap(answers(few, 0.95, 0.95), 0) is None


@pytest.fixture
def told(settings_from):
    def tell(**arrays):
        text = "[forest]\ndata = 'own.npz'\ntrees = 10\nseeds = [0]"
        chapter = settings_from(text, quick=True, **arrays).chapters["forest"]
        blocks, _ = chapter.tell("forest", chapter.study.carry_out(Steps()).results)
        return {name: " ".join(x.replace("\\", "").split()) for name, x in blocks.items()}

    return tell


def noise(n_images):
    return np.random.default_rng(0).integers(0, 130, (n_images, 6, 6), dtype=np.uint8)


def test_images_that_say_nothing_give_no_finding(told):
    finding = told(images=noise(2_000) * 2, labels=np.arange(2_000) % 10)["finding"]
    assert "guessing gets 10.0%" in finding
    assert "No remedy clearly helped" in finding
    assert "Feedback" not in finding


def test_a_shortcut_in_one_rare_class_is_found(told):
    """In training every rare image shows a ruler, as do some others. In the test half do."""
    rows = np.arange(3_600)
    labels = np.where(rows < 3_000, rows % 33 == 0, rows % 2).astype(int)
    ruler = np.where(rows < 3_000, (labels == 1) | (rows % 7 == 0), rows % 4 < 2)
    images = noise(len(rows))
    images[labels == 1, 2:] += 25
    images[ruler, 0] = 255
    arrays = {"images": images, "labels": labels, "nuisance": ruler}
    parts = {"": slice(3_000), "test_": slice(3_000, None)}
    finding = told(**{x + name: y[parts[x]] for name, y in arrays.items() for x in parts})[
        "finding"
    ]
    assert "hardly" not in finding
    assert "clearly worse on conflicting images in 1 of the 2 classes: for “1”" in finding


def test_a_nuisance_that_says_nothing_of_the_class_is_called_no_shortcut(told):
    images, labels = noise(600), np.arange(600) % 2
    images[labels == 1] += 120
    text = told(images=images, labels=labels, nuisance=np.arange(600) % 3)
    assert "hardly a shortcut" in text["finding"]
    assert "nothing was painted" in text["chapter"]
    assert "_channel-maps" not in text["chapter"]


@pytest.mark.parametrize(("won", "lost"), [(0.0, 0.0), (0.1, 0.02), (0.4, 0.4)])
@pytest.mark.parametrize("sizes", [[200, 200], [4] * 10])
def test_the_limits_cover_the_true_lead(sizes, won, lost):
    labels, chances = np.repeat(np.arange(len(sizes)), sizes), [won, lost, 1 - won - lost]
    draws = np.random.default_rng(0).choice([1.0, -1, 0], (400, 1, len(labels)), p=chances)
    low, high = np.transpose([estimate(each, labels, paired=True).limits() for each in draws])
    assert np.mean((low <= 100 * (won - lost)) & (100 * (won - lost) <= high)) > 0.92
