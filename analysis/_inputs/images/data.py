"""The images or features that a table's `data` names: read, checked and split."""

import hashlib
import json
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis._arrays import Floats, Integers, Readout
from analysis._categories import number_rows, renumber
from analysis._errors import InputError
from analysis._inputs.dataset import Dataset, record
from analysis._inputs.embeddings import from_file
from analysis._inputs.files.arrays import read_arrays
from analysis._inputs.images.albums import (
    MOST_VALUES,
    image_array,
    one_by_one,
    read_archive,
    read_folder,
)
from analysis._inputs.images.pixels import MAX_CLASSES, MAX_IMAGES, WHITE, Album, Photos, thumbnails
from analysis._inputs.limits import check_limit
from analysis._inputs.names import Remark, fold, listing, quote, remark
from analysis._inputs.rows import SEED, GroupedRows, hold_out
from analysis.datasets._bundled import Collection, Images
from analysis.datasets._images import ImageSet, Nuisance, Source, image_set

BUNDLED: dict[str, Collection] = {"fashion-mnist": "fashion_mnist", "mnist": "mnist"}

MIN_TRAINING_IMAGES = 10  # of each class, not counting copies
TESTED_ONE_IN = 5  # unless the user has set test images aside
MAX_WIDTH = 4_096  # of features, whose modes are a square matrix of this side


@dataclass(frozen=True, eq=False)
class Data:
    source: Source  # features that came without images have images of no pixels
    digest: str
    test_origins: tuple[str, ...] = ()  # where each of a user's test images came from
    remarks: tuple[Remark, ...] = ()
    features: Floats | None = None  # of the training rows, and then the test's
    readout: Readout | None = None

    def record(self) -> dict[str, Any]:
        """For results.json."""
        images = image_set(self.source)
        return {
            "digest": self.digest,
            "bundled": None if isinstance(self.source, ImageSet) else self.source,
            "classes": list(images.class_names),
            "levels": images.nuisance and list(images.nuisance.names),
            "shape": list(images.shape),
            "n_train": len(images.train.labels),
            "n_test": len(images.test.labels),
            "train_counts": np.bincount(images.train.labels).tolist(),
            "test_counts": np.bincount(images.test.labels).tolist(),
        }


def read_data(name: str, folder: Path) -> Data:
    """`name` is that of a bundled set, or a path from `folder`."""
    return _read(name, folder)[0]


def read_photos(name: str, folder: Path) -> tuple[Data, Photos]:
    """The same, and beside it the images as they are stored, in the order of its rows."""
    data, photos = _read(name, folder)
    digest = hashlib.sha256(data.digest.encode())
    for each in photos.stored:
        digest.update(each.read_bytes() if isinstance(each, Path) else each.tobytes())
    remarks = tuple(each for each in data.remarks if each["kind"] != "resized")
    return replace(data, remarks=remarks), replace(photos, digest=digest.hexdigest())


def read_features(name: str, folder: Path) -> Data | None:
    """Someone's features of the rows, with any images and readout. None for other data."""
    path = _path(name, folder)
    is_arrays = path.suffix.lower() in {".npz", ".safetensors"} and path.is_file()
    if not (is_arrays and "features" in (arrays := read_arrays(path, MOST_VALUES))):
        return None
    data, subject = from_file(path, besides=["images"]), quote(name)
    width = data.train.features.shape[1]
    check_limit(subject, width, "features in a row", MAX_WIDTH, "Pool them, or keep fewer.")
    check_limit(subject, len(data.kept), "rows", MAX_IMAGES, "Use a sample of them.")
    pixels = np.empty((len(data.kept), 0, 0, 0), np.uint8)
    if names := [each for each in ("images", "test_images") if each in arrays]:
        parts = {each: image_array(arrays, each) for each in names}
        small = thumbnails(subject, *one_by_one(parts))
        if len(small.pixels) != len(pixels):
            raise InputError(f"{subject} must have an image for each row of features, or none.")
        pixels, data = small.pixels, data.noting(*small.remarks)
    features = np.empty((len(data.kept), width))
    features[np.flatnonzero(data.kept)[data.training]] = data.train.features
    features[np.flatnonzero(data.kept)[data.scored]] = data.test.features
    images, rows = _dealt(subject, data, pixels, "rows")
    remarks = (
        data.remarks if data.outside_test else (*data.remarks, remark("held out", share="third"))
    )
    digest = _digest(images, features[rows], *(data.readout or ()))
    return Data(images, digest, (), remarks, features[rows], data.readout)


def check_draft(source: Source, size: int) -> None:
    """Refuse to train on so few of the images that a class all but vanishes."""
    images = image_set(source)
    counts = np.bincount(images.train.labels[:size], minlength=len(images.class_names))
    if size < len(images.train.labels) // 2 and counts.min() < MIN_TRAINING_IMAGES:
        raise InputError(
            f"A draft trains on {size:,} images, which leaves too few of the class "
            f"{quote(images.class_names[counts.argmin()])}. Build without --quick."
        )


def _path(name: str, folder: Path) -> Path:
    return folder / os.path.expanduser(name)  # noqa: PTH111 - pathlib's raises for ~unknown


