import runpy

import pytest


@pytest.mark.parametrize("command", ["check", "train"])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "model:\n  name: svm\n  params: {gama: 1}",
            'c.yaml:4: model.params.gama: svm has no parameter "gama". Did you mean "gamma"?',
        ),
        ("model:\n  name: svm\n  params:\n    C: -1", "c.yaml:5: model.params.C:"),
        ("model: svm\npreprocessing:\n- pca:\n    whitn: true", "c.yaml:5: preprocessing."),
        ("model: svm\ntuning:\n  space:\n    gama: [1, 2]", "c.yaml:5: tuning.space.gama:"),
        ("model: subprocess.Popen", "c.yaml:2: model"),
    ],
)
def test_a_bad_config_exits_2_and_leaves_no_run(mlrun, tmp_path, command, text, message):
    (tmp_path / "c.yaml").write_text("dataset: {builtin: iris}\n" + text)
    result = mlrun(command, "c.yaml")
    assert (result.status, result.out) == (2, "")
    assert message in result.err
    assert not list(tmp_path.glob("runs/*"))


def test_the_schema_allows_shorthands_and_no_unknown_keys(mlrun):
    schema = mlrun("schema").json
    full, short = schema["$defs"]["ModelConfig"]["anyOf"]
    assert schema["required"] == ["dataset"]
    assert full["additionalProperties"] is False
    assert "svm" in short["examples"]
    assert "string" in schema["$defs"]["DatasetConfig"]["properties"]["target"]["type"]
    assert schema["properties"]["seed"]["minimum"] == 0


def test_the_reference_is_current(project):
    page = runpy.run_path(str(project / "docs/generate_config.py"))["page"]()
    current = (project / "docs/config.md").read_text(encoding="utf-8")
    assert current == page, "run: python docs/generate_config.py"
