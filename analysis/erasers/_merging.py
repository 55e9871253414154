"""Merging: a nonlinear edit of a pair of classes, with a bound on every possible probe."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv
from sklearn.utils import Tags

from analysis._arrays import Floats, Integers, Mask, as_readout
from analysis._errors import InputError
from analysis.erasers._bound import BOUND_CONFIDENCE, Bound, check_confidence, finite_output_bound
from analysis.erasers._eraser import Eraser, encode, number_subjects
from analysis.erasers._privacy import FEWEST_ROWS, is_shared
from analysis.erasers._tensors import library_of

NO_GATE = 1.0  # no probability is above it, so the readout's answer alone decides


class MergingEraser(Eraser):
    """Replace each row that a readout takes for one of a pair of classes by one fixed vector.

    Other rows pass unchanged. No probe of any kind can tell the pair apart better than `bound`
    says, but everything else about the merged rows is lost too. Fitting needs no labels.

    Parameters
    ----------
    weight, bias : of shape (n_classes, width) and (n_classes,)
        The linear readout.
    pair : two row numbers of `weight`
    gate : float from 0 to 1, default 1
        Also merge the rows on which the pair's two probabilities together exceed this.

    Attributes
    ----------
    vector_ : array of shape (width,)
        What merged rows become.

    Examples
    --------
    >>> import numpy as np
    >>> features = np.array([[3.0, 0, 0], [0, 3, 0], [0, 0, 3]])
    >>> MergingEraser(np.eye(3), np.zeros(3), pair=(0, 1)).fit_transform(features).tolist()
    [[3.0, 0.0, 0.0], [3.0, 0.0, 0.0], [0.0, 0.0, 3.0]]
    """

    _kind = "merging"
    _arrays = ("weight", "bias", "pair", "vector")

    def __init__(
        self, weight: ArrayLike, bias: ArrayLike | None, pair: Sequence[int], gate: float = NO_GATE
    ) -> None:
        self.weight = weight
        self.bias = bias
        self.pair = pair
        self.gate = gate

    def _fit(self, features: Floats, concept: Integers, task: Integers, subjects: Integers) -> None:
        """Any vector gives the bound. This one is the mean of the rows with the commoner answer.

        The rows that get one answer form a convex set, so the readout gives their mean that answer
        too, and merged rows are never passed off as a third class. If they are so few that their
        mean would give them away, it is the mean of all rows, unless those are as few.
        """
        self.weight_, self.bias_ = as_readout(self.weight, self.bias, features.shape[1])
        if len(self.pair) != 2 or len(set(self.pair) & set(range(len(self.weight_)))) != 2:
            raise InputError(f"pair must be two different row numbers of weight, not {self.pair}.")
        if not 0 <= self.gate <= NO_GATE:
            raise InputError(f"gate must be a probability, not {self.gate}.")
        self.pair_ = np.array(self.pair, dtype=np.int64)
        answers = (features @ self.weight_.T + self.bias_).argmax(axis=1)
        commoner = max((answers == label for label in self.pair), key=np.count_nonzero)
        own = is_shared(commoner.astype(np.int64), subjects, 2)[1]
        hides_nothing = commoner.any() and len(features) < FEWEST_ROWS
        self.vector_ = (features[commoner] if own or hides_nothing else features).mean(axis=0)

    def _edit(self, rows: Any, fitted: SimpleNamespace) -> Any:
        library, logits = library_of(rows), rows @ fitted.weight.T + fitted.bias
        is_caught = caught(logits, self.pair_.tolist(), self.gate)
        merged = library.where(is_caught[:, None], fitted.vector, rows)
        # A row with a missing value has no answer, and must not pass through unmerged.
        return library.where(library.isnan(logits[:, :1]), np.nan, merged)

    def catches(self, X: ArrayLike) -> Mask:
        """Whether each row of `X`, of shape (n_rows, width), is merged."""
        logits = self._checked_rows(X) @ self.weight_.T + self.bias_
        return np.asarray(caught(logits, self.pair_.tolist(), self.gate))

    def bound(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        group: ArrayLike | None = None,
        confidence: float = BOUND_CONFIDENCE,
    ) -> Bound:
        """The most that any probe can score on the pair after merging.

        Parameters
        ----------
        X : array, DataFrame or tensor of shape (n_rows, width)
            Rows that the readout was not trained on.
        y : array-like of shape (n_rows,)
            Their classes, as row numbers of `weight`.
        group : array-like of shape (n_rows,), optional
            Each row's subject. Then only the subjects need be independent of each other.
        confidence : float, default 0.95

        Returns
        -------
        Bound
        """
        is_caught = self.catches(X)
        codes, classes = encode(y, "class", len(is_caught))
        if not np.isin(self.pair_, classes).all():
            raise InputError(f"The bound needs rows of both classes, {self.pair_.tolist()}.")
        labels = classes[codes]
        if group is None:
            return recovery_bound(is_caught, labels, self.pair_.tolist(), confidence)
        # At worst, a row that escapes shows its class.
        outputs, in_pair = np.where(is_caught, -1, codes), np.isin(labels, self.pair_)
        subjects = number_subjects(group, len(labels))[in_pair]
        return finite_output_bound(outputs[in_pair], codes[in_pair], subjects, confidence)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags


def caught(logits: Any, pair: Sequence[int], gate: float) -> Any:
    """Rows whose answer is one of the pair, or on which the two together pass the gate."""
    library, answers = library_of(logits), logits.argmax(1)
    odds = library.exp(logits - library.amax(logits, 1)[:, None])
    together = odds[:, list(pair)].sum(1) / odds.sum(1)
    return (answers == pair[0]) | (answers == pair[1]) | (together > gate)


def recovery_bound(
    is_caught: Mask,
    labels: Integers,
    pair: Sequence[int],
    confidence: float = BOUND_CONFIDENCE,
) -> Bound:
    """From held-out rows that include both classes: 50 + 50 × the larger share that escapes.

    A probe gives all merged rows one answer, so it can be right about the other class only on
    rows that escaped. The limit is Clopper and Pearson's. It needs no correction for there being
    two classes, since it fails only if it fails for the one whose true share is larger.
    """
    check_confidence(confidence)
    sizes = np.array([np.sum(labels == label) for label in pair])
    escaped = np.array([np.sum(~is_caught[labels == label]) for label in pair])
    limits = np.where(escaped < sizes, betaincinv(escaped + 1, sizes - escaped, confidence), 1.0)
    return Bound(50 + 50 * float(max(escaped / sizes)), 50 + 50 * float(limits.max()))
