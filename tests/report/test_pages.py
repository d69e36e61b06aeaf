"""Each kind of report, made by the command and opened in a browser."""

import base64
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image

HOLDOUT = {"evaluation": {"protocol": "holdout"}}


def generated(name, **params):
    return {"generate": {"name": name, "params": params}}


def titles(page):
    return set(page.locator("h3").all_text_contents())


def plot_text(page, title):
    source = page.get_by_alt_text(title, exact=True).get_attribute("src")
    svg = ElementTree.fromstring(base64.b64decode(source.partition(",")[2]))
    return [text.text for text in svg.findall(".//{*}text")]


@pytest.fixture
def report(mlrun, open_report):
    def make(path, *options):
        result = mlrun("report", path, "--jobs", 1, *options)
        assert result.status == 0, result.err
        return open_report(result.out.strip())

    return make


def test_train_with_report_opens_with_the_verdict(mlrun, project, open_report):
    result = mlrun("train", project / "configs/svm_iris.yaml", "--report", "--json")
    page = open_report(Path(result.json["run"], "report.html"))
    assert page.locator(".headline dd:not(.detail)").all_text_contents() == [
        "0.9778",
        "0.9524",
        "0.2444",
    ]
    assert titles(page) >= {
        *("Confusion matrix", "Decision regions", "ROC curve", "Precision and recall"),
        *("Permutation importance", "Worst predictions", "Distributions", "Versions"),
    }
    assert "model.calibrate=true" in page.inner_text(".remark")
    assert page.text_content("pre") == Path(result.json["run"], "config.yaml").read_text()


