from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer
from sklearn.preprocessing import MultiLabelBinarizer


def test_cluster_counts_and_sizes(train):
    assert len(train("clustering/blobs_affinity_propagation")["details"]["clusters"]) == 3
    sizes = train("clustering/breast_cancer_kmeans")["details"]["clusters"]
    assert sorted(sizes.values()) == [131, 438]


def test_tuning_finds_the_number_of_blobs(train):
    run = train("clustering/blobs_kmeans", "tuning.space.n_clusters=2..8")
    assert run["tuning"]["best_params"] == {"n_clusters": 3}


def test_noise_has_no_main_direction(train, table):
    run = train("decomposition/noise_pca")
    shares = [component["explained_variance"] for component in run["details"]["components"]]
    assert [round(share, 2) for share in shares] == [0.1] * 5
    rows = np.random.RandomState(1).standard_normal((100_000, 10))
    pd.DataFrame(rows, columns=run["features"]).to_parquet("rows.parquet")
    assert table("transform", run["model"], "--input", "rows.parquet").shape == (100_000, 5)


def test_topics_separate(train, table, project):
    run, titles = train("text/titles_lsa"), project / "datasets/titles.csv"
    strongest = table("transform", run["model"], "--input", titles).abs().idxmax(axis=1)
    assert sorted(pd.crosstab(strongest, pd.read_csv(titles).topic).values.flat) == [0, 0, 6, 6]
    tops = [" ".join(list(each["top"])[:4]) for each in run["details"]["components"]]
    assert sorted(("bread" in top, "telescope" in top) for top in tops) == [(0, 1), (1, 0)]


def test_mixed_signals_come_back(train, table):
    time = np.linspace(0, 8, 2000)
    waves = np.column_stack([np.sin(2 * time), np.sign(np.sin(3 * time))])
    mixed = pd.DataFrame(waves @ [[1, 0.5], [1, 2]], columns=["x0", "x1"]).to_csv(index=False)
    model = train("decomposition/signals_ica")["model"]
    found = table("transform", model, "--input", "-", stdin=mixed)
    likeness = abs(np.corrcoef(waves.T, found.T)[:2, 2:])
    assert likeness.max(axis=1).min() > 0.99


@pytest.mark.parametrize("model", ["isolation_forest", "local_outlier_factor"])
def test_planted_points_rank_first(train, model):
    run = train("anomaly/planted_outliers", f"model={model}")
    scores = pd.read_csv(Path(run["run"]) / "predictions.csv").score
    assert run["features"] == ["x", "y"]
    assert sorted(scores.nlargest(5).index) == [200, 201, 202, 203, 204]


def test_sampled_flowers_resemble_real_ones(train, table, project):
    real = pd.read_csv(project / "datasets/iris.csv").drop(columns="species")
    drawn = table("sample", train("density/iris_mixture")["model"], "--rows", 20_000)
    # About four standard errors of the widest column.
    pd.testing.assert_series_equal(drawn.mean(), real.mean(), atol=0.05, rtol=0)
    pd.testing.assert_frame_equal(drawn.cov(), real.cov(ddof=0), atol=0.08, rtol=0)


@pytest.mark.parametrize(
    ("step", "plain"),
    [("knn_imputer", KNNImputer()), ("iterative_imputer", IterativeImputer(random_state=0))],
)
def test_holes_are_filled(train, table, project, step, plain):
    path = project / "datasets/iris_with_holes.csv"
    model = train("features/fill_holes", f"preprocessing=[{step}]")["model"]
    holes = pd.read_csv(path)
    # Row 4 has tied neighbours, which rounding orders by the array's layout. mlrun's is by rows.
    expected = pd.DataFrame(plain.fit_transform(np.ascontiguousarray(holes)), columns=list(holes))
    pd.testing.assert_frame_equal(table("transform", model, "--input", path), expected)


def test_genres_become_indicators(train, table, shared_data):
    path, plain = shared_data / "movielens/movies.csv", MultiLabelBinarizer()
    expected = plain.fit_transform(pd.read_csv(path).genres.str.split("|"))
    found = table("transform", train("features/movie_genres")["model"], "--input", path)
    found = found.drop(columns="movieId")
    assert all(map(str.endswith, found.columns, plain.classes_))
    np.testing.assert_array_equal(found, expected)
