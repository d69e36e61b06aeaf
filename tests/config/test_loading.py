import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlrun_cli.config.loading import dump_config, load_config, located, to_plain
from mlrun_cli.errors import InputError, SettingError

DATA = "dataset: {builtin: iris}\n"


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(text, *overrides):
        (tmp_path / "c.yaml").write_bytes(text.encode() if isinstance(text, str) else text)
        return load_config("c.yaml", overrides)

    return call


@pytest.fixture
def refusal(load):
    def call(text, *overrides):
        with pytest.raises(InputError) as caught:
            load(text, *overrides)
        return str(caught.value)

    return call


def test_a_word_is_read_as_its_setting_wants(load):
    config = load(
        "name: 695e0514\n"
        "dataset: {path: a.csv, positive_class: yes, drop: [no, 007], missing: [null, -999]}\n"
        "model: {name: svm, params: {C: 1e-3, shrinking: no, kernel: '1e-3'}}\n"
        "tuning: {space: {max_depth: [None, 3]}}\n"
    )
    assert config.name == "695e0514"
    assert config.dataset.positive_class == "yes"
    assert (config.dataset.drop, config.dataset.missing) == (["no", "007"], ["null", "-999"])
    assert config.model.params == {"C": 0.001, "shrinking": False, "kernel": "1e-3"}
    assert config.tuning.space == {"max_depth": [None, 3]}
    assert load(dump_config(config)) == config


@pytest.mark.parametrize("text", ["1", "1.0"])
def test_one_and_one_point_zero_differ(load, text):
    written = load(DATA + f"model: {{name: random_forest, params: {{max_features: {text}}}}}")
    overridden = load(DATA + "model: random_forest", f"model.params.max_features={text}")
    for config in (written, overridden, load(dump_config(written))):
        assert repr(config.model.params["max_features"]) == text


@pytest.mark.parametrize(
    ("text", "start", "hint"),
    [
        ("model: svm\nmodel: knn", "c.yaml:3: model:", "first on line 2"),
        ("model: svm\nevaluaton: {folds: 3}", "c.yaml:3: evaluaton:", '"evaluation"'),
        ("model: rbfsvm", "c.yaml:2: model", '"svm"'),
        ("model:\n  name: svm\n  C: 1", "c.yaml:4: model.C:", "under params"),
        ("models:\n- svm\n- name: knnn", "c.yaml:4: models.1.name:", '"knn"'),
        ("preprocessing:\n- pca\n- standard_scalar", "c.yaml:4:", '"standard_scaler"'),
        ("preprocessing:\n- pca:\n  n_components: 2", "c.yaml:3:", "indent"),
        ("evaluation:\n  protocol: hold_out", "c.yaml:3: evaluation.protocol:", '"holdout"'),
        ("evaluation:\n  metrics: [accurcy]", "c.yaml:3: evaluation.metrics:", '"accuracy"'),
        ("evaluation:\n  folds: 1", "c.yaml:3: evaluation.folds:", "2"),
        ("evaluation:\n  folds: yes", "c.yaml:3: evaluation.folds:", "whole number"),
        ("evaluation:\n  test_size: 1.5", "c.yaml:3: evaluation.test_size:", "between 0 and 1"),
        ("tuning:\n  space:\n    pca.k: {log: [0, 1]}", "c.yaml:4: tuning.space.pca.k:", "above 0"),
        ("model: [svm, knn]", "c.yaml:2: model:", "under models"),
        ("model:\n  svm: {C: 1}", "c.yaml:2: model:", "{name: svm, params:"),
        ("model:\n  name: bagging\n  params: {estimator: knnn}", "c.yaml:4:", '"knn"'),
        ("evaluation: {metrics: auc}", "c.yaml:2:", '"roc_auc"'),
        ("name: ../elsewhere", "c.yaml:2: name:", "no slashes"),
        ("model: svm\nmodels: [knn]", "c.yaml:3: models:", "not both"),
        ("name:\xa0a\nmodel: svm", "c.yaml:3:", "no-break spaces"),
        ("model:\n\tname: svm", "c.yaml:3:", "not tabs"),
        ("model: !!python/object/apply:os.getcwd []", "c.yaml:2:", "not supported"),
    ],
)
def test_an_error_names_the_line_and_the_fix(refusal, text, start, hint):
    message = refusal(DATA + text)
    assert message.startswith(start)
    assert hint in message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not a config"),
        ("a,b\n1,2\n", "not a config"),
        ("model: svm", "dataset: is required"),
        ("dataset: {path: a.csv, builtin: iris}", "not path and builtin"),
        ("name: café".encode("cp1252"), "UTF-8"),
        ("a: " + "[" * 5000, "nested"),
        ("a: &a [*a]", "nested"),
        ("#" * 1_000_001, "too large"),
        (
            "a0: &a0 [x]\n"
            + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12)),
            "aliases",
        ),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_what_is_no_config_is_refused(refusal, text, cause):
    assert cause in refusal(text)


