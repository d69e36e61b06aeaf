import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.utils import Bunch

from mlrun_cli.config.dataset import DatasetConfig
from mlrun_cli.data.parsing import read_rows
from mlrun_cli.data.reading import read_table
from mlrun_cli.data.sources import load_dataset
from mlrun_cli.data.table import Request
from mlrun_cli.errors import InputError

SHAPES = {
    "abalone.data": (4177, 9),
    "pima-indians-diabetes.csv": (768, 9),
    "boston_house_prices.csv": (506, 14),
    "housing.data": (506, 14),
    "ex1data1.txt": (97, 2),
    "Iris.csv": (150, 6),
    "melb_data.csv": (13580, 21),
    "titanic/train.csv": (891, 12),
    "titanic/test.csv": (418, 11),
    "sms/SMSSpamCollection": (5574, 2),
    "winequality-red.csv": (1599, 12),
    "winequality-white.csv": (4898, 12),
    "adult.data": (32561, 15),
    "bike/day.csv": (731, 16),
    "bike/hour.csv": (17379, 17),
    "movielens/movies.csv": (9742, 3),
    "emotions.arff": (593, 78),
    "california/housing.csv": (20640, 10),
    "weather.numeric.arff": (14, 5),
    "vote.arff": (435, 17),
    "heart_scale": (270, 14),
}


def stock(task=None, seed=0, **settings):
    return load_dataset(DatasetConfig(**settings), task, seed)


@pytest.mark.parametrize("name", SHAPES)
def test_public_tables_read_to_their_published_shape(shared_data, name):
    table = read_table(shared_data / name, Request(), name)
    assert (len(table), len(table.columns)) == SHAPES[name]
    dataset = stock("clustering", path=str(shared_data / name))
    width = dataset.X.shape[1] + len(dataset.left_out) + len(dataset.schema.targets)
    assert (len(dataset.X), width) == SHAPES[name]


def test_public_values_equal_what_pandas_reads_when_told_how(shared_data, load):
    melbourne = load(shared_data / "melb_data.csv", target="Price").X
    expected = pd.read_csv(shared_data / "melb_data.csv", parse_dates=["Date"], dayfirst=True)
    columns = ["Date", "Suburb", "CouncilArea", "BuildingArea", "Lattitude"]
    pd.testing.assert_frame_equal(melbourne[columns], expected[columns])
    boston = load(shared_data / "boston_house_prices.csv", target="MEDV").X
    assert np.array_equal(boston, np.loadtxt(shared_data / "housing.data")[:, :13])
    assert load(shared_data / "vote.arff", target="Class").X.isna().sum().sum() == 392


def test_titanic_test_rows_all_come_through(shared_data, load):
    schema = load(shared_data / "titanic/train.csv", target="Survived").schema
    [batch] = read_rows(schema, shared_data / "titanic/test.csv")
    assert (len(batch.X), batch.X.Fare.isna().sum()) == (418, 1)


def test_a_multi_valued_target_becomes_indicators(shared_data, load):
    path = shared_data / "movielens/movies.csv"
    expected = MultiLabelBinarizer().fit_transform(pd.read_csv(path).genres.str.split("|"))
    dataset = load(path, target="genres")
    assert np.array_equal(dataset.y, expected)
    assert np.array_equal(next(read_rows(dataset.schema, path, labelled=True)).y, expected)


def test_builtin_sets_equal_scikit_learns():
    iris, dataset = datasets.load_iris(), stock(builtin="iris")
    assert np.array_equal(dataset.X, iris.data)
    assert list(dataset.y) == list(iris.target_names[iris.target])
    assert stock(builtin="digits").schema.task == "classification"
    assert np.array_equal(
        stock(builtin="diabetes", rows=150).y, datasets.load_diabetes().target[:150]
    )


def test_generated_sets_follow_the_seed():
    X, y = datasets.make_blobs(50, centers=3, random_state=4)
    dataset = stock(seed=4, generate={"name": "blobs", "params": {"n_samples": 50, "centers": 3}})
    assert np.array_equal(dataset.X, X)
    assert np.array_equal(dataset.y, y)
    assert dataset.digest != stock(generate="blobs").digest
    xor = stock(generate="xor")
    assert np.array_equal(xor.y, xor.X.x0 * xor.X.x1 < 0)
    assert stock("decomposition", generate="signals").X.shape == (2000, 2)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"builtin": "irs"}, 'Did you mean "iris"'),
        ({"generate": "blob"}, 'Did you mean "blobs"'),
        ({"generate": {"name": "moons", "params": {"nois": 1}}}, 'Did you mean "noise"'),
        ({"generate": {"name": "moons", "params": {"n_samples": 10**10}}}, "too large"),
        ({"generate": {"name": "moons", "params": {"noise": -1}}}, "noise"),
        ({"path": "/no/such.csv"}, "no such file"),
    ],
)
def test_bad_sources(settings, message):
    with pytest.raises(InputError, match=message):
        stock(**settings)


def test_openml_knows_its_target_and_task(monkeypatch):
    asked = {}

    def fetch(**arguments):
        asked.update(arguments)
        frame = pd.DataFrame({"a": [1.0, 2.0, 3.0], "class": pd.Categorical(["1", "2", "3"])})
        return Bunch(frame=frame, target_names=["class"])

    monkeypatch.setattr(datasets, "fetch_openml", fetch)
    schema = stock(openml="61").schema
    assert (asked["data_id"], schema.task, schema.classes) == (61, "classification", [1, 2, 3])


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("MLRUN_CLI_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{http.server_port}"
        http.shutdown()


def test_a_url_is_downloaded_once_and_checked(server, write):
    path = write("a,y\n1,p\n2,q\n")
    url, digest = f"{server}/data.csv", hashlib.sha256(path.read_bytes()).hexdigest()
    for source in (url, str(path)):
        with pytest.raises(InputError, match=r"dataset.sha256"):
            stock(path=source, target="y", sha256="0" * 64)
    assert stock(path=url, target="y", sha256=digest).digest == digest
    path.unlink()
    assert stock(path=url, target="y", sha256=digest).X.a.tolist() == [1, 2]
    with pytest.raises(InputError, match="answered 404"):
        stock(path=f"{server}/other.csv", target="y")
