"""The images as the study uses them: each has a class, and a colour that usually goes with it.

Where the images bring a nuisance of their own, nothing is painted, and its levels are the colours.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import train_test_split

from analysis._arrays import Floats, Integers, Mask
from analysis.datasets._bundled import SIDE
from analysis.datasets._colored import (
    COLOR_NAMES,
    PALETTE,
    REDRAWN_SHARE,
    SEED,
    ColoredImages,
    ColoredSplits,
    draw_colors,
    hold_out,
    paint_ink,
    paint_where,
)
from analysis.datasets._images import ImageSet, Shape, Source, class_names, image_set, image_shape

View = Literal["as painted", "maxima", "shape"]
Rgb = tuple[int, int, int]

NINE = 9
GREEN = COLOR_NAMES.index("green")
ORANGE = COLOR_NAMES.index("orange")

OUR_PALETTE: tuple[Rgb, ...] = tuple(map(tuple, PALETTE.tolist()))

Pixels = NDArray[np.uint8]  # an image to a row
Palette = NDArray[np.uint8]  # red, green and blue for each colour
Paint = Literal["none", "ink", "wash", "background", "tint", "jitter", "patch"]

JITTER_LEVELS = 25  # the standard deviation
PATCH_SIDE = 4
TINT_FLOOR = 0.1

# Drawn at random, so that nobody arranged for one view of a pixel to hide its tint.
TINTS = np.random.default_rng(0).uniform(TINT_FLOOR, 1, PALETTE.shape)

_FAR = SIDE - PATCH_SIDE
PATCH_CORNERS = (
    *((row, column) for row in (0, _FAR) for column in np.linspace(0, _FAR, 4, dtype=int)),
    (_FAR // 2, 0),
    (_FAR // 2, _FAR),
)


@dataclass(frozen=True)
class Coloring:
    """A biased data set. The default is Colored MNIST."""

    source: Source = "mnist"  # grey, unless the paint is "none"
    paint: Paint = "ink"
    redrawn_share: float = REDRAWN_SHARE
    seed: int = SEED  # decides which images conflict, and the colours at test time
    palette: tuple[Rgb, ...] = OUR_PALETTE  # a colour for each class
    green9_factor: int = 1  # training 9s are repainted until this many times as many are green

    @property
    def shape(self) -> Shape:
        """Of a painted image."""
        height, width, channels = image_shape(self.source)
        return height, width, channels if self.paint in ("none", "patch") else 3


@dataclass(frozen=True)
class Scale:
    """The study's own images, and how much of any colouring it uses."""

    n_train: int = 55_000  # at most
    n_subset: int = 12_000
    n_held_out: int = 10_000  # at most, in validation and in test
    n_trees: int = 100
    n_batches: int = 600  # that the network trains on
    coloring: Coloring = field(default_factory=Coloring)

    def draft(self) -> Self:
        # A user's test images keep their order, so the first of them may lack a class.
        whole = isinstance(self.coloring.source, ImageSet)
        return replace(
            self,
            n_train=min(self.n_train, 3_000),
            n_subset=2_000,
            n_held_out=self.n_held_out if whole else 1_000,
            n_trees=min(self.n_trees, 6),
            n_batches=20,
        )


@dataclass(frozen=True)
class BiasedImages(ColoredSplits):
    shape: Shape
    usual: Integers  # each class's usual colour
    n_levels: int  # how many colours there are

    @property
    def n_classes(self) -> int:
        return len(self.usual)

    def groups(self, part: ColoredImages) -> Integers:
        """A number for each pair of a class and a colour."""
        return part.labels * self.n_levels + part.colors

    def counts(self, part: ColoredImages) -> Integers:
        """By class and then by colour."""
        counts = np.bincount(self.groups(part), minlength=self.n_classes * self.n_levels)
        return counts.reshape(-1, self.n_levels)


@dataclass(frozen=True)
class Census:
    """Of the study's own images. Counts are by class and then by colour."""

    class_names: tuple[str, ...]
    color_names: tuple[str, ...]
    usual: Integers  # each class's usual colour
    train_counts: Integers
    validation_counts: Integers
    test_labels: Integers
    test_colors: Integers
    examples: Mapping[tuple[int, int], NDArray[np.uint8]]  # the first test image of each group

    @property
    def test_conflicts(self) -> Mask:
        return np.asarray(self.test_colors != self.usual[self.test_labels])

    def in_group(self, label: int, color: int) -> Mask:
        """Whether each test image has this class and this colour."""
        return np.asarray((self.test_labels == label) & (self.test_colors == color))

    def n_conflicting(self, counts: Integers) -> int:
        return int(counts.sum() - counts[np.arange(len(counts)), self.usual].sum())


