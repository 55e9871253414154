"""Images of any type and size as bytes that the studies can afford, and the limits on them."""

import math
import statistics
import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from analysis._errors import InputError
from analysis._inputs.categories import Categories
from analysis._inputs.files.formats import reading
from analysis._inputs.limits import check_limit
from analysis._inputs.names import Remark, quote, remark

# Pillow knows more formats, but opens some of them by running other programs.
FORMATS = ("BMP", "GIF", "JPEG", "PNG", "PPM", "TIFF", "WEBP")

MAX_IMAGES = 100_000
MAX_CLASSES = 50  # and as many levels of a nuisance
MAX_PIXELS_READ = 4_000_000_000  # over all images, as they are decoded
MAX_PIXELS_IN_ONE = 25_000_000
MAX_PIXELS_KEPT = 80_000_000  # over all images, once they are scaled down
KEPT_AREA = 64 * 64  # larger images are scaled down to this many pixels
MIN_SIDE = 4

WHITE = 255
_DRAFT_SIZE = 256, 256  # at least, where a JPEG can be decoded smaller and so much sooner
_SAMPLED = 100  # values of each image, to judge the range by
_FEWEST_SHADES = 16

Pixels = NDArray[Any]  # (row, column, channel)
Stored = Path | Pixels
Spans = Mapping[str, tuple[float, float]]  # black and white, for each `_depth`


@dataclass(frozen=True)
class Album:
    """A user's images as they were found, with no file decoded. Any test images come last."""

    images: Sequence[Stored]
    origins: Sequence[str]  # where to find each
    labels: Categories
    nuisance: Categories | None
    n_test: int  # 0 unless the user has set some aside
    remarks: Sequence[Remark]


@dataclass(frozen=True)
class Thumbnails:
    pixels: NDArray[np.uint8]  # (image, row, column, channel), with one channel if they are grey
    spans: Spans
    remarks: Sequence[Remark]


