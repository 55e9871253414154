"""Finding the images, their classes and any test set: in a tree of folders, or in an archive."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import reduce
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL import Image

from analysis._errors import InputError
from analysis._inputs.arguments import as_column
from analysis._inputs.categories import Categories
from analysis._inputs.files.arrays import read_arrays
from analysis._inputs.images.pixels import (
    FORMATS,
    MAX_CLASSES,
    MAX_IMAGES,
    MAX_PIXELS_IN_ONE,
    Album,
)
from analysis._inputs.labels import read_labels, stacked
from analysis._inputs.names import listing, remark
from analysis._paths import MANIFEST

MOST_VALUES = 3 * MAX_PIXELS_IN_ONE  # in a row of an array

_ENDINGS = {end for end, kind in Image.registered_extensions().items() if kind in FORMATS}
_LITTER = {"__macosx", "@eadir", "__pycache__", "thumbs.db", "desktop.ini"}
_SPLITS = {
    "train": "train(ing)?",
    "validation": "val|valid|validation|dev",  # it joins the first, since each study draws its own
    "test": "test(ing)?",
}
_LAYOUTS = """Arrange the images in one of these ways:
    cats/1.jpg, dogs/2.jpg
    train/cats/1.jpg, train/dogs/2.jpg, test/cats/3.jpg, test/dogs/4.jpg
    cats/train/1.jpg, cats/test/2.jpg, dogs/train/3.jpg, dogs/test/4.jpg"""
# Where a file has several of a kind, the first is used.
_KINDS = {
    "images": ("images", "image", "imgs", "x", "data"),
    "labels": ("labels", "label", "y", "targets", "target"),
    "nuisance": ("nuisance",),
}
_NAMINGS = """Name the arrays in one of these ways:
    images, labels, and perhaps test_images, test_labels
    train_images, train_labels, and perhaps the same with val_ and test_
    x_train, y_train, x_test, y_test"""

Parts = tuple[str, ...]
Branch = Mapping[Parts, Parts]  # some folders, each with the part of its path that is still to read


def split_named(name: str) -> str | None:
    """The split that a name such as `training_set`, `seg_test` or `TrainData` stands for."""
    words = re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()
    pattern = "(?<![a-z])({})(set|data|images)?(?![a-z])"
    found = [split for split, word in _SPLITS.items() if re.search(pattern.format(word), words)]
    return found[0] if len(found) == 1 or found == ["train", "validation"] else None


def read_folder(folder: Path) -> Album:
    """Files of other kinds, and images outside a class's folder, are left out with a note."""
    found = {_spelling(x.relative_to(folder)): x for x in islice(_files(folder), MAX_IMAGES + 1)}
    if len(found) > MAX_IMAGES:
        raise InputError(f"{folder} has over {MAX_IMAGES:,} files, the limit. Use a sample.")
    images = [parts for parts, path in found.items() if path.suffix.lower() in _ENDINGS]
    places = _layout(folder, {parts[:-1]: parts[:-1] for parts in images})
    kept = sorted((places[x[:-1]][1] == "test", x) for x in images if x[:-1] in places)
    classes = pd.Series([places[parts[:-1]][0] for _, parts in kept], name="class")
    labels = read_labels(classes, text=["class"], most=MAX_CLASSES)
    # The palette of a stored settings file follows this order, so it stays as it was released.
    names = sorted(labels.names, key=lambda name: (len(name) if name.isdecimal() else np.inf, name))

    strays = sorted(map("/".join, found.keys() - {parts for _, parts in kept}))
    remarks = [remark("stray files", names=strays)] if strays else []
    if any(split == "validation" for _, split in places.values()):
        remarks.append(remark("validation joined"))
    return Album(
        images=[found[parts] for _, parts in kept],
        origins=["/".join(parts) for _, parts in kept],
        labels=labels.in_order(names),
        nuisance=None,
        n_test=sum(is_test for is_test, _ in kept),
        remarks=remarks,
    )


def _layout(folder: Path, whole: Branch) -> dict[Parts, tuple[str, str | None]]:
    """The class and the split of each folder that has a class."""
    tops = _branches(whole)
    if not tops:
        raise InputError(
            f"{folder} does not have two subfolders of images, one for each class. The formats "
            f"are {', '.join(FORMATS)}. {_LAYOUTS}"
        )
    inner = {name: _branches(branch) for name, branch in tops.items()}
    splits = {name: split for name in tops if inner[name] and (split := split_named(name))}
    others = [name for name in tops if not split_named(name)]
    if "train" in splits.values() and (len(splits) > 1 or not others):
        return {
            each: (name, split)
            for top, split in splits.items()
            for name, branch in inner[top].items()
            for each in branch
        }
    if all(below and all(map(split_named, below)) for below in inner.values()):
        return {
            each: (name, split_named(split))
            for name, below in inner.items()
            for split, branch in below.items()
            for each in branch
        }
    if doubt := next(_doubts(tops, inner), None):
        raise InputError(
            f"It is unclear which folders of {folder} are classes: {doubt}. {_LAYOUTS}"
        )
    return {each: (name, None) for name, branch in tops.items() for each in branch}


