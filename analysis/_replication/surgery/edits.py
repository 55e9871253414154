"""The ways to hide a pair of classes. All are fitted on the erasers' images alone."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy.linalg import orth

from analysis._arrays import Floats, Integers, Mask
from analysis._categories import number_rows
from analysis._probing.harness import NO_EDIT, KnownEdit, variance_kept
from analysis._probing.problem import Rows
from analysis._probing.results import count_varying, most_telling
from analysis._replication.surgery.settings import Parts
from analysis.erasers import Bound, LeaceEraser, TransportEraser
from analysis.erasers._bound import finite_output_bound
from analysis.erasers._merging import caught
from analysis.spectral import Modes, decompose

FEWEST_CAUGHT = 10
ESCAPED = -1


@dataclass(frozen=True)
class Coding:
    """The setting of coded transport. One code is merging, and None leaves the codes out."""

    gate: float
    rank: int
    codes: int | None
    rounds: int

    def name(self, codes: int | None) -> str:
        """Of the edit that has this setting, but that many codes."""
        return {self.codes: "coded", 1: "one-code", None: "uncoded"}.get(codes, f"{codes}-codes")


@dataclass(frozen=True)
class Surgeon:
    """Makes each edit of one network's features."""

    parts: Parts
    coding: Coding
    seed: int

    def erase_modes(self, count: int) -> KnownEdit | None:
        """The post's edit, if that many modes leave any."""
        order = most_telling(self._modes, self._known)
        erase = partial(self._modes.erase, modes=order[:count])
        return KnownEdit(erase) if count < count_varying(self._modes.eigenvalues) else None

    def leace(self) -> KnownEdit:
        return KnownEdit(LeaceEraser().fit(self._known.features, self._known.labels))

    def leace_on_logits(self) -> KnownEdit:
        """Keep only the directions that the readout reads, and apply LEACE among those."""
        span = orth(self.parts.weight.T)
        eraser = LeaceEraser().fit(self._known.features @ span, self._known.labels)
        return KnownEdit(lambda features: eraser(features @ span) @ span.T)

    def predicted_class(self) -> KnownEdit:
        """Keep only the network's answer, as its class's mean, with the pair as one class."""
        parts, known = self.parts, self.parts.train
        members = (known.of_classes((label,)).features for label in range(len(parts.weight)))
        answers = np.array([rows.mean(axis=0) for rows in members])
        answers[parts.pair[1]] = answers[parts.pair[0]]
        return KnownEdit(lambda rows: answers[parts.logits(rows).argmax(axis=1)], is_coded=True)

    def transport(self, **changes: Any) -> KnownEdit:
        """Behind a gate, and fitted on the images that the gate catches."""
        parts, coding = self.parts, replace(self.coding, **changes)
        gets = self._known.take(self.catches(self._known.features))
        if min(np.sum(gets.labels == label) for label in parts.pair) < FEWEST_CAUGHT:
            gets = self._known  # A weak network may catch too few of a class to fit on.
        rank = 0 if coding.codes == 1 else coding.rank  # the same edit, with nothing to move
        eraser = TransportEraser(
            rank, codes=coding.codes, rounds=coding.rounds, random_state=self.seed
        )
        eraser.fit(gets.features, gets.labels)
        return KnownEdit(eraser, self.catches, coding.codes is not None)

    def catches(self, features: Floats) -> Mask:
        return np.asarray(caught(self.parts.logits(features), self.parts.pair, self.coding.gate))

    @cached_property
    def _known(self) -> Rows:
        return self.parts.train.of_classes(self.parts.pair)

    @cached_property
    def _modes(self) -> Modes:
        return decompose(self.parts.train.features, self.parts.weight, self.parts.bias)


class Compared(NamedTuple):
    title: str
    # The first two kinds are drawn beside their probes. A step is tabulated with what it keeps.
    kind: Literal["modes", "linear", "step"]
    make: Callable[[Surgeon], KnownEdit | None]


EDITS: Mapping[str, Compared] = {
    "unedited": Compared("No edit", "step", lambda _: NO_EDIT),
    "forget-16": Compared("16 modes erased", "modes", lambda x: x.erase_modes(16)),
    "forget-128": Compared("128 modes erased", "modes", lambda x: x.erase_modes(128)),
    "leace": Compared("LEACE", "linear", Surgeon.leace),
    "low-rank-leace": Compared("LEACE on the logits", "linear", Surgeon.leace_on_logits),
    "predicted-class": Compared("Only the predicted class", "step", Surgeon.predicted_class),
    "one-code": Compared("Merging (one code)", "step", lambda x: x.transport(codes=1)),
    "coded": Compared("Coded transport", "step", Surgeon.transport),
    "rank-one": Compared("… at rank one", "step", lambda x: x.transport(rank=1)),
    "no-rounds": Compared("… without the rounds", "step", lambda x: x.transport(rounds=0)),
    "uncoded": Compared("… without codes", "step", lambda x: x.transport(codes=None)),
}
STEPS = {name: each.title for name, each in EDITS.items() if each.kind == "step"}


def outputs(edit: KnownEdit, features: Floats) -> Integers:
    """The number of the vector that each image becomes, or `ESCAPED`."""
    numbers = number_rows(edit.change(features))
    return np.where(edit.catches(features), numbers, ESCAPED) if edit.catches else numbers


def bound(edit: KnownEdit, images: Rows) -> Bound:
    """Of a coded edit, on images of the pair. One that escapes counts as fully revealed."""
    numbers = outputs(edit, images.features)
    revealed = np.where(numbers == ESCAPED, ESCAPED - images.labels, numbers)
    return finite_output_bound(revealed, images.labels)


def kept(edit: KnownEdit, images: Rows) -> float:
    """Of the variance within the classes, in per cent, were every image changed."""
    return variance_kept(images.features, edit.change(images.features), images.labels)
