"""What `audit_shortcut` and `audit_predictions` hand back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import cloudpickle
import pandas as pd

from analysis._errors import InputError
from analysis._probing.intervals import Contrast
from analysis.audits._result import Audit, Record
from analysis.audits._shortcut.record import table

if TYPE_CHECKING:
    from analysis._document.figure import Figure
    from analysis.audits._shortcut.remedies.repair import TakenRemedy


@dataclass(frozen=True, eq=False, repr=False)
class ShortcutAudit(Audit):
    """Whether a model leans on a nuisance, and what helps. Accuracies run from 0 to 100.

    `audit_shortcut` and `audit_predictions` return it. Printing it gives the answer in words,
    `to_dict` gives every number, and `save` writes the HTML and PDF report.

    Examples
    --------
    >>> from analysis.audits import audit_predictions
    >>> audit = audit_predictions([0, 1] * 40, [0, 1, 1, 1] * 20, ["a"] * 40 + ["b"] * 40)
    >>> print(audit.leans, audit.to_dict()["doubt"]["reason"])
    None few rows
    """

    _taken: TakenRemedy | None

    @property
    def leans(self) -> bool | None:
        """True on evidence that the answers depend on the nuisance among rows of one label.

        False if there is none and the model is cleared. Otherwise None: cannot tell.
        """
        return self._record["leans"]  # type: ignore[no-any-return]

    @property
    def exceeds(self) -> bool | None:
        """True if the gap's lower limit is above the margin, and None if that cannot be told.

        False if its upper limit is under the margin and the model beats chance. To gate a release,
        ask for ``exceeds is False``.
        """
        return self._record["exceeds"]  # type: ignore[no-any-return]

    @property
    def gap(self) -> Contrast | None:
        """The equalized-odds gap: `points`, `low` and `high`. None if the groups are too small."""
        return Contrast(**gap) if (gap := self._record["gap"]) else None

    @property
    def groups(self) -> pd.DataFrame:
        """A row for each label and level that occur among the scored rows."""
        return pd.DataFrame(self._record["groups"])

    @property
    def remedies(self) -> pd.DataFrame:
        """A row for each method tried, on held-out rows but for the columns that start ``cv_``."""
        return table(self._record)

    @property
    def model(self) -> Any:
        """The fitted remedy that was recommended or asked for, or None. It takes raw rows."""
        return self._taken and self._taken.model

    def refit(self) -> Any:
        """Fit the same remedy on all the rows, those held out and any test set included.

        The audit's numbers are those of `model`: no rows are left to measure this one on.
        """
        if self._taken is None:
            raise InputError("The audit took no remedy. Name one of audit.remedies as remedy=.")
        return self._taken.refit()

    def _files(self) -> dict[str, bytes]:
        return {"model.pickle": cloudpickle.dumps(self.model)} if self._record["portable"] else {}

    def _main_table(self) -> pd.DataFrame:
        if self.leans and self._record["methods"]:
            return self.remedies.drop(columns=["gap_low", "gap_high"]).fillna({"pays": "–"})
        main = self._record["nuisances"][self._record["main"]]
        return pd.DataFrame(main["groups"]).take(main["shown"])

    def _figures(self) -> Sequence[Figure[Record]]:
        from analysis.audits._shortcut.figures import FIGURES

        return FIGURES