@dataclass(frozen=True)
class Photos:
    """Full-size RGB images, each decoded when it is asked for. The test images come last."""

    stored: Sequence[Stored]
    spans: Spans
    digest: str = ""  # of all that is stored, so that a step's key changes when a file does

    def __len__(self) -> int:
        return len(self.stored)

    def __getitem__(self, row: int) -> Image.Image:
        image = decode(self.stored[row])
        shades = _as_bytes(image, self.spans[_depth(image)])
        return Image.fromarray(shades.repeat(3 // shades.shape[2], axis=2))


def thumbnails(subject: str, images: Sequence[Stored], origins: Sequence[str]) -> Thumbnails:
    """Decode one image at a time, and bring all to one size and one range."""
    check_size(subject, list(map(_area, images)))
    rng = np.random.default_rng(0)
    small, samples = [], defaultdict[str, dict[str, Pixels]](dict)
    first_of_size: dict[tuple[int, ...], str] = {}
    for stored, origin in zip(images, origins, strict=True):
        image = decode(stored, draft=True)
        some = image.flat[rng.integers(image.size, size=_SAMPLED)]
        samples[_depth(image)][origin] = np.append(some, (image.min(), image.max()))
        first_of_size.setdefault(image.shape[:2], origin)
        small.append((_depth(image), _resized(image, kept_size(*image.shape[:2]))))
    channels = max(image.shape[2] for _, image in small)
    in_color_files = channels > 1 and isinstance(images[0], Path)
    spans, remarks = {}, []
    for depth, values_by_origin in samples.items():
        spans[depth], rescaled = _span(
            subject, values_by_origin, in_color_files and depth == "bytes"
        )
        remarks += rescaled

    sides = zip(*(image.shape[:2] for _, image in small), strict=True)
    height, width = kept_size(*map(statistics.median_low, sides))
    if min(height, width) < MIN_SIDE:
        raise InputError(
            f"The images of {subject} are too small or too thin: each side needs {MIN_SIDE} "
            f"pixels, after scaling down to {KEPT_AREA:,} in all, and they have {width} × {height}."
        )
    pixels = np.empty((len(small), height, width, channels), np.uint8)
    for row, (depth, image) in enumerate(small):
        pixels[row] = _as_bytes(_resized(image, (height, width)), spans[depth])
    if (pixels == pixels[..., :1]).all():
        pixels = np.ascontiguousarray(pixels[..., :1])

    if list(first_of_size) != [(height, width)]:
        unlike = list(first_of_size.values())[:2]
        remarks.append(remark("resized", width=width, height=height, unlike=unlike))
    return Thumbnails(pixels, spans, remarks)


def decode(stored: Stored, draft: bool = False) -> Pixels:
    """Upright, and with anything transparent on white."""
    if not isinstance(stored, Path):
        return stored
    with _opened(stored, draft) as image:
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith(("I", "F")):
            return np.atleast_3d(np.asarray(image))
        if image.has_transparency_data:
            white = Image.new("RGBA", image.size, "white")
            return np.asarray(Image.alpha_composite(white, image.convert("RGBA")).convert("RGB"))
        return np.atleast_3d(np.asarray(image.convert("L" if image.mode in ("1", "L") else "RGB")))


def check_size(subject: str, areas: Sequence[int]) -> None:
    fewer, smaller = "Use a sample of them.", "Save them smaller."
    check_limit(subject, len(areas), "images", MAX_IMAGES, fewer)
    check_limit(subject, max(areas), "pixels in an image", MAX_PIXELS_IN_ONE, smaller)
    check_limit(subject, sum(areas), "pixels", MAX_PIXELS_READ, smaller)
    kept = sum(min(area, KEPT_AREA) for area in areas)
    check_limit(subject, kept, "pixels to study", MAX_PIXELS_KEPT, fewer)


def kept_size(height: int, width: int) -> tuple[int, int]:
    factor = math.sqrt(KEPT_AREA / max(height * width, KEPT_AREA))
    return max(int(height * factor), 1), max(int(width * factor), 1)


def as_grey(rows: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The brightness of rows of RGB bytes."""
    return np.array(Image.fromarray(rows.reshape(len(rows), -1, 3)).convert("L"))


@contextmanager
def _opened(path: Path, draft: bool) -> Iterator[Image.Image]:
    """Given a path in place of a file, Pillow maps a TIFF, and scrambles one that is rotated."""
    with (
        reading(path, f"an image in the folder {quote(path.parent.name)}"),
        warnings.catch_warnings(action="ignore"),  # of large images, which have a limit here
        path.open("rb") as file,
        Image.open(file, formats=FORMATS) as image,
    ):
        # MPO is a camera's JPEG, whose further frames are previews.
        if getattr(image, "is_animated", False) and image.format != "MPO":
            raise InputError(
                f"{path} has several pages or frames, and nothing says which is the picture. "
                "Save one in each file."
            )
        if draft:
            image.draft(None, _DRAFT_SIZE)
        yield image


def _area(stored: Stored) -> int:
    """From a file's header alone, so that a refusal is quick."""
    if not isinstance(stored, Path):
        return math.prod(stored.shape[:2])
    with _opened(stored, draft=True) as image:
        return math.prod(image.size)


def _depth(image: Pixels) -> str:
    """Images of one depth are taken to share a scale."""
    return "floats" if image.dtype.kind == "f" else "bytes" if image.itemsize == 1 else "integers"


def _span(
    subject: str, samples: Mapping[str, Pixels], in_color_files: bool
) -> tuple[tuple[float, float], list[Remark]]:
    """A usual range if the brightest pixel reaches a quarter of it, or else their own."""
    values = np.unique(np.concatenate(list(samples.values()))).astype(float)
    low, high = float(values[0]), float(values[-1])

    def holder(value: float) -> str:
        return quote(next(x for x in samples if np.isclose(samples[x], value, 0, 0, True).any()))

    for value in values[~np.isfinite(values)]:
        raise InputError(
            f"In {subject}, {holder(value)} has pixels that are NaN or infinite. Give each a value."
        )
    if in_color_files and high < WHITE / 4:
        raise InputError(
            f"The images of {subject} are nearly black: no pixel is above {high:g} of {WHITE}. Of "
            "colour with 16 bits a channel only the upper 8 are read, and 12-bit data hardly reach "
            "those. Save them with 8 bits a channel, or as an array in an .npz file."
        )
    if low == high:
        raise InputError(f"Every pixel in {subject} is {low:g}. Check how it was saved.")
    for white in (1,) if (values % 1).any() else (1, WHITE, 2**16 - 1):
        if low >= 0 and white / 4 <= high <= white:
            return (0, white), []

    # Among distinct values, a mark for missing data counts once however many pixels have it.
    outer = math.ceil(len(values) / 200)
    first, last = values[outer], values[-1 - outer]
    if high - low > _FEWEST_SHADES * max(last - first, np.diff(values).min()):
        stray = low if first - low > high - last else high
        raise InputError(
            f"In {subject}, {holder(stray)} has the value {stray:g}, far from most, which lie from "
            f"{first:.4g} to {last:.4g}. On that scale the images would look blank. Replace it if "
            "it marks missing data, or else clip the values or take their logarithms."
        )
    return (low, high), [remark("rescaled", low=low, high=high)]


def _as_bytes(image: Pixels, span: tuple[float, float]) -> NDArray[np.uint8]:
    black, white = span
    if span == (0, WHITE) and image.dtype == np.uint8:
        return image
    shades = (image.astype(float) - black) * (WHITE / (white - black))
    return np.asarray(shades.round().clip(0, WHITE), np.uint8)


def _resized(image: Pixels, size: tuple[int, int]) -> Pixels:
    """Each new pixel is the mean of those that it covers."""
    if size == image.shape[:2]:
        return image
    planes = (Image.fromarray(plane.astype(np.float32)) for plane in np.moveaxis(image, -1, 0))
    small = np.dstack([np.asarray(x.resize(size[::-1], Image.Resampling.BOX)) for x in planes])
    return small.round().astype(np.uint8) if image.dtype == np.uint8 else small
