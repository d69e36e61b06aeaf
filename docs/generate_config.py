"""Write config.md from the config's models and the registry: python docs/generate_config.py"""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from mlrun_cli.config import experiment, spaces, sweeps, yaml_text
from mlrun_cli.config.dataset import DatasetConfig
from mlrun_cli.config.values import Section
from mlrun_cli.registry import building
from mlrun_cli.registry.metrics import DEFAULT_METRICS, METRICS
from mlrun_cli.registry.models import MODELS
from mlrun_cli.registry.steps import STEPS


def table(headers: str, rows: Iterable[Iterable[str]]) -> str:
    names = headers.split(",")
    return "\n".join(f"| {' | '.join(row)} |" for row in (names, ["---"] * len(names), *rows))


def code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def inline(settings: dict[str, Any]) -> str:
    return code(f"{key}: {json.dumps(value)}".replace('"', "") for key, value in settings.items())


def choices(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for inner in get_args(annotation) for choice in choices(inner)]


def keys(section: type[Section]) -> str:
    rows = []
    for key, field in section.model_fields.items():
        plain = isinstance(field.default, str | int | float)
        default = f"`{str(field.default).lower()}`" if plain else ""
        options = f" One of {code(found)}." if (found := choices(field.annotation)) else ""
        rows.append([f"`{key}`", "required" if field.is_required() else default,
                     f"{field.description}{options}"])  # fmt: skip
    return table("Key,Default,Meaning", rows)


def models() -> str:
    return table(
        "Model,Tasks,What it is,Scaled,Default search space",
        (
            [
                f"`{row.name}`",
                ", ".join(row.classes),
                row.summary + (f" (extra `{row.extra}`)" if row.extra else ""),
                "0 to 1" if row.non_negative else "yes" if row.scale else "",
                inline(row.space),
            ]
            for row in MODELS.values()
        ),
    )


def steps() -> str:
    columns = {"table": "all", "number": "numbers", "category": "categories", "text": "text"}
    return table(
        "Step,Columns,What it does",
        ([f"`{row.name}`", columns[row.takes], row.summary] for row in STEPS.values()),
    )


def changed_defaults() -> str:
    rows = []
    for row in (*MODELS.values(), *STEPS.values()):
        parts = [inline(row.defaults)] if row.defaults else []
        parts += [f"{inline(params)} for {task}" for task, params in row.task_defaults.items()]
        rows += [[f"`{row.name}`", "; ".join(parts)]] if parts else []
    return table("Name,mlrun sets", rows)


def metrics() -> str:
    return table(
        "Metric,Tasks,Better,Reported by default,Meaning",
        (
            [
                f"`{row.name}`",
                ", ".join(row.tasks),
                "higher" if row.higher_is_better else "lower",
                ", ".join(task for task in row.tasks if row.name in DEFAULT_METRICS[task]),
                row.summary,
            ]
            for row in METRICS.values()
        ),
    )


def page() -> str:
    return f"""\
<!-- Written by generate_config.py. Edit that, or the code it reads. -->
# Config reference

A config is a YAML file with a `dataset` and a model. `mlrun check CONFIG` validates one, and
`mlrun schema` prints a JSON Schema for editors. [The toolbox](toolbox.md) has examples.

```yaml
dataset: {{path: houses.csv, target: price}}
model: random_forest
```

- Paths in a file are relative to that file. Paths on the command line are relative to the
  working directory.
- Unknown and repeated keys are errors. A key left empty, or `null`, has its default.
- A word is read as its key wants: `drop: [no]` is the column `no`, and `name: 1e3` is that name.
  Under `params` and `space`, `1e-3` is a number, `no` is false and `None` is null; quotes keep
  them text. `1` and `1.0` differ.

## Top level

{keys(experiment.Config)}

## dataset

Give one source: `path`, `builtin`, `generate`, `openml` or `images`. `generate` is a name, or
`{{name, params}}`. [Data](data.md) describes how tables are read.

{keys(DatasetConfig)}

## preprocessing

Each item is `name` or `name: {{params}}`. `columns` among the params limits the step:
`tfidf: {{columns: [title], min_df: 2}}`. Whatever is still missing or not a number is imputed and
encoded for the steps and the model that need numbers. A scikit-learn class name or a dotted path
to a transformer works too.

{steps()}

## model and models

`model: svm` is short for `model: {{name: svm}}`. `models` is a list of the same, for `compare`.

{keys(experiment.ModelConfig)}

One name serves every task it has: `svm` is `SVC` or `SVR`. "Scaled" is what happens to numbers
when there is no `preprocessing`.

{models()}

A dotted path imports its module, which runs that module's code. Modules of the standard library
are refused before they are imported, and only subclasses of `BaseEstimator` are built.

### Params

Params are scikit-learn's, written as plain data.

| Param | Is written as |
| --- | --- |
| `estimator`, `final_estimator` | A model: `knn`, or `{{name: knn, params: {{n_neighbors: 3}}}}` |
| `estimators` | A list of models |
| A nested model's param | `estimator.n_neighbors`, also in a search space |
| `score_func` | {code(building.SCORE_FUNCTIONS)}, or `mutual_info` for the task's own |
| `func`, `inverse_func` | {code(building.FUNCTIONS)} |
| `kernel` of `gaussian_process` | {code(building.KERNELS)} |
| A tuple | A list: `ngram_range: [1, 2]` |

`input` and `memory`, which make scikit-learn open files, are not accepted, and `verbose` is
ignored. Defaults are scikit-learn's, except `random_state` and these:

{changed_defaults()}

## tuning

{keys(experiment.TuningConfig)}

| In a space | Tries |
| --- | --- |
| `[uniform, distance]` | Those values |
| `1..49` | Whole numbers, both ends included |
| `{{log: [0.01, 1000], points: 11}}` | Points evenly spaced in the logarithm |
| `{{linear: [0, 1], points: 5}}` | Evenly spaced points |

Without `points`, a grid takes {spaces.DEFAULT_POINTS}. The points are whole numbers if both ends
are written so and all of them come out whole.

## evaluation

{keys(experiment.EvaluationConfig)}

{metrics()}

## stream

{keys(experiment.StreamConfig)}

## Overrides

| After the config, write | To |
| --- | --- |
| `model.params.C=10` | Set one value |
| `model=knn` | Replace a whole section |
| `'dataset.drop=[a, b]'` | Give a list or a mapping, in YAML |
| `preprocessing.pca.n_components=5` | Reach a list's item by name, or by position from 0 |
| `dataset.path=other.csv` | Replace the source, whichever it was |
| `tuning=null` | Go back to the default |

## Plug-ins

A package adds a row through an entry point in the group `mlrun_cli.models`, `mlrun_cli.steps` or
`mlrun_cli.metrics`. It points at a `ModelSpec`, `StepSpec` or `MetricSpec`. Built-in names win.

```toml
[project.entry-points."mlrun_cli.models"]
centroid = "my_package:CENTROID"
```

```python
from mlrun_cli.registry.models import ModelSpec

CENTROID = ModelSpec("centroid", {{"classification": "my_package.models.Centroid"}}, scale=True)
```

A metric's `function` is an import path. It is called with the truth and the prediction.

## Limits

| What | At most |
| --- | --- |
| A config file | {yaml_text.MAX_BYTES:,} bytes, nested {yaml_text.MAX_DEPTH} deep |
| Candidates in a search | {spaces.MAX_CANDIDATES:,} |
| Combinations in a sweep | {sweeps.MAX_MEMBERS:,} |
"""


if __name__ == "__main__":
    Path(__file__).with_name("config.md").write_text(page(), encoding="utf-8")