def _read(name: str, folder: Path) -> tuple[Data, Photos]:
    path = _path(name, folder)
    if collection := BUNDLED.get(fold(name).replace("_", "-")):
        remarks = (remark("bundled", name=name),) if path.exists() else ()
        data = Data(collection, _digest(collection), remarks=remarks)
        images = image_set(collection)
        parts = (part.features.reshape(-1, *images.shape) for part in (images.train, images.test))
        return data, Photos([x for part in parts for x in part], {"bytes": (0, WHITE)})
    if not path.exists():
        raise InputError(
            f"There is no file or folder at {path}. `data` takes {listing(list(BUNDLED))}, or the "
            "path of an .npz file or a folder, starting from the settings file."
        )
    return _decoded(quote(name), read_folder(path) if path.is_dir() else read_archive(path))


def _decoded(subject: str, album: Album) -> tuple[Data, Photos]:
    small, n_training = (
        thumbnails(subject, album.images, album.origins),
        len(album.images) - album.n_test,
    )
    data = record(
        album.nuisance and album.labels, [album.nuisance or album.labels], None, n_training, ()
    )
    rows = replace(data.rows, joined=number_rows(small.pixels[data.kept]))
    data = replace(data, rows=rows).holding(data.train.table, data.train.table)
    if isinstance(album.images[0], Path):  # a folder's name is no careless export of a gap
        data = replace(data, remarks=())
    data = data.noting(*album.remarks, *small.remarks)
    if album.n_test:
        data = data.divided(np.flatnonzero(data.kept) >= n_training)
        # Unlike rows of a table, two images are never equal by chance.
        data = data.tested_outside(int(np.isin(data.test.blocks, data.train.blocks).sum()))
    else:
        data = data.divided(hold_out(_strata(rows), rows.blocks, TESTED_ONE_IN))
        data = data.noting(remark("held out", share="fifth"))
    images, order = _dealt(subject, data, small.pixels, "images")
    origins = tuple(album.origins[row] for row in order[len(data.train) :])
    photos = Photos([album.images[row] for row in order], small.spans)
    return Data(images, _digest(images), origins, data.remarks), photos


def _strata(rows: GroupedRows) -> Integers:
    """The groups, but those of a class that are too small to give a fifth count as one."""
    is_small = np.bincount(rows.groups)[rows.groups] < TESTED_ONE_IN
    return np.where(is_small, len(rows) + rows.labels, rows.groups)


def _dealt(
    subject: str, data: Dataset[Any], pixels: NDArray[np.uint8], unit: str
) -> tuple[ImageSet, Integers]:
    """The record as the studies take it, and where each of its rows stood among those given.

    Any run of the training rows has each group in proportion, and copies stay together.
    """
    rows, names = data.rows, data.label.names
    check_limit(subject, len(names), "classes", MAX_CLASSES, "Merge some, or leave some out.")
    originals = np.unique(rows.blocks, return_index=True)[1][renumber(rows.blocks)]
    train, test = np.flatnonzero(data.training), np.flatnonzero(data.scored)
    rng = np.random.default_rng(SEED)
    distinct = rng.permutation(np.unique(originals[train]))
    counts = (np.bincount(rows.labels[each], minlength=len(names)) for each in (distinct, test))
    for name, n_train, n_test in zip(names, *counts, strict=True):
        if n_train < MIN_TRAINING_IMAGES or not n_test:
            raise InputError(
                f"In {subject}, the class {quote(name)} has {n_train} different {unit} for "
                f"training and {n_test} for the test. Each class needs {MIN_TRAINING_IMAGES} and "
                f"one: add {unit}, or leave the class out."
            )

    grouped, places = pd.Series(distinct).groupby(_strata(rows)[distinct]), np.zeros(len(rows))
    places[distinct] = (grouped.cumcount() + rng.random(len(distinct))) / grouped.transform("size")
    train = train[places[originals[train]].argsort(kind="stable")]
    test = test if data.outside_test else rng.permutation(test)
    given, (_, height, width, channels) = np.flatnonzero(data.kept), pixels.shape
    parts = [Images(pixels[given[x]].reshape(len(x), -1), rows.labels[x]) for x in (train, test)]
    levels = Nuisance(data.nuisance.names, rows.levels[train], rows.levels[test])
    nuisance = None if data.nuisance is data.label else levels
    images = ImageSet(parts[0], parts[1], (height, width, channels), names, nuisance)
    return images, given[np.r_[train, test]]


def _digest(source: Source, *more: Floats) -> str:
    """Of all that a study sees, and so the same for the same images in any file format."""
    images = image_set(source)
    nuisance = images.nuisance
    names = images.shape, images.class_names, nuisance and nuisance.names, len(images.test.labels)
    digest = hashlib.sha256(json.dumps(names).encode())
    for part in (images.train, images.test):
        digest.update(part.features.ravel().data)
        digest.update(part.labels.astype("<i8").data)
    for levels in (nuisance.train, nuisance.test) if nuisance else ():
        digest.update(levels.astype("<i8").data)
    for array in more:
        digest.update(array.tobytes())
    return digest.hexdigest()
