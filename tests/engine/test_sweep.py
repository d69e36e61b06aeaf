import mlrun_cli


def test_a_sweep_outlives_bad_members_and_then_does_only_what_is_missing(project, tmp_path):
    configs = [project / "configs/svm_iris.yaml"]
    first = mlrun_cli.sweep(configs, ["model.params.C=1,-1,10,-2"], runs_dir=tmp_path)
    assert [result.error is None for result in first] == [True, False, True, False]
    again = mlrun_cli.sweep(configs, ["model.params.C=1,10,100"], runs_dir=tmp_path)
    assert [result.skipped for result in again] == [True, True, False]
    assert len(list(tmp_path.glob("*/*/run.json"))) == 3
    alone = mlrun_cli.train(configs[0], ["model.params.C=100"], runs_dir=tmp_path / "alone")
    assert again[2].run.metrics == alone.metrics


def test_changed_data_is_run_again(table, tmp_path):
    config = tmp_path / "ridge.yaml"
    config.write_text("dataset: {path: t.csv, target: amount, features: [a]}\nmodel: ridge\n")
    for rows in (80, 90):
        table[:rows].to_csv(tmp_path / "t.csv", index=False)
        (result,) = mlrun_cli.sweep([config], runs_dir=tmp_path / "runs")
        assert (result.skipped, result.run.record["rows"]) == (False, rows)
