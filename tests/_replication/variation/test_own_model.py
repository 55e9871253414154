"""[network] on someone else's model: a file of features, or an encoder that the tests make."""

import hashlib
import json
import shutil
import sys

import numpy as np
import pytest
import safetensors.numpy
import torch
import transformers
from packaging.version import Version
from PIL import Image

from analysis._document.style import house_style
from analysis._errors import InputError
from analysis._inputs.images.data import read_features, read_photos
from analysis._replication.variation.network.encoder import encode, find_encoder
from analysis._replication.variation.settings_file import read_settings
from analysis._steps.running import Steps
from analysis._store import Store

LABELS = np.arange(540) // 180  # sorted, as files often are
MEANS = 5 * np.eye(3, 20)
NOISE = np.random.default_rng(0).normal(size=(540, 20))
FEATURES = MEANS[LABELS] + NOISE
SIZES = {"hidden_size": 16, "intermediate_size": 8, "num_hidden_layers": 1}
VISION = SIZES | {"num_attention_heads": 2, "image_size": 12, "patch_size": 4}


def plan(folder, keys, quick=True):
    (folder / "study.toml").write_text(f"[network]\n{keys}", "utf-8")
    return read_settings(folder / "study.toml", quick).chapters["network"]


def plan_file(folder, keys="", **arrays):
    np.savez(folder / "own.npz", **{"features": FEATURES, "labels": LABELS} | arrays)
    return plan(folder, f"data = 'own.npz'\n{keys}")


def tell(chapter, steps=None):
    """The results, and each passage of the chapter on one line."""
    results = chapter.study.carry_out(steps or Steps()).results
    told, figures = chapter.tell("network", results)
    told["captions"] = " ".join(figure.caption for figure, _ in figures)
    return results, {name: " ".join(text.split()) for name, text in told.items()}


def save(model, folder):
    model.save_pretrained(folder)
    processor = {"image_processor_type": "ViTImageProcessor", "size": {"height": 12, "width": 12}}
    (folder / "preprocessor_config.json").write_text(json.dumps(processor))
    return model.eval()


needs_the_extra = pytest.mark.skipif(
    Version(transformers.__version__) < Version("5.27"),
    reason="the extra `encoders` cannot be installed beside the oldest libraries",
)


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    """Red, green and blue photographs of many sizes, and an encoder with random weights."""
    folder, rng = tmp_path_factory.mktemp("studio"), np.random.default_rng(0)
    for number in range(60):
        shape = *rng.integers(10, 90, 2), 3
        pixels = rng.integers(0, 100, shape) + 150 * np.eye(3)[number % 3]
        path = folder / "photos" / "rgb"[number % 3] / f"{number}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels.astype(np.uint8)).save(path)
    torch.manual_seed(0)
    config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[12], depths=[1])
    save(transformers.ResNetModel(config), folder / "tiny")
    return folder


def test_a_files_own_readout_is_the_one_that_is_cut(tmp_path):
    weight, bias = MEANS + 0.8 * NOISE[:3], np.array([0, 3.0, -3])
    test = MEANS[LABELS] + NOISE[::-1] * 2
    given = {"weight": weight, "bias": bias, "test_features": test, "test_labels": LABELS}
    results, told = tell(plan_file(tmp_path, **given))
    right = (test @ weight.T + bias).argmax(axis=1) == LABELS
    assert results.runs[0].accuracy == pytest.approx(100 * right.mean())
    assert "It is the file's own" in told["chapter"]
    assert "flatter" not in told["cautions"]


def test_features_alone_are_told_without_images_prototypes_or_training(tmp_path):
    chapter = plan_file(tmp_path)
    results, told = tell(chapter)
    words = " ".join([told["finding"], told["chapter"], told["captions"]])
    for untrue in (" image", "prototype", "was trained", "Brightness", "epoch"):
        assert untrue not in words
    assert results.runs[0].accuracy > 98
    assert "Chance is 33.3%" in told["finding"].replace("\\", "")
    assert "simplest baseline" in told["finding"]
    with house_style():
        drawn = {
            each.id: each.draw(results).data
            for each in chapter.study.figures
            if each.id == "trade-off"
        }
    assert set(drawn["trade-off"].measure) == {"Proven limit", "Best probe", "Variance kept"}


def test_a_leak_is_claimed_only_where_there_is_one(tmp_path):
    """LEACE removes a difference of means, and leaves one of spread."""
    for spread, claim in [(1, "may or may not hide"), (4, "does not hide")]:
        features = 3 * MEANS[LABELS] + NOISE * np.where(LABELS == 1, spread, 1)[:, None]
        _, told = tell(plan_file(tmp_path, features=features[:, :5]))
        assert f"LEACE {claim}" in told["finding"]


@pytest.mark.parametrize(
    ("means", "reason"), [(0 * MEANS, "above chance"), (MEANS[[0, 0, 2]], "above guessing")]
)
def test_nothing_is_concluded_from_a_model_or_a_pair_near_chance(tmp_path, means, reason):
    _, told = tell(plan_file(tmp_path, features=(means[LABELS] + NOISE)[:, :5]))
    assert f"{reason}, so **nothing is concluded**" in told["finding"]
    assert "LEACE" not in told["finding"]


def test_a_class_that_the_model_never_gets_is_named(tmp_path):
    labels = np.array(["cat", "dog", "eel"])[LABELS]
    readout = {"weight": MEANS[:, :5], "bias": np.array([0, 0, -99.0])}
    _, told = tell(plan_file(tmp_path, features=FEATURES[:, :5], labels=labels, **readout))
    assert "On “eel”, the readout is not clearly better" in told["cautions"]
    assert "If the model was trained on them" in told["cautions"]


