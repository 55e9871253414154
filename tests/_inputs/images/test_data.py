import re
import struct
import zlib

import numpy as np
import pytest
from PIL import ExifTags, Image

from analysis._document.output import write_files
from analysis._errors import InputError
from analysis._inputs.images.data import read_data, read_photos
from analysis._inputs.images.pixels import check_size
from tests.words import notes


@pytest.fixture
def archive(tmp_path, pictures):
    def read(**arrays):
        clean = {"images": pictures[0], "labels": np.take(list("abc"), pictures[1])}
        np.savez(tmp_path / "own.npz", **clean | arrays)
        return read_data("own.npz", tmp_path)

    return read


def test_each_test_image_is_the_file_that_it_is_said_to_be(tmp_path, save_folder):
    folder = save_folder(tmp_path / "own")
    data = read_data("own", tmp_path)
    test = data.source.test
    assert np.bincount(test.labels).tolist() == [4, 4, 4]
    for origin, pixels, label in zip(data.test_origins, test.features, test.labels, strict=True):
        assert origin.startswith(data.source.class_names[label])
        with Image.open(folder / origin) as image:
            assert np.array_equal(pixels.reshape(6, 9), image)


@pytest.mark.parametrize("ending", ["PNG", "bmp", "Tif", "pgm"])
def test_a_folder_as_people_keep_it_is_the_clean_archive(tmp_path, save_folder, archive, ending):
    folder = save_folder(tmp_path / "own", ending=ending)
    litter = [".DS_Store", "a/._00.png", "a/Thumbs.db", "__MACOSX/a/00.png", "b/notes.txt"]
    build = ["_build/.stubborn-files", "_build/figures/groups.png"]
    write_files(folder, dict.fromkeys([*litter, *build, "cover.png"], b"x"))
    data = read_data("own", tmp_path)
    assert data.digest == archive().digest
    assert "'b/notes.txt' and 'cover.png'" in notes(data)[0].replace("', '", "' and '")


@pytest.mark.parametrize(
    ("train", "test"),
    [
        ("Train/{}", "test/{}"),
        ("training_set/{}", "test_set/{}"),
        ("training_set/training_set/{}", "test_set/test_set/{}"),
        ("archive/own/seg_train/seg_train/{}", "archive/own/seg_test/{}"),
        ("TrainData/{}/images", "TestData/{}/images"),
        ("{}/train", "{}/testing"),
    ],
)
def test_folders_for_training_and_test_are_no_classes(tmp_path, save_folder, train, test):
    names = "bus", "car", "train"
    save_folder(tmp_path, [*map(train.format, names)], [row for row in range(60) if row % 4])
    save_folder(tmp_path, [*map(test.format, names)], range(0, 60, 4))
    data = read_data(".", tmp_path)
    assert data.source.class_names == names
    assert (len(data.source.train.labels), len(data.source.test.labels)) == (45, 15)
    assert {int(origin[-6:-4]) for origin in data.test_origins} == set(range(0, 60, 4))


def test_images_with_no_class_are_left_out_and_validation_joins_training(tmp_path, save_folder):
    save_folder(tmp_path / "train", rows=range(0, 60, 2))
    save_folder(tmp_path / "valid", rows=range(1, 60, 2))
    save_folder(tmp_path, ["test/test", "train", "samples"])
    data = read_data(".", tmp_path)
    assert (data.record()["train_counts"], data.record()["test_counts"]) == ([16] * 3, [4] * 3)
    assert "and 57 more" in notes(data)[0]


@pytest.mark.parametrize(
    "names", [("bus", "car", "train"), ("a/p1", "b/p2/left", "c"), ("own/a", "own/b", "own/c")]
)
def test_a_plain_layout_gives_its_classes(tmp_path, save_folder, names):
    found = read_data(".", save_folder(tmp_path, names)).source.class_names
    assert found == tuple(name.removeprefix("own/").split("/")[0] for name in names)


@pytest.mark.parametrize(
    "folders",
    [
        "a",
        "training_set test_set",
        "entrenamiento/a entrenamiento/b prueba/a prueba/b",
        "a/images a/masks b/images b/masks",
        "train/a train/b unseen/a unseen/b",
        "val/a val/b test/a test/b",
        "bus car train/steam train/diesel",
        "images/a images/b samples",
        "a/train a/test b",
    ],
)
def test_an_unclear_layout_is_refused_with_those_that_are_expected(tmp_path, folders):
    write_files(tmp_path, {f"{folder}/1.png": b"" for folder in folders.split()})
    with pytest.raises(InputError, match=r"train/cats/1\.jpg"):
        read_data(".", tmp_path)


