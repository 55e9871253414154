from functools import partial
from inspect import signature

import numpy as np
import pytest

from analysis._inputs.embeddings import from_arrays
from analysis._probing import probes
from analysis.audits._concept import api, candidates, measuring
from analysis.audits._concept.question import Question


@pytest.fixture(scope="session")
def blobs():
    """Round levels, each `gap` along its own column while the columns last."""

    def make(sizes, width=4, gap=5.0, seed=0):
        concept = np.repeat(np.arange(len(sizes)), sizes)
        noise = np.random.default_rng(seed).standard_normal((len(concept), width))
        return {"features": noise + gap * np.eye(len(sizes), width)[concept], "concept": concept}

    return make


@pytest.fixture(scope="session")
def prepared():
    def prepare(arrays, **more):
        given = arrays | more
        asked = {
            name: given.pop(name) for name in set(given) - set(signature(from_arrays).parameters)
        }
        candidates.check_erasers(question := Question(from_arrays(**given), **asked))
        return question

    return prepare


@pytest.fixture(scope="module")
def quick():
    """Fewer ranks, rounds and epochs, which change no rule."""
    family = partial(candidates.transport_family, rounds=20)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(measuring.PROBES, "nonlinear", partial(probes.fit_perceptron, epochs=10))
        patch.setattr(candidates, "transport_family", family)
        patch.setattr(candidates, "RANKS", (2,))
        patch.setattr(candidates, "CODED_RANKS", (1, 2))
        yield


@pytest.fixture
def without_transport(monkeypatch):
    monkeypatch.setattr(api, "ERASERS", (candidates.leace,))
