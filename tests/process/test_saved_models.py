import os
import pickle
import shutil

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from mlrun_cli.data.schema import Column, Schema
from mlrun_cli.errors import InputError
from mlrun_cli.store.models import ATTRIBUTE, load_model, write_model

X, Y = load_iris(return_X_y=True)
SCHEMA = Schema(
    "classification",
    [Column(name, "number") for name in "abcd"],
    [Column("kind", "category", levels=[0, 1, 2])],
)


class MakesFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


@pytest.fixture
def forest():
    return RandomForestClassifier(3, random_state=0).fit(X, Y)


@pytest.fixture
def saved(tmp_path, forest):
    write_model(tmp_path / "m.joblib", forest, SCHEMA)
    return tmp_path / "m.joblib"


def refusal(path):
    with pytest.raises(InputError) as caught:
        load_model(path)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def test_a_copied_model_loads_here_and_in_joblib(saved, forest, tmp_path):
    copy = shutil.move(saved, tmp_path / "elsewhere.bin")
    estimator, schema = load_model(copy)
    assert schema == SCHEMA
    assert (estimator.predict_proba(X) == forest.predict_proba(X)).all()
    assert (joblib.load(copy).predict(X) == forest.predict(X)).all()


@pytest.mark.parametrize("share", [0, 0.001, 0.3, 0.999])
def test_a_truncated_file_is_named(saved, share):
    data = saved.read_bytes()
    saved.write_bytes(data[: int(len(data) * share)])
    assert "cut short" in refusal(saved)


def test_what_is_no_model_is_named(tmp_path):
    (tmp_path / "table.csv").write_text("a,b\n1,2\n")
    joblib.dump({"a": 1}, tmp_path / "dict")
    joblib.dump(Ridge(), tmp_path / "unfitted")
    assert "not a saved model" in refusal(tmp_path / "table.csv")
    assert "holds a dict" in refusal(tmp_path / "dict")
    assert "never fitted" in refusal(tmp_path / "unfitted")
    assert "No such file" in refusal(tmp_path / "absent")
    assert "holds no model.joblib" in refusal(tmp_path)


@pytest.mark.parametrize("renamed", [b"sklearn.tree._classes", b"sklearn.tree._vanished"[:21]])
def test_another_scikit_learn_is_named_even_if_its_classes_are_gone(
    tmp_path, forest, monkeypatch, renamed
):
    with monkeypatch.context() as patch:
        patch.setattr(sklearn.base, "__version__", "1.4.2")
        data = pickle.dumps(forest).replace(b"sklearn.tree._classes", renamed)
    (tmp_path / "old").write_bytes(data)
    assert 'pip install "scikit-learn==1.4.2"' in refusal(tmp_path / "old")


def test_another_patch_release_loads(tmp_path, forest, monkeypatch):
    minor = ".".join(sklearn.__version__.split(".")[:2])
    with monkeypatch.context() as patch:
        patch.setattr(sklearn.base, "__version__", f"{minor}.99")
        write_model(tmp_path / "m", forest, SCHEMA)
    assert load_model(tmp_path / "m")[1] == SCHEMA


def test_a_newer_format_is_named(tmp_path, forest):
    setattr(forest, ATTRIBUTE, {"format": 99})
    joblib.dump(forest, tmp_path / "m")
    assert "newer mlrun" in refusal(tmp_path / "m")


@pytest.mark.parametrize("in_array", [False, True])
@pytest.mark.parametrize("compress", [0, 3])
def test_other_code_runs_only_when_trusted(tmp_path, forest, in_array, compress):
    extra = MakesFolder(tmp_path / "made")
    forest.extra_ = np.array([extra]) if in_array else extra  # joblib nests a pickle for arrays.
    joblib.dump(forest, tmp_path / "m", compress=compress)
    assert 'mkdir"' in refusal(tmp_path / "m")
    assert not (tmp_path / "made").exists()
    load_model(tmp_path / "m", trust=True)
    assert (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("module", "name"),
    [
        ("builtins", "getattr"),
        ("numpy", "load"),
        ("sklearn.datasets", "load_iris"),
        ("sklearn.base", "defaultdict"),
        ("sklearn.linear_model", "Ridge.fit"),
        ("pandas", "read_pickle"),
    ],
)
def test_a_known_package_does_not_vouch_for_all_its_names(tmp_path, module, name):
    (tmp_path / "m").write_bytes(b"\x80\x04" + f"c{module}\n{name}\n.".encode())
    assert f'names "{module}.{name}"' in refusal(tmp_path / "m")


def test_the_guard_ends_with_the_load(saved):
    load_model(saved)
    assert pickle.loads(pickle.dumps(os.getcwd)) is os.getcwd


def test_a_foreign_search_gets_a_bare_schema(tmp_path):
    joblib.dump(GridSearchCV(Ridge(), {"alpha": [1, 2]}, cv=2).fit(X, Y), tmp_path / "m")
    schema = load_model(tmp_path / "m")[1]
    assert (schema.task, schema.feature_names) == ("regression", ["x0", "x1", "x2", "x3"])


def test_a_foreign_pipeline_says_which_columns_are_not_numbers(tmp_path):
    table = pd.DataFrame({"age": [1, 2], "town": ["a", "b"], "note": ["red car", "blue van"]})
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder()), ["town"]),
        (TfidfVectorizer(), "note"),
        remainder="passthrough",
    )
    model = make_pipeline(columns, LogisticRegression()).fit(table, ["no", "yes"])
    joblib.dump(model, tmp_path / "m")
    schema = load_model(tmp_path / "m")[1]
    assert [column.type for column in schema.features] == ["number", "category", "text"]
    assert schema.classes == ["no", "yes"]


def test_a_foreign_text_pipeline_reads_cells_and_not_the_header(tmp_path):
    texts = ["red car", "blue van"]
    model = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(texts, ["a", "b"])
    joblib.dump(model, tmp_path / "m")
    estimator, schema = load_model(tmp_path / "m")
    assert list(estimator.predict(pd.DataFrame(texts, columns=schema.feature_names))) == ["a", "b"]