@pytest.mark.parametrize("name", ["{split}_{kind}", "{letter}_{split}", "{Split}{Kind}"])
def test_the_usual_names_of_arrays_are_read(tmp_path, pictures, archive, name):
    images, labels = pictures
    rows = {"train": slice(0, 60, 3), "val": slice(1, 60, 3), "test": slice(2, 60, 3)}
    arrays = {
        name.format(split=x, Split=x.title(), kind=kind, Kind=kind.title(), letter=letter): y[part]
        for x, part in rows.items()
        for kind, letter, y in (("images", "X", images), ("labels", "y", labels[:, None]))
    }
    np.savez(tmp_path / "named.npz", **arrays)
    data = read_data("named.npz", tmp_path)
    assert np.array_equal(data.source.test.features.reshape(-1, 6, 9), images[2::3])
    assert np.array_equal(data.source.test.labels, labels[2::3])
    assert data.record()["train_counts"] == [14, 13, 13]


# How a picture is stored under each of EXIF's orientations.
STORED = {
    2: np.fliplr,
    3: lambda image: np.rot90(image, 2),
    4: np.flipud,
    5: np.transpose,
    6: np.rot90,
    7: lambda image: np.rot90(image, 2).T,
    8: lambda image: np.rot90(image, -1),
}


def with_exif_last(png):
    start = png.index(b"eXIf") - 4
    end = start + 12 + int.from_bytes(png[start : start + 4])
    return png[:start] + png[end:-12] + png[start:end] + png[-12:]


@pytest.mark.parametrize("kind", ["png", "late.png", "tif", "lzw.tif", "webp"])
def test_every_orientation_is_turned_upright(tmp_path, save_folder, pictures, archive, kind):
    save_folder(tmp_path / "own", rows=[0, 1, *range(9, 60)])
    options = {"lossless": True, "compression": "tiff_lzw" if "lzw" in kind else None}
    for orientation, stored in STORED.items():
        exif, path = Image.Exif(), tmp_path / f"own/a/0{orientation}.{kind}"
        exif[ExifTags.Base.Orientation] = orientation
        Image.fromarray(stored(pictures[0][orientation])).save(path, exif=exif, **options)
        if "late" in kind:
            path.write_bytes(with_exif_last(path.read_bytes()))
    assert read_data("own", tmp_path).digest == archive().digest


def test_images_of_other_sizes_are_resized_with_a_note(tmp_path, save_folder, pictures, archive):
    large = pictures[0][7].repeat(3, axis=0).repeat(2, axis=1)
    Image.fromarray(large).save(save_folder(tmp_path / "own") / "a/07.png")
    data = read_data("own", tmp_path)
    assert data.digest == archive().digest
    assert "'a/07.png' do, so all were resized to 9 × 6" in notes(data)[0]


def test_photos_keep_their_size_and_the_order_of_the_rows(tmp_path, save_folder):
    folder = save_folder(tmp_path / "own")
    Image.new("RGB", (1200, 900), "red").save(folder / "b/large.jpg")
    data, photos = read_photos("own", tmp_path)
    rows = np.concatenate([data.source.train.features, data.source.test.features])
    (large,) = (row for row in range(len(photos)) if photos[row].size == (1200, 900))
    for row in set(range(61)) - {large}:
        assert np.array_equal(np.ravel(photos[row]), rows[row])

    Image.new("RGB", (1200, 600), "red").save(folder / "b/large.jpg")
    again, changed = read_photos("own", tmp_path)
    assert (again.digest == data.digest, changed.digest == photos.digest) == (True, False)


@pytest.mark.parametrize(("white", "rows"), [(65535, [3]), (4095, range(60)), (255, range(60))])
def test_grey_files_of_16_bits_give_the_picture(tmp_path, save_folder, pictures, white, rows):
    folder = save_folder(tmp_path / "own")
    clean = read_data("own", tmp_path).source.train.features
    for row in rows:
        deep = (pictures[0][row] * (white / 255)).round().astype(np.uint16)
        Image.fromarray(deep).save(folder / f"{'abc'[row // 20]}/{row:02}.png")
    assert np.abs(read_data("own", tmp_path).source.train.features - clean.astype(int)).max() <= 1


def test_12_bit_colour_in_48_bit_files_is_refused_with_the_cause(tmp_path, pictures):
    def chunk(body):
        return (len(body) - 4).to_bytes(4) + body + zlib.crc32(body).to_bytes(4)

    header = b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + struct.pack(">IIBBBBB", 9, 6, 16, 2, 0, 0, 0))
    for row, (image, label) in enumerate(zip(*pictures, strict=True)):
        lines = (b"\0" + (line.repeat(3) * np.uint16(16)).astype(">u2").tobytes() for line in image)
        png = header + chunk(b"IDAT" + zlib.compress(b"".join(lines))) + chunk(b"IEND")
        write_files(tmp_path, {f"{label}/{row}.png": png})
    with pytest.raises(InputError, match=r"nearly black.*16 bits a channel"):
        read_data(".", tmp_path)