KINDS = {
    "one_feature": (
        generated("regression", n_samples=60, n_features=1, noise=5),
        "gradient_descent",
        {"evaluation": {"protocol": "none"}},
        {"Fitted curve", "Predicted against actual", "Residuals", "Coefficients", "Cost per step"},
    ),
    "random_search": (
        generated("regression", n_samples=60, n_features=2),
        "decision_tree",
        {
            "tuning": {
                "method": "random",
                "trials": 6,
                "space": {"ccp_alpha": {"log": [0.01, 100]}, "max_depth": [None, *range(2, 30)]},
            }
        },
        {"Score against ccp_alpha", "Score against max_depth", "Heat map", "Tree"},
    ),
    "comparison": (
        generated("moons", noise=0.2),
        None,
        {"models": ["gaussian_nb", {"name": "knn", "space": {"n_neighbors": [1, 5]}}]},
        {"Models compared", "Leaderboard", "Score against n_neighbors", "Calibration"},
    ),
    "several_labels": (
        generated("multilabel_classification", n_features=3, n_classes=3),
        "decision_tree",
        HOLDOUT,
        {"Score by target", "Worst predictions", "Permutation importance"},
    ),
    "kmeans": (
        generated("blobs", n_features=3),
        {"name": "kmeans", "params": {"n_clusters": 3}},
        {},
        {"Clusters", "Cluster sizes", "Silhouette", "Elbow"},
    ),
    "pca": (
        generated("blobs", n_features=3),
        {"name": "pca", "params": {"n_components": 2}},
        {},
        {"First two components", "Explained variance", "Component 1"},
    ),
    "anomaly": (
        generated("blobs"),
        "local_outlier_factor",
        {},
        {"Anomaly score map", "Anomaly score by row", "Most unusual rows"},
    ),
    "density": (
        generated("blobs", n_features=1),
        "kernel_density",
        {},
        {"Log density map", "Log density by row", "Most unusual rows"},
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_run_gets_its_plots(kind, make_run, report):
    dataset, model, sections, expected = KINDS[kind]
    assert titles(report(make_run(dataset, model, **sections).path)) >= expected


def test_noise_is_drawn_apart_from_clusters(make_run, report):
    run = make_run(generated("moons", noise=0.1), {"name": "dbscan", "params": {"eps": 0.35}})
    assert "-1" in run.record["details"]["clusters"]
    assert {"noise", "centre"} <= set(plot_text(report(run.path), "Clusters"))


def test_forty_classes_of_images(make_run, report, tmp_path):
    generator = np.random.default_rng(0)
    for person in range(40):
        (folder := tmp_path / "faces" / f"s{person}").mkdir(parents=True)
        face = generator.integers(0, 200, (6, 5))
        for shot in range(4):
            pixels = (face + generator.integers(0, 50, face.shape)).astype("uint8")
            Image.fromarray(pixels).save(folder / f"{shot}.png")
    steps = [{"pca": {"n_components": 3}}]
    run = make_run({"images": str(tmp_path / "faces")}, "lda", preprocessing=steps, **HOLDOUT)
    page = report(run.path)
    assert "Components as pictures" in titles(page)
    assert plot_text(page, "Confusion matrix").count("s39") == 2
    assert sum("AUC" in text for text in plot_text(page, "ROC curve")) == 4


def test_users_text_is_shown_as_typed(make_run, report, tmp_path):
    labels = ["<script>", "$a_$", "_b & 東京", "=SUM(A1)"]
    columns = ["[bold]x", "$y^$ </td>"]
    generator = np.random.default_rng(0)
    table = pd.DataFrame(generator.normal(size=(80, 2)), columns=columns)
    table.assign(**{"{{ 7*7 }}": labels * 20}).to_csv(tmp_path / "odd.csv", index=False)
    name = "<i>" + "long" * 30
    dataset = {"path": str(tmp_path / "odd.csv"), "target": "{{ 7*7 }}"}
    page = report(make_run(dataset, "decision_tree", name=name, **HOLDOUT).path)

    assert page.inner_text("h1") == name
    assert "{{ 7*7 }}" in page.inner_text(".lead")
    assert set(labels) <= set(page.locator("td").all_text_contents())
    assert set(columns) <= set(page.locator("th").all_text_contents())
    assert page.locator("script, i").count() == 0
    assert set(labels + columns) <= set(plot_text(page, "Decision regions"))
    assert set(labels) <= set(plot_text(page, "Confusion matrix"))
    assert {text.partition(" (AUC")[0] for text in plot_text(page, "ROC curve")} >= set(labels)


def test_curves_and_plot_files(make_run, report, iris, tmp_path):
    run = make_run(iris, "knn", **HOLDOUT)
    options = ["--learning-curve", "--validation-curve", "n_neighbors=1..4", "--bias-variance"]
    page = report(run.path, *options, "--plots", "plots", "--out", "page.html")
    assert titles(page) >= {
        "Learning curve",
        "Validation curve: n_neighbors",
        "Bias and variance: n_neighbors",
    }
    assert len(list((tmp_path / "plots").iterdir())) == page.locator("img").count()
    with Image.open(tmp_path / "plots" / "validation-curve-n-neighbors.png") as picture:
        assert picture.format == "PNG"


def test_a_folder_of_runs_ranks_only_like_with_like(make_run, report, iris, tmp_path):
    for k in (1, 60):
        for weights in ("uniform", "distance"):
            make_run(iris, {"name": "knn", "params": {"n_neighbors": k, "weights": weights}})
    make_run(iris, "lda", **HOLDOUT)
    (tmp_path / "runs" / "trial" / "broken").mkdir()
    page = report("runs", "--plots", "plots", "--format", "svg")
    assert page.locator("h2").all_text_contents() == ["Group 1", "Group 2"]
    assert titles(page) >= {"Leaderboard", "Score against n_neighbors", "Heat map"}
    assert "n_neighbors=60, weights=uniform" in plot_text(page, "Leaderboard")
    assert "lda" not in page.inner_text("#section-1")
    assert "broken" in page.locator(".warning").last.inner_text()
    assert ElementTree.parse(tmp_path / "plots" / "heat-map.svg").getroot().tag.endswith("svg")


def test_changed_data_is_named_and_never_drawn(make_run, report, iris):
    run = make_run(iris, "logistic_regression", evaluation={"metrics": ["log_loss"]})
    with open(iris["path"], "a") as file:
        file.write("5.0,3.0,9.9,9.9,setosa\n")
    page = report(run.path)
    assert "iris.csv has changed since the run" in page.locator(".warning").last.inner_text()
    assert titles(page) >= {"Confusion matrix", "ROC curve", "Worst predictions"}
    assert not titles(page) & {"Decision regions", "Permutation importance", "Distributions"}
