import io

import joblib
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.decomposition import PCA
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from mlrun_cli.config.dataset import DatasetConfig
from mlrun_cli.data.images import load_images
from mlrun_cli.data.pictures import open_picture


@pytest.fixture
def folder(tmp_path):
    """Six dark and seven light pictures of 8 x 6, and a config."""
    random = np.random.default_rng(0)
    for name, low, count in (("dark", 0, 6), ("light", 150, 7)):
        (tmp_path / "pictures" / name).mkdir(parents=True)
        for index in range(count):
            pixels = random.integers(low, low + 100, (6, 8), np.uint8)
            Image.fromarray(pixels).save(tmp_path / "pictures" / name / f"{index}.png")
    (tmp_path / "c.yaml").write_text("dataset: {images: pictures}\nmodel: logistic_regression\n")
    return tmp_path / "pictures"


def test_eigenfaces_score_as_plain_scikit_learn(mlrun, project, shared_data):
    faces = shared_data / "orl_faces"
    config = project / "configs/images/eigenfaces.yaml"
    run = mlrun(
        "train", config, f"dataset.images={faces}", "-o", "m.joblib", "--json", "-j", 1
    ).json

    paths = sorted(faces.glob("*/*.pgm"))
    X = np.stack([np.asarray(Image.open(path)).ravel() / 255 for path in paths])
    plain = make_pipeline(PCA(50, whiten=True, random_state=0), SVC(C=1000, gamma=0.001))
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    expected = cross_val_score(plain, X, [path.parent.name for path in paths], cv=folds).mean()
    assert run["rows"] == 400
    assert run["metrics"]["accuracy"]["test"] == pytest.approx(expected)
    assert expected == pytest.approx(0.97, abs=0.011)
    assert mlrun("predict", "m.joblib", faces / "s7/3.pgm", faces / "s31/1.pgm").out == "s7\ns31\n"


def test_a_model_predicts_and_scores_a_folder(mlrun, folder):
    assert mlrun("train", "c.yaml", "-o", "m.joblib").status == 0
    table = pd.read_csv(io.StringIO(mlrun("predict", "m.joblib", "--input", "pictures").out))
    assert table["image"][0] == "pictures/dark/0.png"
    assert table["prediction"].tolist() == ["dark"] * 6 + ["light"] * 7
    scored = mlrun("evaluate", "m.joblib", "pictures", "--json").json
    assert scored["metrics"]["accuracy"]["test"] == 1
    assert joblib.load("m.joblib").predict([[0.9] * 48]).tolist() == ["light"]


@pytest.mark.parametrize("keep", [0, 10, 60])
def test_an_unreadable_image_is_named(mlrun, folder, keep):
    mlrun("train", "c.yaml", "-o", "m.joblib")
    broken = folder / "light/3.png"
    broken.write_bytes(broken.read_bytes()[:keep])
    for result in (mlrun("train", "c.yaml"), mlrun("predict", "m.joblib", broken)):
        assert (result.status, result.out) == (2, "")
        assert str(broken) in result.err
    assert "gone.png" in mlrun("predict", "m.joblib", "gone.png").err


def test_other_sizes_are_refused_until_a_size_is_set(mlrun, folder):
    Image.new("RGB", (40, 50), "white").save(folder / "light/big.jpg")
    refused = mlrun("train", "c.yaml")
    assert refused.status == 2
    assert "big.jpg is 40 x 50" in refused.err
    assert "dataset.image_size" in refused.err
    run = mlrun("train", "c.yaml", "dataset.image_size=[4,3]", "-o", "m.joblib", "--json").json
    assert len(run["features"]) == 4 * 3 * 3
    assert mlrun("predict", "m.joblib", folder / "light/big.jpg").out == "light\n"


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("dataset.image_size=[5000,5000]", "limits are 200,000"),
        ("dataset.images=nowhere", "is not a folder"),
        ("dataset.images=pictures/dark", "has no class"),
        ("dataset.drop=[a]", "dataset.drop"),
        ("dataset.positive_class=lihgt", '"light"'),
        ("model=ridge task=regression", "has classes"),
    ],
)
def test_bad_settings_are_named(mlrun, folder, override, message):
    result = mlrun("train", "c.yaml", *override.split())
    assert result.status == 2
    assert message in result.err


def test_what_is_left_out_is_said(folder):
    (folder / "README").write_text("credit")
    (folder / "dark/._0.png").write_text("a resource fork")
    (folder / "dark/photo.heic").write_text("another format")
    (folder / "none").mkdir()
    dataset = load_images(DatasetConfig(images=str(folder)), None)
    assert dataset.X.shape == (13, 48)
    assert dataset.schema.positive_class == "dark"
    assert [notice.name for notice in dataset.notices] == ["not_images", "empty_class"]
    assert "photo.heic" in dataset.notices[0].message


def test_a_flat_folder_clusters_and_a_test_folder_scores(mlrun, folder):
    flat = ["dataset.images=pictures/dark", "model={name: kmeans, params: {n_clusters: 2}}"]
    assert mlrun("train", "c.yaml", *flat, "--json").json["rows"] == 6
    dataset = load_images(DatasetConfig(images=str(folder), test_path=str(folder)), None)
    assert (len(dataset.X), dataset.test_rows) == (26, 13)


def test_pictures_are_read_as_a_viewer_shows_them(tmp_path):
    grey = np.arange(0, 240, 10, dtype=np.uint8).reshape(4, 6)
    for name in ("deep.png", "deep.pgm", "deep.tiff"):
        Image.fromarray(grey.astype(np.uint16) * 257).save(tmp_path / name)
    exif = Image.Exif()
    exif[0x0112] = 6  # Turn a quarter clockwise to show.
    Image.fromarray(np.rot90(grey)).save(tmp_path / "turned.png", exif=exif)
    Image.fromarray(np.dstack([0 * grey, 255 - grey])).save(tmp_path / "ink.png")
    Image.fromarray(grey).convert("P").save(tmp_path / "palette.gif")
    for path in tmp_path.iterdir():
        assert np.array_equal(open_picture(path).convert("L"), grey), path