@pytest.mark.parametrize("marked", [(7, 0, 0), (slice(7, None), slice(3))])
@pytest.mark.parametrize(("scale", "mark"), [(1, -9999), (1 / 255, -9999), (1 / 255, 1e20)])
def test_a_mark_for_missing_data_is_named(archive, pictures, marked, scale, mark):
    images = pictures[0] * float(scale)
    images[marked] = mark
    with pytest.raises(InputError, match=re.escape(f"'images[7]' has the value {mark:g}")):
        archive(images=images)


@pytest.mark.parametrize(("scale", "shift"), [(1e-4, 0), (0.01, -1), (12, -1000), (0.3, 0)])
def test_an_unusual_range_is_stretched(archive, pictures, scale, shift):
    data = archive(images=pictures[0] * float(scale) + shift)
    assert np.abs(data.source.test.features - archive().source.test.features.astype(int)).max() <= 1
    assert "rescaled" in notes(data)[0]


def test_each_group_gives_a_fifth_and_so_do_a_class_s_small_groups(archive):
    rare = archive(nuisance=np.arange(60) % 4 == 0).source
    assert np.bincount(rare.test.labels[rare.nuisance.test == 1]).tolist() == [1, 1, 1]
    assert archive(nuisance=np.arange(60) % 20).record()["test_counts"] == [4, 4, 4]


@pytest.mark.parametrize(
    "saved",
    [
        lambda images: images / 255,
        lambda images: images.astype(">i4"),
        lambda images: images[:, None].astype(np.float32),
        lambda images: np.stack([images] * 3, axis=-1),
        np.asfortranarray,
    ],
)
def test_any_usual_layout_gives_the_same_images(archive, pictures, saved):
    assert archive(images=saved(pictures[0])).digest == archive().digest


def test_one_pixel_changes_the_digest(archive, pictures):
    images = pictures[0].copy()
    images[0, 0, 0] += 1
    assert archive(images=images).digest != archive().digest


def test_large_images_are_averaged_down(archive):
    small = np.random.default_rng(0).integers(256, size=(60, 32, 128, 3), dtype=np.uint8)
    large = archive(images=small.repeat(2, axis=1).repeat(2, axis=2))
    assert large.digest == archive(images=small).digest
    assert "scaled down to 128 × 32" in notes(large)[0]


def test_copies_stay_on_one_side_of_the_split(archive, pictures):
    images = archive(images=np.tile(pictures[0], (2, 1, 1)), labels=np.tile(pictures[1], 2)).source
    train, test = (set(map(bytes, part.features)) for part in (images.train, images.test))
    assert (len(train), len(test), len(train & test)) == (48, 12, 0)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"labels": np.full(60, None)}, "unpickling"),
        ({"labels": np.arange(59) % 2}, "59"),
        ({"labels": np.zeros(60)}, "one value only"),
        ({"labels": np.arange(60) // 55}, "class '1' has 4 different images"),
        ({"images": np.ones((60, 54))}, "Reshape it"),
        ({"images": np.full((60, 6, 9), np.nan)}, "NaN"),
        ({"images": np.arange(60 * 27).reshape(60, 3, 9)}, "too small or too thin"),
        ({"test_images": np.ones((3, 6, 9), np.uint8)}, "(?s)no test labels.*x_train"),
        ({"x_train": np.ones((3, 6, 9)), "y_train": np.ones(3)}, "two training sets"),
    ],
)
def test_a_fault_in_an_archive_is_named(archive, arrays, cause):
    with pytest.raises(InputError, match=cause):
        archive(**arrays)


def test_a_fault_in_a_file_is_named(tmp_path, save_folder):
    odd, page = save_folder(tmp_path) / "b/odd.tif", Image.new("L", (9, 6))
    page.save(odd, save_all=True, append_images=[page, page])
    with pytest.raises(InputError, match=r"odd\.tif has several pages"):
        read_data(".", tmp_path)
    odd.write_bytes(b"")
    with pytest.raises(InputError, match=r"odd\.tif cannot be read"):
        read_data(".", tmp_path)


@pytest.mark.parametrize(("count", "side"), [(100_001, 8), (30, 6_000), (30_000, 64), (300, 4_000)])
def test_sizes_past_a_limit_are_refused_unread(count, side):
    with pytest.raises(InputError, match="the limit is"):
        check_size("own", [side**2] * count)


def test_an_image_with_no_label_is_dropped_and_the_rest_keep_theirs(archive, pictures):
    data = archive(labels=np.where(np.arange(60) == 3, np.nan, pictures[1]))
    assert notes(data)[0] == "1 row was dropped for having no value in 'labels'."
    rows = [int(origin[7:-1]) for origin in data.test_origins]
    np.testing.assert_array_equal(data.source.test.features, pictures[0][rows].reshape(-1, 54))
    np.testing.assert_array_equal(data.source.test.labels, pictures[1][rows])
    assert len(data.source.train.labels) + len(rows) == 59