def test_a_probe_has_no_blind_spot_at_one_row_for_each_feature(tmp_path):
    features = np.random.default_rng(0).normal(size=(180, 40)) + np.arange(180)[:, None] % 2
    results, _ = tell(plan_file(tmp_path, features=features, labels=np.arange(180) % 2))
    assert results.read("unedited", probe="linear") > 95  # it learns from 40 rows


@pytest.mark.parametrize("ending", ["npz", "safetensors"])
def test_each_image_stays_with_its_row(tmp_path, ending):
    features, labels = FEATURES[::3].copy(), LABELS[::3].copy()
    features[:, 0] = np.arange(180)
    features[7] = features[6]  # a copy, which is dropped
    images = np.broadcast_to(np.arange(180, dtype=np.uint8)[:, None, None], (180, 5, 4)).copy()
    arrays = {"features": features, "labels": labels, "images": images}
    np.savez(tmp_path / "own.npz", **arrays)
    safetensors.numpy.save_file(arrays, tmp_path / "own.safetensors")
    file = read_features(f"own.{ending}", tmp_path)
    parts = file.source.train, file.source.test
    assert len(file.features) == 179
    assert np.hstack([part.features[:, 0] for part in parts]).tolist() == list(file.features[:, 0])
    assert np.hstack([part.labels for part in parts]).tolist() == list(file.features[:, 0] // 60)


@pytest.mark.parametrize(
    ("keys", "arrays", "message"),
    [
        ("epochs = 3", {}, "`epochs` .* has no use"),
        ("encoder = 'a/b'", {}, "`encoder` .* has no use"),
        ("", {"weight": MEANS[[1, 2, 0]]}, "does not fit the labels"),
        ("", {"bias": np.zeros(3)}, "weight"),
        ("", {"labels": np.where(np.arange(540) < 5, 3, LABELS)}, "the class '3' has"),
        ("", {"images": np.arange(80).reshape(5, 4, 4)}, "an image for each row"),
        ("", {"features": FEATURES.reshape(540, 4, 5)}, "Pool or flatten"),
    ],
)
def test_a_file_that_does_not_suit_is_refused_before_any_work(tmp_path, keys, arrays, message):
    with pytest.raises(InputError, match=message):
        plan_file(tmp_path, keys, **arrays)


@needs_the_extra
def test_an_encoder_is_named_with_its_digest_and_a_new_pair_encodes_nothing(studio, tmp_path):
    keys, cache = "data = 'photos'\nencoder = 'tiny'\n", Store(tmp_path)
    chapter = plan(studio, keys)
    results, told = tell(chapter, Steps(cache))
    digest = hashlib.sha256((studio / "tiny/model.safetensors").read_bytes()).hexdigest()
    assert chapter.data["encoder"] == {"name": "tiny", "digest": digest}
    assert digest in told["chapter"]
    assert "prototype" not in told["chapter"]
    assert results.runs[0].accuracy == 100

    tell(plan(studio, f"{keys}pair = ['r', 'g']"), steps := Steps(cache))
    assert [each.cached for each in steps.timings if "Encode" in each.step] == [True, True]
    assert not all(each.cached for each in steps.timings)


@needs_the_extra
@pytest.mark.parametrize("kind", ["pooled", "classifier", "with text"])
def test_features_come_from_trained_weights_after_the_models_own_preprocessing(
    studio, tmp_path, kind
):
    _, photos = read_photos("photos", studio)
    resized = [
        np.array(photos[row].resize((12, 12), Image.Resampling.BILINEAR)) for row in range(20)
    ]
    pixels = torch.tensor(np.stack(resized) / 127.5 - 1).float().permute(0, 3, 1, 2)
    if kind == "pooled":
        model = save(transformers.ViTModel(transformers.ViTConfig(**VISION)), tmp_path)
        expected = model(pixels).pooler_output
    elif kind == "classifier":  # it has no pooler, so loading one would give it random weights
        config = transformers.ViTConfig(**VISION)
        model = save(transformers.ViTForImageClassification(config), tmp_path)
        expected = model.vit(pixels).last_hidden_state.mean(1)
    else:
        text = SIZES | {"num_attention_heads": 2}
        config = transformers.CLIPConfig(text_config=text, vision_config=VISION)
        expected = save(transformers.CLIPModel(config), tmp_path).vision_model(pixels).pooler_output
    found = encode(find_encoder(str(tmp_path), studio), photos, range(20))
    assert found == pytest.approx(expected.detach().numpy(), abs=1e-4)


def test_a_models_own_code_is_never_run(studio, tmp_path):
    folder = shutil.copytree(studio / "tiny", tmp_path / "own")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    (folder / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    with pytest.raises(InputError, match="without running the model's own code"):
        encode(find_encoder("own", tmp_path), read_photos("photos", studio)[1], range(1))
    assert not (tmp_path / "ran").exists()


@needs_the_extra
def test_weights_that_are_pickled_or_missing_are_refused(studio, tmp_path):
    folder = shutil.copytree(studio / "tiny", tmp_path / "own")
    weights = safetensors.numpy.load_file(folder / "model.safetensors")
    safetensors.numpy.save_file(dict(list(weights.items())[3:]), folder / "model.safetensors")
    with pytest.raises(InputError, match="has no weights for"):
        encode(find_encoder("own", tmp_path), read_photos("photos", studio)[1], range(1))
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(InputError, match="other formats can run code"):
        find_encoder("own", tmp_path)


def test_without_transformers_one_line_says_so_before_the_data_are_read(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(InputError, match=r"^[^\n]*stubborn-features\[encoders\][^\n]*$"):
        plan(tmp_path, "data = 'absent'\nencoder = 'a/b'")
