"""Transport: move every level of a concept onto one distribution, in a few directions."""

from collections.abc import Iterable
from copy import copy
from functools import cache
from numbers import Integral
from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval

from analysis._arrays import Floats, Integers
from analysis._categories import number_rows, renumber
from analysis._errors import InputError
from analysis.erasers._bound import BOUND_CONFIDENCE, Bound, finite_output_bound
from analysis.erasers._cells import Residuals, fit_guesses, guess, number_cells, whiten
from analysis.erasers._eraser import Eraser, encode, number_subjects
from analysis.erasers._privacy import FEWEST_ROWS, FittingRows
from analysis.erasers._quantiles import fit_codebook, fit_rounds, move, nearest_code
from analysis.erasers._tensors import library_of
from analysis.spectral._covariance import NOISE_FLOOR, column_means, means_by

TOLERATED_ERRORS = 0.02  # of the guessed levels
BATCH_VALUES = 2**19  # of the rank × rank matrices that a batch of rows looks up
NO_CODEBOOK = np.empty((0, 0))


class TransportEraser(Eraser):
    """Hide a concept from nonlinear probes, and keep a task and a few directions besides.

    Linear classifiers guess each row's level of the concept and class of the task, which together
    name its *cell*. The eraser subtracts the cell's mean, keeps the `rank` leading directions of
    what is left, moves every cell onto one distribution there, and adds the guessed class's mean.
    It needs no label when it is used.

    With `codes`, or at rank 0, it has few outputs, and `bound` proves a limit on every probe.
    Otherwise the only evidence is that of probes on new rows. Expect it to hide less on columns
    with few values, on a concept that no linear classifier can guess, and on rows unlike those it
    was fitted on. It only blurs a sharp edge in one level's distribution, and it never hides what
    the task itself says about the concept.

    Parameters
    ----------
    rank : int, default 8
        How many directions to keep, up to as many as vary and to one for every five rows. More keep
        more and hide less. Rank 0 leaves the guessed class alone, or a constant without a task.
    codes : int, optional
        Round the output to the nearest of at most this many vectors for each class. More codes
        keep more and raise the bound. Rounding has a gradient of zero.
    rounds : int, default 150
        How often to match the cells' quantiles along random axes. With 0, only their means and
        covariances are matched.
    random_state : int or RandomState, optional
        Seeds those axes, and the search for codes.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        The classes of the task, without any that have under five rows, or half from one subject.
    class_means_ : array of shape (n_classes, width)
        What rank 0 returns.
    codebook_ : array of shape (n_codes, width)
        What rounding adds to a class's mean, or no rows without `codes`. Each code stands for at
        least 20 different rows, so there may be fewer than were asked for.

    Examples
    --------
    The levels differ in their means and, where LEACE would leave them, in their spreads.

    >>> import numpy as np
    >>> concept = np.arange(2000) % 2
    >>> noise = np.random.default_rng(0).normal(size=(2000, 2))
    >>> features = np.c_[noise[:, 0] + 9 * concept, noise[:, 1] * (1 + 3 * concept)]
    >>> erased = TransportEraser(rank=2, random_state=0).fit_transform(features, concept)
    >>> (erased[concept == 1].std(axis=0) / erased[concept == 0].std(axis=0)).round(1)
    array([1., 1.])

    With codes, counting new rows shows that no probe can score 60%.

    >>> eraser = TransportEraser(rank=2, codes=4, random_state=0)
    >>> eraser = eraser.fit(features[:1000], concept[:1000])
    >>> len(np.unique(eraser(features), axis=0))
    4
    >>> eraser.bound(features[1000:], concept[1000:]).limit < 60
    True
    """

    _kind = "transport"
    _arrays = (
        *("mean", "classes", "class_weight", "class_bias", "class_means"),
        *("level_weight", "level_bias", "cells", "encoder", "centres", "whiteners"),
        *("groups", "rotations", "moves", "decoder", "codebook"),
    )
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "rank": [Interval(Integral, 0, None, closed="left")],
        "codes": [Interval(Integral, 1, None, closed="left"), None],
        "rounds": [Interval(Integral, 0, None, closed="left")],
    }

    def __init__(
        self,
        rank: int = 8,
        *,
        codes: int | None = None,
        rounds: int = 150,
        random_state: Any = None,
    ) -> None:
        self.rank = rank
        self.codes = codes
        self.rounds = rounds
        self.random_state = random_state

    def _fit(self, features: Floats, concept: Integers, task: Integers, subjects: Integers) -> None:
        residuals = self._fit_cells(FittingRows(features, concept, task, subjects))
        self._fit_codes(*self._fit_moves(residuals))

    def _fit_cells(self, rows: FittingRows) -> Residuals:
        rows = rows.without_thin_classes()
        self.classes_ = self.classes_[np.unique(rows.task)]
        features, concept, task = rows.features, renumber(rows.concept), renumber(rows.task)

        self.mean_ = column_means(features)
        centred = features - self.mean_
        of_class, of_level = fit_guesses(centred, task, concept)
        self.class_weight_, self.class_bias_ = of_class
        self.level_weight_, self.level_bias_ = of_level
        classes, levels = guess(centred, *of_class), guess(centred, *of_level)
        _, n_levels = shape = len(self.class_bias_), len(self.level_bias_)
        self.cells_, self.groups_ = number_cells(classes, levels, rows.subjects, shape)

        self.class_means_ = self.mean_ + means_by(task) @ centred
        cells, left = self.cells_[classes, levels], features - self.class_means_[classes]
        means = means_by(cells, len(self.groups_)) @ left
        means[:n_levels] = means_by(levels, n_levels) @ left
        means[:n_levels][np.bincount(levels, minlength=n_levels) < FEWEST_ROWS] = 0
        left -= means[cells]
        # Wrong guesses lie near a cell's edge, where a probe would find them by their logits.
        errs = np.mean(levels != concept) > TOLERATED_ERRORS
        avoided = self.level_weight_ if errs else self.level_weight_[:, :0]
        floor = NOISE_FLOOR * centred.var(axis=0).sum()
        return Residuals(left, cells, rows.subjects, means, avoided, floor)

    def _fit_moves(self, residuals: Residuals) -> tuple[Floats, Integers]:
        """Return the moved rows, and their subjects."""
        self.encoder_, rows = residuals.directions(self.rank)
        self.centres_ = rows.cell_means @ self.encoder_
        self.whiteners_, white = whiten(rows.left @ self.encoder_, rows.cells, len(self.centres_))
        self.rotations_, self.moves_, moved = fit_rounds(
            white,
            self.groups_[rows.cells],
            self.groups_.max() + 1,
            self.rounds if white.size else 0,
            check_random_state(self.random_state),
        )
        self.decoder_ = np.linalg.pinv(moved) @ rows.left
        return moved, rows.subjects

    def _fit_codes(self, moved: Floats, subjects: Integers) -> None:
        # Every cell now has one distribution about its class's mean, so all can share the codes.
        self.codebook_ = NO_CODEBOOK
        if self.codes is not None:
            self.codebook_ = fit_codebook(
                moved, subjects, self.decoder_, self.codes, self.random_state
            )

    def _edit(self, rows: Any, fitted: SimpleNamespace) -> Any:
        size = max(1, BATCH_VALUES // max(len(fitted.decoder), 8) ** 2)
        batches = (rows[start : start + size] for start in range(0, max(len(rows), 1), size))
        return library_of(rows).concatenate([_transport(batch, fitted) for batch in batches])

    def guess_task(self, X: ArrayLike) -> NDArray[Any]:
        """The class of the task that the eraser takes each row for.

        Parameters
        ----------
        X : array, DataFrame or tensor of shape (n_rows, width)

        Returns
        -------
        array of shape (n_rows,)
            Values of `classes_`.
        """
        classes = guess(self._checked_rows(X) - self.mean_, self.class_weight_, self.class_bias_)
        return np.asarray(self.classes_[classes])

    def bound(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        group: ArrayLike | None = None,
        confidence: float = BOUND_CONFIDENCE,
    ) -> Bound:
        """The most that any probe can score on the concept after an eraser with codes or of rank 0.

        Parameters
        ----------
        X : array, DataFrame or tensor of shape (n_rows, width)
            Independent rows on which neither the eraser nor the model behind the features was
            fitted, and which played no part in choosing a setting.
        y : array-like of shape (n_rows,)
            Their levels of the concept. The bound is about the levels that occur here.
        group : array-like of shape (n_rows,), optional
            Each row's subject. Then only the subjects need be independent of each other.
        confidence : float, default 0.95

        Returns
        -------
        Bound
        """
        rows = self._checked_rows(X)
        if len(self.decoder_) and not len(self.codebook_):
            raise InputError("A rank above 0 has a proven bound only with codes, such as codes=16.")
        concept, subjects = encode(y, "concept", len(rows))[0], number_subjects(group, len(rows))
        return finite_output_bound(number_rows(self(rows)), concept, subjects, confidence)

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "codes" not in state:  # as version 3.0 pickled it
            state = state | {"codes": None}
            state |= {"codebook_": NO_CODEBOOK} if "decoder_" in state else {}
        super().__setstate__(state)


def transport_family(
    X: ArrayLike,
    y: ArrayLike,
    task: ArrayLike | None = None,
    group: ArrayLike | None = None,
    *,
    settings: Iterable[tuple[int, int | None]],
    **parameters: Any,
) -> list[TransportEraser]:
    """An eraser for each rank and codes, as its own `fit` gives it. Shared work is done once."""
    first = TransportEraser(**parameters)
    residuals = first._fit_cells(first._fitting_rows(X, y, task, group))

    @cache
    def of_rank(rank: int) -> tuple[TransportEraser, tuple[Floats, Integers]]:
        eraser = copy(first).set_params(rank=rank)
        return eraser, eraser._fit_moves(residuals)

    family = []
    for rank, codes in settings:
        uncoded, moved = of_rank(rank)
        family.append(copy(uncoded).set_params(codes=codes))
        family[-1]._fit_codes(*moved)
    return family


def _transport(rows: Any, fitted: SimpleNamespace) -> Any:
    centred = rows - fitted.mean
    classes = guess(centred, fitted.class_weight, fitted.class_bias)
    levels = guess(centred, fitted.level_weight, fitted.level_bias)
    cells, means = fitted.cells[classes, levels], fitted.class_means[classes]
    scores = (rows - means) @ fitted.encoder - fitted.centres[cells]
    white, groups = (scores[:, None] @ fitted.whiteners[cells])[:, 0], fitted.groups[cells]
    for rotation, tables in zip(fitted.rotations, fitted.moves, strict=True):
        white = move(white, groups, rotation, tables)
    kept = white @ fitted.decoder
    if len(fitted.codebook):
        # The last term is zero. It passes on a missing value, and keeps a tensor in its graph.
        kept = fitted.codebook[nearest_code(kept, fitted.codebook)] + (kept - kept)
    return means + kept
