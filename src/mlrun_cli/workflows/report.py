"""Gather all that a report draws. What the run's folder cannot supply is left out, and said so."""

import warnings
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from mlrun_cli.config.loading import load_config, to_plain
from mlrun_cli.data.dataset import Dataset
from mlrun_cli.data.profile import profile
from mlrun_cli.engine.candidates import Candidate
from mlrun_cli.engine.compute import Compute
from mlrun_cli.engine.executors.base import open_executor
from mlrun_cli.engine.experiment import Experiment, prepare
from mlrun_cli.engine.folds import Fold
from mlrun_cli.engine.trials import Engine
from mlrun_cli.errors import InputError, MlrunError, Notice
from mlrun_cli.registry.tasks import SUPERVISED
from mlrun_cli.store.models import load_model
from mlrun_cli.store.runs import Run
from mlrun_cli.workflows import explain, geometry, held_out
from mlrun_cli.workflows.curves import Curves, Request, trace

MOST_CORRELATED = 20
# Columns past this many are not described, nor searched for correlations.
MOST_PROFILED = 2_000
CORRELATION_ROWS = 5_000


@dataclass
class Findings:
    run: Run
    config_text: str = ""
    notices: list[Notice] = field(default_factory=list)
    predictions: pd.DataFrame | None = None
    worst: pd.DataFrame | None = None
    class_scores: explain.ClassScores | None = None
    # From the model.
    tree: explain.Tree | None = None
    pictures: np.ndarray | None = None
    # From the data, or from both.
    profile: dict[str, Any] | None = None
    correlations: pd.DataFrame | None = None
    importance: explain.Importance | None = None
    regions: explain.Regions | None = None
    fitted_curve: explain.FittedCurve | None = None
    layout: geometry.Geometry = field(default_factory=geometry.Geometry)
    curves: Curves = field(default_factory=Curves)

    def lacks(self, name: str, message: str) -> None:
        self.notices.append(Notice(name, message))


def gather(
    run: Run, request: Request | None = None, compute: Compute | None = None, *, trust: bool = False
) -> Findings:
    findings, compute = Findings(run), compute or Compute()
    try:
        findings.config_text = run.config_path.read_text(encoding="utf-8", errors="replace")
    except OSError as error:
        findings.lacks("no_config", f"Cannot read {run.config_path}: {error.strerror}.")
    experiment = None
    try:
        experiment = _reopen(run)
    except InputError as error:
        if request:
            raise InputError(f"Curves need the run's data. {error}") from error
        findings.lacks("no_data", f"{error} Only what the run itself holds is drawn.")
    try:
        findings.predictions = held_out.read(run)
    except InputError as error:
        findings.lacks("no_predictions", f"{error} Plots of them are left out.")
    model = None
    try:
        model, schema = load_model(run.model_path, trust=trust)
    except InputError as error:
        findings.lacks("no_model", f"{error} Plots of the saved model are left out.")

    with warnings.catch_warnings():
        # The run has already said, in our words, what the libraries warn of in this model.
        warnings.simplefilter("ignore", UserWarning)
        warnings.simplefilter("ignore", RuntimeWarning)
        if isinstance(model, Pipeline):
            findings.tree = explain.first_tree(model, schema)
            findings.pictures = geometry.component_pictures(model, schema)
        if findings.predictions is not None:
            findings.class_scores = held_out.class_scores(findings.predictions, run.record)
        saved_scores = findings.class_scores
        if experiment:
            with open_executor(compute.jobs, compute.scheduler) as executor:
                _study(findings, Engine(experiment, executor, compute), model, request)
    if findings.predictions is not None:
        scores = findings.class_scores if _refits_agree(run.record) else saved_scores
        findings.worst = held_out.worst(findings.predictions, run.record["task"], scores)
    if experiment and findings.worst is not None and not experiment.dataset.schema.image:
        findings.worst = _with_features(findings.worst, experiment.dataset, findings.importance)
    return findings


def _refits_agree(record: dict[str, Any]) -> bool:
    """Whether refitting the saved model's settings gives the models that made the predictions."""
    evaluation = record["config"]["evaluation"]
    if record["evaluation"]["folds"] == 1:
        return bool(evaluation["protocol"] == "holdout")
    nested = record["tuning"] or record["comparison"]
    return not nested and evaluation["protocol"] == "cv" and evaluation["repeats"] == 1


def _reopen(run: Run) -> Experiment:
    record, source = run.record, run.record["data"]["source"]
    if record["config"].get("stream"):
        raise InputError(f"{source} was streamed, so it is not read again.")
    try:
        experiment = prepare(load_config(run.config_path))
    except InputError as error:
        raise InputError(f"The data cannot be read as it was in the run: {error}") from error
    dataset = experiment.dataset
    if dataset.digest != record["data"]["digest"]:
        raise InputError(f"{source} has changed since the run.")
    # Only the place of the data may be edited: anything else would describe another run.
    if _placeless(to_plain(experiment.config)) != _placeless(record["config"]):
        raise InputError(f"{run.config_path} has been edited since the run.")
    return experiment


