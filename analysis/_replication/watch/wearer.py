"""Erase the wearer from a network's features, and see what is left of the exercise."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from analysis._arrays import Floats, Mask
from analysis._probing.harness import Questions, score_edits
from analysis._probing.probes import (
    Learner,
    fit_boosted_trees,
    fit_linear,
    fit_neighbours,
    fit_perceptron,
    fitted,
)
from analysis._probing.problem import Edit, Rows
from analysis._replication.watch.settings import SEED, WatchSettings
from analysis._replication.watch.windows import Windows, cut_windows
from analysis.erasers import LeaceEraser, TransportEraser
from analysis.erasers._kernel import KernelEraser
from analysis.spectral._covariance import column_scales

EPOCHS = 30
# Boosted trees cost more than these together, and never led on the development wearers. They are
# fitted only as a check on transport.
PROBES: Mapping[str, Learner] = {
    "linear": fit_linear,
    "perceptron": partial(fit_perceptron, seed=SEED),
    "neighbours": partial(fit_neighbours, seed=SEED),
}

# Each recording is cut into six blocks. A block's windows fit the network and the erasers (0), fit
# the probes (1) or score them (2). Windows that cross a boundary are dropped.
SPLITS: Mapping[str, tuple[int, ...]] = {"blocks": (0, 1, 0, 2, 0, 1), "time": (0, 0, 0, 1, 1, 2)}


def erase_wearer(settings: WatchSettings, split: str) -> pd.DataFrame:
    """A row for each edit, question and probe, with the probe's balanced accuracy."""
    windows, (fitting, probing, scoring) = three_parts(settings, split)
    features = _hidden_layer(windows, fitting, settings.hidden_units)
    train, test = (
        Rows(features[rows], windows.wearer[rows], {"exercise": windows.exercise[rows]})
        for rows in (probing, scoring)
    )
    asked = Questions(("wearer", "exercise"), train, test, column_scales(features[fitting]), PROBES)
    check = replace(asked, names=("wearer",), probes={"trees": fit_boosted_trees})
    edits = _edits(features[fitting], windows[fitting], settings, split)
    tables = score_edits(edits, asked), score_edits({"transport": edits["transport"]}, check)
    return pd.concat(tables).assign(split=split)


def three_parts(settings: WatchSettings, split: str) -> tuple[Windows, list[Mask]]:
    """The windows, and which belong to each part. No two parts share a sample."""
    windows, parts = cut_windows(settings.wearers, settings.stride), np.array(SPLITS[split])
    blocks = windows.blocks(len(parts))
    return windows[blocks >= 0], [parts[blocks[blocks >= 0]] == part for part in range(3)]


def _hidden_layer(windows: Windows, fitting: Mask, width: int) -> Floats:
    """Of a perceptron that is trained to name the exercise, and is never told the wearer."""
    inputs = StandardScaler().fit(windows.features[fitting]).transform(windows.features)
    network = MLPClassifier((width,), learning_rate_init=3e-3, max_iter=EPOCHS, random_state=SEED)
    fitted(network, inputs[fitting], windows.exercise[fitting])
    return np.asarray(np.maximum(inputs @ network.coefs_[0] + network.intercepts_[0], 0))


def _edits(
    features: Floats, known: Windows, settings: WatchSettings, split: str
) -> dict[str, Edit]:
    """Only the guess is told the exercise."""
    rank, wearer = settings.rank, known.wearer
    edits: dict[str, Edit] = {
        "unedited": lambda rows: rows,
        "transport": TransportEraser(rank, random_state=SEED).fit(features, wearer),
        "guess": TransportEraser(0).fit(features, wearer, known.exercise),
    }
    if split == "time":
        return edits
    kernel = KernelEraser(rank, steps=settings.rival_steps, random_state=SEED)
    axes = PCA(rank, svd_solver="covariance_eigh").fit(features)
    return edits | {
        "leace": LeaceEraser().fit(features, wearer),
        "kernel": kernel.fit(features, wearer),
        # The trivial baseline: keep as few directions as transport does, and do nothing else.
        "principal": lambda rows: axes.inverse_transform(axes.transform(rows)),
    }
