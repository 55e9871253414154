"""The study's data and sizes, the problem that a model poses, and the parts of its images."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from analysis._arrays import Floats, Integers, Readout
from analysis._probing.probes import Learner, fit_linear, fit_readout
from analysis._probing.problem import Problem, Rows
from analysis._replication.surgery.network import WHITE, Network, Training
from analysis.datasets._bundled import CLASS_NAMES, Images
from analysis.datasets._images import ImageSet, Source, image_set, image_shape
from analysis.spectral._covariance import column_scales

BATCH_IMAGES = 2_000

# Each class's training images are dealt in these turns.
ERASERS, PROBES, VALIDATION = range(3)
TURNS = (ERASERS, PROBES, ERASERS, VALIDATION, ERASERS, PROBES)

Pixels = NDArray[np.uint8]


@dataclass(frozen=True)
class Effort:
    """How hard the comparison of erasers works."""

    ranks: tuple[int, ...] = (1, 2, 4, 8)  # tried for transport, with each number of codes
    codes: tuple[int, ...] = (2, 4, 8, 16, 32)
    rounds: int = 150
    probe_epochs: int = 200  # at most: the perceptron stops once its loss does


@dataclass(frozen=True)
class SurgerySettings:
    """The defaults are the published study."""

    source: Source = "fashion_mnist"  # features that came without images have images of no pixels
    pair: tuple[int, int] = (CLASS_NAMES.index("T-shirt"), CLASS_NAMES.index("Ankle boot"))
    seeds: tuple[int, ...] = (0, 1, 2, 3, 4)
    train_images: int = 60_000
    test_images: int = 10_000
    training: Training = field(default_factory=Training)
    linear: Learner = fit_linear  # the linear probe
    paired_classes: tuple[int, ...] = tuple(range(len(CLASS_NAMES)))  # every pair of these is tried
    effort: Effort = field(default_factory=Effort)

    def draft(self) -> Self:
        # A user's test images keep their order, so the first of them may lack a class.
        test_images = self.test_images if isinstance(self.source, ImageSet) else 1_000
        return replace(
            self,
            seeds=self.seeds[:2],
            train_images=min(self.train_images, 3_000),
            test_images=test_images,
            training=replace(self.training, epochs=min(self.training.epochs, 4)),
            paired_classes=self.paired_classes and (0, 6, 9),
            effort=Effort(ranks=(2,), codes=(4, 8), rounds=10, probe_epochs=4),
        )

    @property
    def has_pixels(self) -> bool:
        return all(image_shape(self.source))

    def images(self) -> tuple[Images, Images]:
        """The training and the test images, in the order of the problem's rows."""
        images = image_set(self.source)
        train, test = (
            Images(part.features[:size], part.labels[:size])
            for part, size in ((images.train, self.train_images), (images.test, self.test_images))
        )
        return train, test


@dataclass(frozen=True, eq=False)
class FrozenModel:
    """Someone else's model, known by its readout and its features of the settings' images."""

    train: NDArray[np.floating[Any]]
    test: NDArray[np.floating[Any]]
    weight: Floats
    bias: Floats


Model = Network | FrozenModel


def network_problem(model: Model, settings: SurgerySettings) -> Problem:
    images = settings.images()
    if isinstance(model, Network):
        features = [_features(model, each.features) for each in images]
    else:
        features = [each.astype(np.float64, copy=False) for each in (model.train, model.test)]
    train, test = (Rows(rows, each.labels) for rows, each in zip(features, images, strict=True))
    return Problem(train, test, model.weight, model.bias, settings.pair)


def _features(network: Network, images: NDArray[np.uint8]) -> Floats:
    """In batches, since all the images as floats would take three times the features' memory."""
    batches = np.split(images, range(BATCH_IMAGES, len(images), BATCH_IMAGES))
    return np.concatenate([network.features(batch / WHITE) for batch in batches])


@dataclass(frozen=True)
class Parts(Problem):
    """Only erasers learn from `train`. They never see a property, so those show what is kept."""

    probes: Rows
    validation: Rows  # a network was trained on these too, but a readout that we fit was not
    scales: Floats

    @classmethod
    def of(cls, model: Model, settings: SurgerySettings) -> Self:
        problem, (train, test) = network_problem(model, settings), settings.images()
        if settings.has_pixels:
            problem = with_properties(problem, train.features, test.features)
        return cls.deal(problem)

    @classmethod
    def deal(cls, problem: Problem) -> Self:
        turns = deal_turns(problem.train.labels)
        erasers, probes, validation = (problem.train.take(turns == turn) for turn in range(3))
        model = problem.test, problem.weight, problem.bias, problem.pair
        return cls(erasers, *model, probes, validation, column_scales(probes.features))


def deal_turns(labels: Integers) -> Integers:
    turns = np.empty_like(labels)
    for label in np.unique(labels):
        turns[labels == label] = np.resize(TURNS, np.sum(labels == label))
    return turns


def fit_frozen_readout(features: NDArray[Any], labels: Integers, linear: Learner) -> Readout:
    """For a model that came without one. It never meets the rows that choose the gate.

    With few rows it would get all of those right, and no gate would seem to be needed.
    """
    rows = Rows(features.astype(np.float64), labels)
    return fit_readout(rows.take(deal_turns(labels) != VALIDATION), linear)


def with_properties(problem: Problem, train_pixels: Pixels, test_pixels: Pixels) -> Problem:
    """Each property is 1 where an image is above the median of its class's training images."""
    members = [problem.train.labels == label for label in range(problem.n_classes)]
    train, test = _measure(train_pixels), _measure(test_pixels)
    medians = {name: np.array([np.median(train[name][x]) for x in members]) for name in train}

    def marked(rows: Rows, values: dict[str, Floats]) -> Rows:
        above = {name: 1 * (values[name] > medians[name][rows.labels]) for name in values}
        return replace(rows, properties=above)

    return replace(problem, train=marked(problem.train, train), test=marked(problem.test, test))


def _measure(pixels: Pixels) -> dict[str, Floats]:
    """How bright each image is, and how much brighter its upper half is than its lower."""
    upper, lower = (half.mean(axis=1) for half in np.array_split(pixels, 2, axis=1))
    return {"brightness": pixels.mean(axis=1), "top-heaviness": upper - lower}
