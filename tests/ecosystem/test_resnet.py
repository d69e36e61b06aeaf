"""These run the real microsoft/resnet-50, which is downloaded once (100 MB)."""

import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import sklearn.datasets
from PIL import Image

from mlrun_cli.config.dataset import DatasetConfig
from mlrun_cli.data.images import load_images
from mlrun_cli.data.resnet import ResNet

NAME = "microsoft/resnet-50"
PHOTOS = sorted((Path(sklearn.datasets.__file__).parent / "images").glob("*.jpg"))
needs_vision = pytest.mark.skipif(
    not (find_spec("torch") and find_spec("transformers")), reason='pip install ".[vision]"'
)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MLRUN_CLI_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="module")
def library():
    """The model, used as its own page shows."""
    import torch
    from transformers import AutoImageProcessor, ResNetForImageClassification

    processor = AutoImageProcessor.from_pretrained(NAME, backend="pil")
    model = ResNetForImageClassification.from_pretrained(NAME)
    with torch.no_grad():
        inputs = processor([Image.open(path) for path in PHOTOS], return_tensors="pt")
        pooled = model.resnet(**inputs).pooler_output.flatten(1)
        return processor, model, model(**inputs).logits.softmax(1), pooled.numpy()


@pytest.fixture
def photos(tmp_path):
    """Three crops of each of two photographs."""
    for photo in PHOTOS:
        (tmp_path / "photos" / photo.stem).mkdir(parents=True)
        for edge in (0, 40, 80):
            crop = Image.open(photo).crop((edge, edge, 600, 420))
            crop.save(tmp_path / "photos" / photo.stem / f"{edge}.jpg")
    return tmp_path / "photos"


@needs_vision
def test_labels_equal_the_librarys(mlrun, library):
    _, model, proba, _ = library
    guesses = mlrun("label", *PHOTOS, "--top", 3, "--json").json
    best = proba.topk(3)
    names = [model.config.id2label[index] for index in best.indices.ravel().tolist()]
    assert [guess["label"] for guess in guesses] == names
    assert [guess["probability"] for guess in guesses] == pytest.approx(
        best.values.ravel().tolist(), abs=1e-5
    )
    assert "daisy" in mlrun("label", PHOTOS[1]).out


@needs_vision
def test_embeddings_equal_the_librarys_and_are_computed_once(library, cache, monkeypatch):
    first = ResNet(NAME).embeddings(PHOTOS)
    np.testing.assert_allclose(first, library[3], atol=1e-4)
    next(cache.rglob("*.npy")).write_bytes(b"damaged")
    np.testing.assert_allclose(ResNet(NAME).embeddings(PHOTOS), first, atol=1e-4)
    monkeypatch.setitem(sys.modules, "torch", None)
    np.testing.assert_allclose(ResNet(NAME).embeddings(PHOTOS[::-1]), first[::-1], atol=1e-4)


@needs_vision
def test_a_model_trains_on_embeddings(mlrun, project, photos):
    config = project / "configs/images/resnet_embeddings.yaml"
    settings = [f"dataset.images={photos}", "evaluation.folds=3"]
    run = mlrun("train", config, *settings, "-o", "m.joblib", "--json", "-j", 1).json
    assert (len(run["features"]), run["metrics"]["accuracy"]["test"]) == (2048, 1)
    assert mlrun("predict", "m.joblib", *PHOTOS).out == "china\nflower\n"

    # The cache goes by content, not by name.
    shutil.copy(photos / "flower/0.jpg", photos / "china/0.jpg")
    X = load_images(DatasetConfig(images=str(photos), embedding=NAME), None).X
    assert X.iloc[0].equals(X.iloc[3])


@needs_vision
def test_a_local_folder_serves_and_must_not_change(mlrun, library, photos, tmp_path):
    for part in library[:2]:
        part.save_pretrained(tmp_path / "network")
    assert "daisy" in mlrun("label", PHOTOS[1], "--model", "network").out
    Path("c.yaml").write_text(
        "dataset: {images: photos, embedding: network}\nmodel: ridge\nevaluation: {folds: 3}"
    )
    assert mlrun("train", "c.yaml", "-o", "m.joblib", "-j", 1).status == 0

    Path("network/model.safetensors").write_bytes(b"damaged")
    assert "has changed" in mlrun("predict", "m.joblib", PHOTOS[0]).err
    assert "Cannot load the model network" in mlrun("label", PHOTOS[0], "--model", "network").err
    assert "has no config.json" in mlrun("label", PHOTOS[0], "--model", "photos").err
    assert "c.yaml is not a readable image" in mlrun("label", "c.yaml").err


def test_without_the_extra_the_install_command_is_given(mlrun, monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    result = mlrun("label", PHOTOS[0])
    assert result.status == 2
    assert 'pip install ".[vision]"' in result.err
