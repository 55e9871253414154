"""A set of labelled images of any size, whether bundled or a user's own."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from analysis.datasets._bundled import CLASS_NAMES, SIDE, Collection, Images, read_images

Shape = tuple[int, int, int]  # height, width, and one channel or three

BUNDLED_CLASSES: dict[Collection, tuple[str, ...]] = {
    "mnist": tuple("0123456789"),
    "fashion_mnist": CLASS_NAMES,
}


@dataclass(frozen=True, eq=False)
class Nuisance:
    """The level of each image, as an index of `names`."""

    names: tuple[str, ...]
    train: NDArray[np.int64]
    test: NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class ImageSet:
    """The training images are in no order, so that any run of them is a fair sample."""

    train: Images
    test: Images
    shape: Shape
    class_names: tuple[str, ...]
    nuisance: Nuisance | None = None


# A step is given a bundled set by name. A user's comes whole, since its worker may be on another
# machine, and so that its key covers every pixel.
Source = Collection | ImageSet


def load_fashion_mnist() -> ImageSet:
    """Load Fashion-MNIST: 60,000 training and 10,000 test images of ten kinds of clothing.

    Returns
    -------
    An object with ``train``, ``test`` and ``class_names``. Each part has ``features``, uint8 of
    shape (n_images, 784), and ``labels``, which index ``class_names``.

    Examples
    --------
    >>> data = load_fashion_mnist()
    >>> data.test.features.shape, data.class_names[data.test.labels[0]]
    ((10000, 784), 'Ankle boot')
    """
    return _unpack("fashion_mnist")


def image_set(source: Source) -> ImageSet:
    return source if isinstance(source, ImageSet) else _unpacked(source)


def class_names(source: Source) -> tuple[str, ...]:
    return source.class_names if isinstance(source, ImageSet) else BUNDLED_CLASSES[source]


def image_shape(source: Source) -> Shape:
    return source.shape if isinstance(source, ImageSet) else (SIDE, SIDE, 1)


def as_pictures(features: NDArray[np.uint8], shape: Shape) -> NDArray[np.uint8]:
    """Rows as (height, width) if they are grey, or else as (height, width, 3)."""
    return features.reshape(*features.shape[:-1], *(shape[:2] if shape[2] == 1 else shape))


def _unpack(collection: Collection) -> ImageSet:
    train, test = read_images(collection, "train"), read_images(collection, "t10k")
    return ImageSet(train, test, image_shape(collection), class_names(collection))


_unpacked = cache(_unpack)  # once in each process, and only ever read