def _doubts(tops: Mapping[str, Branch], inner: Mapping[str, Mapping[str, Branch]]) -> Iterator[str]:
    """Signs that the topmost folders are something else."""
    for names in (tops, *inner.values()):
        if len({split_named(name) for name in names} - {None}) > 1:
            splits = listing(sorted(filter(split_named, names)), 3)
            yield f"{splits} look like splits, but not of the same classes"
    shared = Counter(name for below in inner.values() for name in below)
    if len(repeated := sorted(name for name, count in shared.items() if count > 1)) > 1:
        yield f"they could be {listing(sorted(tops), 3)}, or {listing(repeated, 3)} inside those"
    flat = sorted(name for name, branch in tops.items() if () in branch.values())
    nested = sorted(name for name in tops if inner[name] and name not in flat)
    if flat and nested:
        yield f"{listing(flat[:1])} holds images, but {listing(nested[:1])} only more folders"


def _branches(branch: Branch) -> dict[str, Branch]:
    """The subfolders, past any that stand alone, as where an archive was unpacked."""
    below = defaultdict[str, dict[Parts, Parts]](dict)
    for folder, rest in branch.items():
        if rest:
            below[rest[0]][folder] = rest[1:]
    return _branches(*below.values()) if len(below) == 1 else dict(below)


def _files(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Links are followed, unless they lead back up. An earlier build's figures are no data."""
    above |= {folder.resolve()}
    for path in folder.iterdir():
        if path.name.startswith(".") or path.name.lower() in _LITTER:
            continue
        if not path.is_dir():
            yield path
        elif path.resolve() not in above and not (path / MANIFEST).exists():
            yield from _files(path, above)


def _spelling(path: Path) -> Parts:
    """The same on every system, so that the same folder has the same digest."""
    parts = (part.encode(errors="backslashreplace").decode() for part in path.parts)
    return tuple(unicodedata.normalize("NFC", part) for part in parts)


def read_archive(path: Path) -> Album:
    arrays = read_arrays(path, MOST_VALUES)
    used = {kind: _by_split(list(arrays), words) for kind, words in _KINDS.items()}
    if not used["nuisance"]:
        del used["nuisance"]
    present = {split for by_split in used.values() for split in by_split} or {None}
    splits = [split for split in (None, "train", "validation", "test") if split in present]
    faults = [
        f"no {x or 'array of'} {kind}" for x in splits for kind in used if x not in used[kind]
    ]
    if (None in splits) == ("train" in splits):
        faults.append("two training sets, or none")
    if faults:
        raise InputError(
            f"{path.name} has {faults[0]}: it holds {listing(list(arrays))}. {_NAMINGS}"
        )

    names = used.pop("images")
    parts = {names[split]: image_array(arrays, names[split]) for split in splits}
    sizes = dict(zip(splits, map(len, parts.values()), strict=True))
    columns = {kind: _column(arrays, {used[kind][x]: sizes[x] for x in splits}) for kind in used}
    unused = [x for x in arrays if not any(x in each.values() for each in (names, *used.values()))]
    remarks = [remark("unused arrays", names=unused)] if unused else []
    if "validation" in splits:
        remarks.append(remark("validation joined"))
    roles = columns["labels"], columns.get("nuisance")
    return Album(*one_by_one(parts), *roles, sizes.get("test", 0), remarks)


def one_by_one(parts: Mapping[str, NDArray[Any]]) -> tuple[list[NDArray[Any]], list[str]]:
    """The images of these arrays, and where to find each."""
    origins = [f"{name}[{row}]" for name, images in parts.items() for row in range(len(images))]
    return [image for images in parts.values() for image in images], origins


def _by_split(names: list[str], words: tuple[str, ...]) -> dict[str | None, str]:
    """The arrays whose names are one of `words`, alone or beside the name of a split."""
    found: dict[str | None, str] = {}
    for word in words:
        for name in names:
            rest = re.sub(rf"^{word}[_ -]?|[_ -]?{word}$", "", name.lower(), count=1)
            if rest != name.lower() and (not rest or (rest.isalpha() and split_named(rest))):
                found.setdefault(split_named(rest), name)
    return found


def image_array(arrays: Mapping[str, NDArray[Any]], name: str) -> NDArray[Any]:
    """As (image, row, column, channel). No side is as short as an axis of channels."""
    stored = arrays[name]
    images = stored[..., None] if stored.ndim == 3 else stored
    if images.ndim == 4 and images.shape[1] in (1, 3):
        images = np.moveaxis(images, 1, -1)
    if images.ndim == 4 and images.shape[3] == 4 and np.unique(images[..., 3]).size == 1:
        images = images[..., :3]  # all are opaque
    if images.ndim != 4 or images.shape[3] not in (1, 3) or not images.size:
        raise InputError(
            f"The array {name} has the shape {stored.shape}. Reshape it to (images, height, width) "
            "if they are grey, or to (images, height, width, 3) if they are in colour."
        )
    if images.dtype.kind not in "biuf":
        raise InputError(f"The array {name} holds {images.dtype.name} values. Pixels are numbers.")
    return images


def _column(arrays: Mapping[str, NDArray[Any]], sizes: Mapping[str, int]) -> Categories:
    columns = (as_column(arrays[name], name, size) for name, size in sizes.items())
    return read_labels(reduce(stacked, columns), most=MAX_CLASSES)
