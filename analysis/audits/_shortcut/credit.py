"""Which columns the audit's own forests credit for their answers."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from analysis._inputs.dataset import Table
from analysis._inputs.rows import SEED
from analysis.audits._shortcut.fitting import Wrapper
from analysis.audits._shortcut.inputs import feature_sources
from analysis.forest import path_contributions

_MOST_EXPLAINED = 1_000


def credit(forests: Mapping[str, Pipeline], data: Table) -> dict[Any, Any]:
    """By method and then by column."""
    shares = pd.DataFrame({name: _credit_shares(each, data) for name, each in forests.items()})
    return shares.fillna(0.0).to_dict()


def _credit_shares(model: Pipeline, data: Table) -> pd.Series[float]:
    """Each column's percentage of the absolute path contributions to the rows' true labels."""
    chosen = np.random.default_rng(SEED).permutation(len(data.test))[:_MOST_EXPLAINED]
    features = model[:-1].transform(data.test.features.iloc[chosen])
    y, forest = data.classes[data.test.labels[chosen]], model[-1]
    while isinstance(forest, Wrapper):
        forest = forest.estimator_
    sources = np.array(feature_sources(model[0], model[1]))
    credit = pd.Series(0.0, np.unique(sources))
    for label in np.intersect1d(y, forest.classes_):
        by_feature = path_contributions(forest, features[y == label], label).contributions
        # A text column's indicators are summed first, since they can cancel one another.
        credit += pd.DataFrame(by_feature.T).groupby(sources).sum().abs().sum(axis=1)
    return 100 * credit / credit.sum() if credit.any() else credit