@pytest.mark.parametrize("name", ["subprocess.Popen", "this.s", "pandas.DataFrame", "a.__main__.b"])
def test_only_estimator_classes_are_models(refusal, name):
    assert "not a scikit-learn estimator" in refusal(DATA + f"model: {name}")
    assert "this" not in sys.modules


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_saved_on_windows_is_the_same(load, encoding):
    text = DATA + "name: café\nmodel: svm\n"
    assert load(text.replace("\n", "\r\n").encode(encoding)) == load(text)


def test_quotes_around_a_number_or_a_switch_are_harmless(load):
    text = DATA + "evaluation: {folds: '3', test_size: '0.3', shuffle: 'false'}"
    assert load(text) == load(text.replace("'", ""))


def test_anchors_merge_and_stay_independent(load):
    text = DATA + "models:\n- &a {name: svm, params: {C: 1}}\n- {<<: *a, calibrate: true}"
    first, second = load(text, "models.0.params.C=2").models
    assert (first.params, second.params, second.calibrate) == ({"C": 2}, {"C": 1}, True)


def test_paths_follow_the_file_or_the_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "configs").mkdir()
    (tmp_path / "configs/trial.yaml").write_text("dataset: {path: a.csv, test_path: ../b.csv}")
    config = load_config("configs/trial.yaml")
    assert config.name == "trial"
    assert config.dataset.path == str(tmp_path / "configs/a.csv")
    assert config.dataset.test_path == str(tmp_path / "b.csv")
    overridden = load_config("configs/trial.yaml", ["dataset.path=c.csv"])
    assert overridden.dataset.path == str(tmp_path / "c.csv")


@pytest.mark.parametrize(
    ("override", "section", "expected"),
    [
        ("model.params.C=10", "model", {"name": "svm", "params": {"C": 10}, "calibrate": False}),
        ("model=knn", "model", {"name": "knn", "calibrate": False}),
        ("preprocessing=[]", "preprocessing", []),
        ("preprocessing.pca.n_components=2", "preprocessing", [{"pca": {"n_components": 2}}]),
        ("preprocessing.0.columns=[no]", "preprocessing", [{"pca": {"columns": ["no"]}}]),
        ("dataset.builtin=wine", "dataset", {"builtin": "wine"}),
        ("dataset.generate=moons", "dataset", {"generate": {"name": "moons"}}),
        ("dataset.types.a.b=text", "dataset", {"builtin": "iris", "types": {"a.b": "text"}}),
        ("dataset.separator=#", "dataset", {"builtin": "iris", "separator": "#"}),
        ("tuning=null", "tuning", None),
    ],
)
def test_overrides(load, override, section, expected):
    config = load(DATA + "model: svm\npreprocessing: [pca]\ntuning: auto", override)
    assert to_plain(config).get(section) == expected


@pytest.mark.parametrize("override", ["seed", "seed=x", "sede=1", "preprocessing.pca.k=1", "a=[1"])
def test_a_bad_override_is_named(refusal, override):
    assert override in refusal(DATA, override)


@pytest.mark.parametrize(
    "key", ["preprocessing.0.k", "preprocessing.rfe.k", "preprocessing.0.params.k"]
)
def test_a_later_error_gets_its_line(load, key):
    load(DATA + "preprocessing:\n- rfe:\n    step: 1\n    k: 2")
    with pytest.raises(InputError, match=r"^c\.yaml:5: "), located("c.yaml"):
        raise SettingError(key, "wrong")


def test_a_mapping_is_left_as_it_was_and_holds_plain_data(tmp_path):
    mapping = {"dataset": {"path": tmp_path / "a.csv"}, "model": {"name": "svm"}}
    assert load_config(mapping, ["model.params.C=2"]).dataset.path == str(tmp_path / "a.csv")
    assert mapping["model"] == {"name": "svm"}
    with pytest.raises(InputError, match=r"model\.params\.kernel: must be plain data"):
        load_config({**mapping, "model": {"name": "svm", "params": {"kernel": len}}})


def test_a_loaded_config_loads_again_with_the_same_keys_given(load):
    config = load(DATA + "preprocessing: [pca: {columns: a}]\ntuning: auto\nevaluation: {folds: 3}")
    again = load_config(config)
    assert again == config
    assert (again.tuning.model_fields_set, again.evaluation.model_fields_set) == (set(), {"folds"})


TRICKY = ["no", "None", "null", "~", "", "1e3", "007", "1_000", "inf", "<<", "=", "a: b", " a"]
texts = st.sampled_from(TRICKY) | st.text(max_size=8)
values = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=5,
)
params = st.dictionaries(texts, values, max_size=3)


@given(params, params, st.lists(texts, max_size=3), texts)
def test_a_saved_config_reads_back_the_same(tmp_path_factory, model, step, names, label):
    config = load_config(
        {
            "dataset": {"builtin": "iris", "drop": names, "positive_class": label},
            "preprocessing": [{"name": "pca", "params": step, "columns": names}],
            "model": {"name": "svm", "params": model},
        }
    )
    path = tmp_path_factory.getbasetemp() / "round_trip.yaml"
    path.write_text(dump_config(config), encoding="utf-8")
    assert repr(load_config(path)) == repr(config)  # repr tells 1 from 1.0, and equates NaNs.
