"""The two ways to ask whether a model leans on a nuisance."""

from collections.abc import Hashable, Mapping, Sequence
from numbers import Real
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from analysis._errors import InputError
from analysis._inputs.arguments import as_names
from analysis._inputs.checking import from_columns, from_table
from analysis._steps.running import Steps
from analysis.audits._shortcut.protocol import run
from analysis.audits._shortcut.result import ShortcutAudit
from analysis.audits._shortcut.verdict import MARGIN

Names = Hashable | Sequence[Hashable]


def audit_predictions(
    labels: ArrayLike,
    predictions: ArrayLike,
    nuisance: ArrayLike | pd.DataFrame | Mapping[str, ArrayLike],
    *,
    scores: ArrayLike | None = None,
    group: ArrayLike | None = None,
    margin: float = MARGIN,
    remedy: str | None = None,
    quantiles: int | None = None,
    text: Names = (),
) -> ShortcutAudit:
    """Test whether any model's answers depend on a nuisance, among rows with the same label.

    Rows are matched by position. Those with a missing value are dropped and counted.

    Parameters
    ----------
    labels, predictions : array-like of shape (n_rows,)
        Classes, not probabilities, for rows that the model did not learn from.
    nuisance : array-like of shape (n_rows,), or DataFrame
        What the answers should not rest on; fairlearn calls it a sensitive feature. Several
        columns are audited each alone and crossed.
    scores : array-like of shape (n_rows,), default=None
        With two classes, the model's score for the second, such as ``predict_proba(X)[:, 1]``.
        It adds the remedy ``"thresholds"``: a threshold for each level.
    group : array-like of shape (n_rows,), default=None
        Rows with the same value, such as one patient's, count as one subject.
    margin : float, default=10
        The largest gap, in points, that you would accept. The model is cleared if the gap's upper
        limit is under it, and exceeds it if the lower limit is above.
    remedy : {"thresholds"}, default=None
        Put this remedy in ``audit.model`` even if it is not recommended. It needs `scores`.
    quantiles : int, default=None
        Cut a nuisance of numbers or dates into so many levels. By default, more than 20 distinct
        values are cut into 4, or as finely as the rows allow or call for.
    text : name or list of names, default=()
        Columns to take as categories exactly as they are. An array goes by its argument's name.

    Returns
    -------
    ShortcutAudit
        Its `leans` is True, False, or None for cannot tell. Print it for the answer in words.

    Notes
    -----
    A pass and a failure are each wrong in at most about one table in twenty, if subjects are
    independent and like those that the model will meet. Dependence is not proof of cause, and
    equal error rates are one notion of fairness among several.

    Examples
    --------
    >>> labels, site = [0, 1] * 100, ["north"] * 100 + ["south"] * 100
    >>> audit = audit_predictions(labels, labels[:100] + [0] * 100, site)
    >>> audit.leans, audit.gap.points
    (True, 100.0)
    """
    if remedy is not None and scores is None:
        raise InputError("remedy= needs scores=, or the model itself, given to audit_shortcut.")
    data = from_columns(
        labels,
        predictions,
        nuisance,
        group=group,
        scores=scores,
        text=as_names(text),
        quantiles=quantiles,
    )
    return run(data, Steps(), check_margin(margin), remedy=remedy)


def audit_shortcut(
    table: pd.DataFrame,
    label: Hashable = "labels",
    nuisance: Names = "nuisance",
    *,
    model: Any = None,
    test: pd.DataFrame | None = None,
    group: Hashable | None = None,
    ignore: Names = (),
    predictions: Hashable | None = None,
    scores: Hashable | None = None,
    margin: float = MARGIN,
    remedy: str | None = None,
    quantiles: int | None = None,
    text: Names = (),
) -> ShortcutAudit:
    """Test whether a model leans on a nuisance, find the columns that carry it, and try remedies.

    Neither the table nor the model is changed.

    Parameters
    ----------
    table : pandas or Polars DataFrame, or Arrow table
        Every column that no argument names is a feature. The index never is.
    label : column name, default="labels"
        What to predict.
    nuisance : column name or list of them, default="nuisance"
        What the answers should not rest on; fairlearn calls it a sensitive feature. Several are
        audited each alone and crossed. Remedies aim at the crossing.
    model : classifier or Pipeline with scikit-learn's interface, default=None
        It takes raw columns. A fitted one is scored as it stands if there is a `test` set, and
        otherwise a clone is fitted. With None, the audit fits a forest of its own.
    test : DataFrame, default=None
        Rows to score on, in place of a third of `table`.
    group : column name, default=None
        Rows with the same value, such as one patient's, count as one subject, and stay on one
        side of every split.
    ignore : column name or list of them, default=()
        Columns that are not features.
    predictions : column name, default=None
        Audit these answers, and fit no model.
    scores : column name, default=None
        With `predictions` and two classes, the model's score for the second. It adds the remedy
        ``"thresholds"``.
    margin : float, default=10
        The largest gap, in points, that you would accept. The model is cleared if the gap's upper
        limit is under it, and exceeds it if the lower limit is above.
    remedy : str, default=None
        The method that ``audit.model`` holds, in place of the recommended one.
    quantiles : int, default=None
        Cut a nuisance of numbers or dates into so many levels. By default, more than 20 distinct
        values are cut into 4, or as finely as the rows allow or call for.
    text : column name or list of them, default=()
        Columns to take as categories exactly as they are.

    Returns
    -------
    ShortcutAudit
        Its `leans` is True, False, or None for cannot tell, and its `model` is the remedy.

    Notes
    -----
    The limits of `audit_predictions` apply. A remedy is chosen on the training rows and measured
    on the held-out ones, so its gap there is an estimate and no guarantee.

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame({"ill": [0, 1] * 100, "site": ["north"] * 100 + ["south"] * 100})
    >>> table["guess"] = table["ill"].where(table["site"] == "north", 0)
    >>> audit_shortcut(table, "ill", "site", predictions="guess").leans
    True
    """
    margin = check_margin(margin)
    data = from_table(
        table,
        test,
        label=str(label),
        nuisances=as_names(nuisance),
        group=None if group is None else str(group),
        predictions=None if predictions is None else str(predictions),
        scores=None if scores is None else str(scores),
        ignore=as_names(ignore),
        text=as_names(text),
        quantiles=quantiles,
        own_model=model is not None,
    )
    return run(data, Steps(), margin, model, remedy)


def check_margin(margin: object, name: str = "margin=") -> float:
    if not (isinstance(margin, Real) and 0 <= float(margin) <= 100):
        raise InputError(f"{name} must be a number of points from 0 to 100, not {margin!r}.")
    return float(margin)
