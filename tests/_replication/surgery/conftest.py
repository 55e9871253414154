from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from analysis._probing.probes import fit_linear
from analysis._probing.problem import Problem, Rows
from analysis._replication.surgery.edits import Coding, Surgeon
from analysis._replication.surgery.settings import Effort, Parts, SurgerySettings, with_properties
from analysis._replication.surgery.steps import SurgeryResults, compare
from analysis._replication.surgery.tuning import choose

SPREADS = np.array([0.3, 1.2, 1, 1])  # so the pair still differs once its means are equal


@cache
def make_parts(n_classes, n_rows):
    """Each class has an axis of its own. The last axis is wide, and is the image's brightness."""
    means = 3.6 * np.eye(n_classes, 6)

    def draw(seed):
        rng = np.random.default_rng(seed)
        labels = np.arange(n_rows) % n_classes
        features = means[labels] + SPREADS[labels, None] * rng.normal(size=(n_rows, 6))
        features[:, -1] = 3 * rng.normal(size=n_rows)
        pixels = np.clip(128 + 10 * features[:, -1:] + rng.normal(size=(n_rows, 4)), 0, 255)
        return Rows(features, labels), pixels.astype(np.uint8)

    (train, train_pixels), (test, test_pixels) = draw(0), draw(1)
    problem = Problem(train, test, means, np.zeros(n_classes), (0, 1))
    return Parts.deal(with_properties(problem, train_pixels, test_pixels))


def compared(parts, effort, coding):
    """Results that hold the comparison of erasers alone."""
    return SurgeryResults(
        class_names=tuple("abcd"[: len(parts.weight)]),
        pair=parts.pair,
        runs=(),
        labels=parts.test.labels,
        seeds=(3,),
        settings=SurgerySettings(effort=effort),
        coding=coding,
        comparisons=(compare(Surgeon(parts, coding, 0), effort, fit_linear),),
        pair_limits=(),
    )


@pytest.fixture(scope="session")
def parts():
    return make_parts(4, 2400)


@pytest.fixture(scope="session")
def comparison(parts):
    effort = Effort((1,), codes=(4,), rounds=20, probe_epochs=15)
    return compared(parts, effort, Coding(gate=0.3, rank=1, codes=4, rounds=20))


@pytest.fixture(scope="session")
def two_classes():
    """The results of the least that a user may bring."""
    parts = replace(make_parts(2, 32), pair=(1, 0))
    effort = Effort((2, 8), codes=(2, 4), rounds=2, probe_epochs=2)
    return compared(parts, effort, choose(parts, effort, seed=0))