def take_census(scale: Scale, color_names: tuple[str, ...]) -> Census:
    splits = load(None, scale)
    test = splits.test
    _, first_rows = np.unique(splits.groups(test), return_index=True)
    return Census(
        class_names=class_names(scale.coloring.source),
        color_names=color_names,
        usual=splits.usual,
        train_counts=splits.counts(splits.train),
        validation_counts=splits.counts(splits.validation),
        test_labels=test.labels,
        test_colors=test.colors,
        examples={
            (int(test.labels[row]), int(test.colors[row])): test.features[row].reshape(splits.shape)
            for row in first_rows
        },
    )


def load(coloring: Coloring | None, scale: Scale, subset: bool = False) -> BiasedImages:
    """`None` stands for the study's own colouring, so that results need not hold its images."""
    coloring = coloring or scale.coloring
    whole = unpainted(coloring)
    train_rows = _stratified(whole, scale.n_subset) if subset else slice(scale.n_train)
    kept = replace(
        whole,
        train=_more_green9s(whole.train._take(train_rows), coloring.green9_factor),
        validation=whole.validation._take(slice(scale.n_held_out)),
        test=whole.test._take(slice(scale.n_held_out)),
    )
    palette, rng = np.array(coloring.palette, np.uint8), np.random.default_rng([coloring.seed, 1])

    def painted(part: ColoredImages) -> ColoredImages:
        features = paint(coloring.paint, part.features, part.colors, palette, rng)
        return replace(part, features=features)

    return kept._map(painted)


def unpainted(coloring: Coloring) -> BiasedImages:
    """All the images with their colours drawn, and their pixels as they were."""
    images = image_set(coloring.source)
    n_classes, nuisance = len(images.class_names), images.nuisance
    if nuisance is None:
        splits = draw_colors(images.train, images.test, coloring.redrawn_share, coloring.seed)
        usual, n_levels = np.arange(n_classes), n_classes
    else:
        train = ColoredImages(images.train.features, images.train.labels, nuisance.train)
        test = ColoredImages(images.test.features, images.test.labels, nuisance.test)
        splits, n_levels = hold_out(train, test), len(nuisance.names)
        by_class = (splits.train.colors[splits.train.labels == x] for x in range(n_classes))
        usual = np.array([np.bincount(colors, minlength=1).argmax() for colors in by_class])
    return BiasedImages(
        splits.train, splits.validation, splits.test, coloring.shape, usual, n_levels
    )


def seen_as(view: View, features: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The images unchanged, as each pixel's brightest channel, or as ink against no ink."""
    if view == "as painted":
        return features
    red, green, blue = (features[:, channel::3] for channel in range(3))
    maxima: NDArray[np.uint8] = np.maximum(np.maximum(red, green), blue)
    return maxima if view == "maxima" else (maxima > 0).view(np.uint8)


def _more_green9s(images: ColoredImages, factor: int) -> ColoredImages:
    """The first 9s of the usual colour turn green. No other group gains or loses an image."""
    nines, colors = images.labels == NINE, images.colors.copy()
    n_more = (factor - 1) * np.count_nonzero(nines & (colors == GREEN))
    colors[np.flatnonzero(nines & (colors == NINE))[:n_more]] = GREEN
    return replace(images, colors=colors)


def _stratified(splits: BiasedImages, size: int) -> Integers:
    groups = splits.groups(splits.train)
    rows = np.arange(len(groups))
    return np.sort(train_test_split(rows, train_size=size, stratify=groups, random_state=SEED)[0])


def paint(
    how: Paint, grey: Pixels, colors: Integers, palette: Palette, rng: np.random.Generator
) -> Pixels:
    """Put a nuisance into grey images. Tint and patch are for ten classes alone."""
    match how:
        case "none":
            return grey
        case "ink":
            return paint_ink(grey, palette[colors])
        case "background":
            return paint_where(grey == 0, grey, palette[colors])
        case "wash":
            return _tint(grey, colors, palette / 255)
        case "tint":
            return _tint(grey, colors, TINTS)
        case "jitter":
            noisy = rng.normal(palette[colors], JITTER_LEVELS)
            return paint_ink(grey, noisy.round().clip(0, 255).astype(np.uint8))
        case "patch":
            return _patch(grey, colors)


def _tint(grey: Pixels, colors: Integers, tints: Floats) -> Pixels:
    painted = np.empty((*grey.shape, 3), np.uint8)
    for color, factors in enumerate(tints):
        shades = np.outer(np.arange(256), factors).round().astype(np.uint8)
        painted[colors == color] = shades.take(grey[colors == color], axis=0)
    return painted.reshape(len(grey), -1)


def _patch(grey: Pixels, colors: Integers) -> Pixels:
    marked = grey.reshape(-1, SIDE, SIDE).copy()
    for place, (row, column) in enumerate(PATCH_CORNERS):
        marked[colors == place, row : row + PATCH_SIDE, column : column + PATCH_SIDE] = 255
    return marked.reshape(grey.shape)
