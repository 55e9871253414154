"""The images or features that a table's `data` names: read, checked and split."""

import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis._arrays import Floats, Integers, Readout
from analysis._categories import number_rows
from analysis._errors import InputError
from analysis._inputs.categories import Categories
from analysis._inputs.embeddings import from_file
from analysis._inputs.files.arrays import read_arrays
from analysis._inputs.images.albums import read_archive, read_folder
from analysis._inputs.images.pixels import MAX_IMAGES, WHITE, Album, Photos, thumbnails
from analysis._inputs.limits import MAX_LABEL_LENGTH, check_limit
from analysis._inputs.names import Remark, fold, listing, quote, remark
from analysis._inputs.rows import SEED, hold_out, number_pairs
from analysis.datasets._bundled import Collection, Images
from analysis.datasets._images import ImageSet, Nuisance, Source, image_set

BUNDLED: dict[str, Collection] = {"fashion-mnist": "fashion_mnist", "mnist": "mnist"}

MAX_CLASSES = 50  # and as many levels of a nuisance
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
    if not (is_arrays and "features" in (arrays := read_arrays(path))):
        return None
    data, subject = from_file(path, besides=["images"]), quote(name)
    width, remarks = data.train.features.shape[1], list(data.remarks)
    check_limit(subject, width, "features in a row", MAX_WIDTH, "Pool them, or keep fewer.")
    check_limit(subject, len(data.kept), "rows", MAX_IMAGES, "Use a sample of them.")
    _check_names(subject, data.label, "classes")
    _check_classes(subject, data.label.names, data.train.labels, data.test.labels, "rows")
    pixels = np.empty((len(data.kept), 0, 0, 0), np.uint8)
    if "images" in arrays or "test_images" in arrays:
        small = thumbnails(subject, read_archive(path))
        if len(small.pixels) != len(pixels):
            raise InputError(f"{subject} must have an image for each row of features, or none.")
        pixels, remarks = small.pixels, [*remarks, *small.remarks]
    if not data.outside_test:
        remarks.append(remark("held out", share="third"))

    # The study takes runs of rows as fair samples, and a file is often sorted by class.
    generator, parts, features = np.random.default_rng(SEED), [], []
    for sample, chosen in (data.train, data.training), (data.test, data.scored):
        order = generator.permutation(len(sample))
        own = pixels[np.flatnonzero(data.kept)[chosen][order]]
        parts.append(Images(own.reshape(len(own), -1), sample.labels[order]))
        features.append(sample.features[order])
    _, height, width, channels = pixels.shape
    images = ImageSet(parts[0], parts[1], (height, width, channels), data.label.names)
    digest = _digest(images, *features, *(data.readout or ()))
    return Data(images, digest, (), tuple(remarks), np.vstack(features), data.readout)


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
    labels, nuisance = album.labels, album.nuisance
    _check_names(subject, labels, "classes")
    if nuisance:
        _check_names(subject, nuisance, "levels of the nuisance")
    small = thumbnails(subject, album)
    n_images, height, width, channels = small.pixels.shape
    features = small.pixels.reshape(n_images, -1)
    copies = number_rows(features)
    originals = np.unique(copies, return_index=True)[1][copies]  # the first with the same pixels
    train, test = _train_and_test(album, originals)
    distinct = labels.codes[np.unique(originals[train])]
    _check_classes(subject, labels.names, distinct, labels.codes[test], "images")

    remarks = [*album.remarks, *small.remarks]
    if not album.n_test:
        remarks.append(remark("held out", share="fifth"))
    if seen := int(np.isin(originals[test], originals[train]).sum()):
        remarks.append(remark("seen rows", count=seen, of=len(test)))
    images = ImageSet(
        train=Images(features[train], labels.codes[train]),
        test=Images(features[test], labels.codes[test]),
        shape=(height, width, channels),
        class_names=labels.names,
    )
    if nuisance:
        levels = Nuisance(nuisance.names, nuisance.codes[train], nuisance.codes[test])
        images = replace(images, nuisance=levels)
    data = Data(images, _digest(images), tuple(album.origins[row] for row in test), tuple(remarks))
    stored = [album.images[row] for row in (*train, *test)]
    return data, Photos(stored, small.spans)


def _train_and_test(album: Album, originals: Integers) -> tuple[Integers, Integers]:
    """Any run of the training rows has each group in proportion. Copies stay together."""
    labels, rows = album.labels.codes, np.arange(len(originals))
    pairs = number_pairs(labels, album.nuisance.codes) if album.nuisance else labels
    # A class's groups that are too small to give a fifth are drawn from as one.
    groups = np.where(np.bincount(pairs)[pairs] < TESTED_ONE_IN, len(rows) + labels, pairs)
    if album.n_test:
        is_test = rows >= len(rows) - album.n_test
    else:
        is_test = hold_out(groups, originals, TESTED_ONE_IN)

    rng, train = np.random.default_rng(SEED), rows[~is_test]
    distinct = rng.permutation(np.unique(originals[train]))
    grouped = pd.Series(distinct).groupby(groups[distinct])
    places = np.zeros(len(rows))
    places[distinct] = (grouped.cumcount() + rng.random(len(distinct))) / grouped.transform("size")
    test = rows[is_test] if album.n_test else rng.permutation(rows[is_test])
    return train[places[originals[train]].argsort(kind="stable")], test


def _check_names(subject: str, column: Categories, kind: str) -> None:
    if len(column.names) < 2:
        raise InputError(
            f"{subject} needs two {kind} or more, but has only {listing(column.names)}."
        )
    check_limit(subject, len(column.names), kind, MAX_CLASSES, "Merge some, or leave some out.")
    longest = max(map(len, column.names))
    check_limit(subject, longest, "characters in a name", MAX_LABEL_LENGTH, "Shorten it.")


def _check_classes(
    subject: str, names: Sequence[str], train: Integers, test: Integers, unit: str
) -> None:
    counts = (np.bincount(labels, minlength=len(names)) for labels in (train, test))
    for name, n_train, n_test in zip(names, *counts, strict=True):
        if n_train < MIN_TRAINING_IMAGES or not n_test:
            raise InputError(
                f"In {subject}, the class {quote(name)} has {n_train} different {unit} for "
                f"training and {n_test} for the test. Each class needs {MIN_TRAINING_IMAGES} and "
                f"one: add {unit}, or leave the class out."
            )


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