def _placeless(config: dict[str, Any]) -> dict[str, Any]:
    places = dict.fromkeys(("path", "test_path", "images"))
    return config | {"dataset": config["dataset"] | places}


def _study(findings: Findings, engine: Engine, model: Any, request: Request | None) -> None:
    experiment, dataset = engine.experiment, engine.experiment.dataset
    candidate = _saved_candidate(experiment, findings.run.record)
    if request:
        findings.curves = trace(engine, candidate, request)
        findings.notices += findings.curves.notices
    if dataset.schema.task in SUPERVISED:
        _explain(findings, engine, candidate, model)
    elif model is not None:
        located = None
        if (predictions := findings.predictions) is not None:
            located = predictions.set_axis(_places(predictions, dataset))
        findings.layout = geometry.locate(model, dataset, located)
    columns = [] if dataset.schema.image else dataset.schema.features[:MOST_PROFILED]
    described = replace(dataset, schema=replace(dataset.schema, features=columns))
    findings.profile = profile(described)
    findings.correlations = _correlations(described)


def _saved_candidate(experiment: Experiment, record: dict[str, Any]) -> Candidate:
    candidates = experiment.candidates
    if record["comparison"]:
        candidates = [each for each in candidates if each.label == record["comparison"]["winner"]]
    return candidates[0].with_params(record["tuning"]["best_params"] if record["tuning"] else {})


def _explain(findings: Findings, engine: Engine, candidate: Candidate, model: Any) -> None:
    experiment, dataset = engine.experiment, engine.experiment.dataset
    schema, evaluation = dataset.schema, experiment.config.evaluation
    fits = []
    one_holdout = evaluation.protocol == "holdout" and len(experiment.folds) == 1
    if model is not None and one_holdout and not evaluation.refit:
        fits = [explain.Fitted(model, experiment.folds[0])]
    else:
        try:
            fits = explain.refit(engine, candidate)
        except MlrunError as error:
            findings.lacks("no_refit", f"No model could be fitted with rows held out: {error}")

    drawn = fits[-1] if fits else None
    if evaluation.protocol in ("none", "loo") and model is not None:
        drawn = explain.Fitted(model, Fold.whole(np.arange(len(dataset.X))))
    if drawn:
        findings.regions = explain.regions(drawn, dataset)
        findings.fitted_curve = explain.fitted_curve(drawn, dataset)
    if not fits:
        return
    saved = findings.class_scores if evaluation.protocol != "none" else None
    if schema.classes and not (saved and saved.probabilities):
        findings.class_scores = explain.class_scores(fits, dataset) or saved
    if len(schema.features) > 1 and not schema.image:
        metric = experiment.metrics[0]
        findings.importance = explain.importance(fits, dataset, metric, experiment.config.seed)
        if not findings.importance:
            why = f"it would take too long, or {metric} is undefined on the rows sampled"
            findings.lacks("no_importance", f"Permutation importance is left out: {why}.")


def _places(predictions: pd.DataFrame, dataset: Dataset) -> np.ndarray:
    """Where predicted rows are in the dataset. A test file numbers its rows afresh."""
    start = len(dataset.X) - dataset.test_rows if dataset.test_rows else 0
    return np.asarray(start + pd.Index(dataset.row_numbers[start:]).get_indexer(predictions["row"]))


def _with_features(
    rows: pd.DataFrame, dataset: Dataset, importance: explain.Importance | None
) -> pd.DataFrame:
    order = np.argsort(-importance.drops.mean(axis=1), kind="stable") if importance else slice(None)
    features = dataset.X.iloc[_places(rows, dataset), order].iloc[:, :5]
    return pd.concat([rows, features.set_axis(rows.index)], axis=1)


def _correlations(dataset: Dataset) -> pd.DataFrame | None:
    schema, rows = dataset.schema, explain.sample(len(dataset.X), CORRELATION_ROWS)
    numbers = dataset.X[[c.name for c in schema.features if c.type == "number"]].iloc[rows]
    if schema.task == "regression":
        targets = np.asarray(dataset.y)[rows].reshape(len(rows), -1)
        names = [target.name for target in schema.targets]
        numbers = pd.concat([numbers, pd.DataFrame(targets, numbers.index, names)], axis=1)
    numbers = numbers.loc[:, numbers.max() > numbers.min()]
    if numbers.shape[1] < 2:
        return None
    if numbers.shape[1] > MOST_CORRELATED:
        # pandas takes seconds over a thousand columns, so a rough figure picks those to show.
        rough = np.abs(np.corrcoef(numbers.fillna(numbers.mean()), rowvar=False))
        np.fill_diagonal(rough, 0)
        strongest = np.argsort(-rough.max(axis=0), kind="stable")[:MOST_CORRELATED]
        numbers = numbers.iloc[:, np.sort(strongest)]
    return numbers.corr()
