"""The data in this package, checked against their SHA-256 each time they are read."""

import gzip
import hashlib
import io
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from analysis._errors import StubbornError

Collection = Literal["mnist", "fashion_mnist"]

SIDE = 28

_FOLDER = Path(__file__).parent
_IMAGE_HEADER_BYTES = 16
_LABEL_HEADER_BYTES = 8

# Of the unpacked bytes, since mirrors compress the same files differently.
CHECKSUMS = {
    "mnist/train-images-idx3-ubyte.gz": (
        "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db"
    ),
    "mnist/train-labels-idx1-ubyte.gz": (
        "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5"
    ),
    "mnist/t10k-images-idx3-ubyte.gz": (
        "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7"
    ),
    "mnist/t10k-labels-idx1-ubyte.gz": (
        "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2"
    ),
    "fashion_mnist/train-images-idx3-ubyte.gz": (
        "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888"
    ),
    "fashion_mnist/train-labels-idx1-ubyte.gz": (
        "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9"
    ),
    "fashion_mnist/t10k-images-idx3-ubyte.gz": (
        "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b"
    ),
    "fashion_mnist/t10k-labels-idx1-ubyte.gz": (
        "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34"
    ),
    "watch/recordings.npz": "a0b8b7c03a8b5bbd42f32fc0376037a5fe6613828c4d8a4cccf8a9306d8fa134",
}

CLASS_NAMES = (
    "T-shirt",
    "Trouser",
    "Pullover",
    "Dress",
    "Coat",
    "Sandal",
    "Shirt",
    "Sneaker",
    "Bag",
    "Ankle boot",
)

# Smartwatch recordings of shoulder exercises (Burns and others, 2018).
HERTZ = 50
ARMS = ("Left", "Right")
EXERCISES = (
    "Pendulum",
    "Abduction",
    "Forward elevation",
    "Internal rotation",
    "External rotation",
    "Trapezius extension",
    "Upright row",
)


@dataclass(frozen=True)
class Images:
    """Labelled images, one to a row.

    Attributes
    ----------
    features : uint8 array of shape (n_images, n_features)
    labels : int64 array of shape (n_images,)
    """

    features: NDArray[np.uint8]
    labels: NDArray[np.int64]


def read_images(collection: Collection, part: Literal["train", "t10k"]) -> Images:
    images = read_checked(f"{collection}/{part}-images-idx3-ubyte.gz")
    classes = read_checked(f"{collection}/{part}-labels-idx1-ubyte.gz")
    pixels = np.frombuffer(images, np.uint8, offset=_IMAGE_HEADER_BYTES)
    labels = np.frombuffer(classes, np.uint8, offset=_LABEL_HEADER_BYTES)
    return Images(pixels.reshape(-1, SIDE * SIDE).copy(), labels.astype(np.int64))


def check_files() -> None:
    """Read every file, so that damage stops even a build whose results are all cached."""
    with ThreadPoolExecutor() as threads:
        list(threads.map(read_checked, CHECKSUMS))


def read_checked(name: str) -> bytes:
    """The content of a file, unpacked if it is gzipped."""
    path = _FOLDER / name
    with suppress(OSError, EOFError, zlib.error):
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        if hashlib.sha256(content).hexdigest() == CHECKSUMS[name]:
            return content
    raise StubbornError(f"The data file {path} is missing or damaged: reinstall the package.")


@dataclass(frozen=True, eq=False)
class Recording:
    signals: NDArray[np.float32]
    wearer: int
    exercise: int
    arm: int


@dataclass(frozen=True)
class Smartwatch:
    recordings: tuple[Recording, ...]
    exercise_names: tuple[str, ...] = EXERCISES
    arm_names: tuple[str, ...] = ARMS


def load_smartwatch() -> Smartwatch:
    """Load 140 recordings, in which ten wearers do seven shoulder exercises with each arm.

    Returns
    -------
    An object with ``recordings``, ``exercise_names`` and ``arm_names``. Each recording has a
    ``wearer`` from 1 to 10, an ``exercise`` and an ``arm``, which index the names, and ``signals``,
    float32 of shape (n_samples, 6): acceleration along three axes, then the rate of turn about
    them, 50 times a second.

    Examples
    --------
    >>> data = load_smartwatch()
    >>> first = data.recordings[0]
    >>> len(data.recordings), first.wearer, data.exercise_names[first.exercise]
    (140, 1, 'Pendulum')
    """
    arrays = np.load(io.BytesIO(read_checked("watch/recordings.npz")))
    signals = np.split(arrays["signals"], np.cumsum(arrays["lengths"])[:-1])
    labels = (arrays[name].tolist() for name in ("wearers", "exercises", "arms"))
    return Smartwatch(tuple(map(Recording, signals, *labels)))
