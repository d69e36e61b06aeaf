"""Models in other formats, each run against the original before anyone gets it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from zipfile import ZIP_DEFLATED

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import is_classifier
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline

from mlrun_cli.data.schema import Schema
from mlrun_cli.errors import InputError, import_extra

# ONNX computes in 32 bits. Numbers may differ by this share of their own size plus their column's
# typical size, and a row that lies on a decision boundary may fall on its other side.
ONNX_TOLERANCE = 1e-3
ONNX_BOUNDARY_SHARE = 0.001
_Outputs = dict[str, np.ndarray]


@dataclass(frozen=True)
class Exported:
    content: bytes
    rows_differing: int
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    # The types that skops asks its caller to vouch for.
    trusted: list[str] = field(default_factory=list)


def export_onnx(estimator: Any, schema: Schema, rows: pd.DataFrame) -> Exported:
    import_extra("skl2onnx", "export")
    runtime = import_extra("onnxruntime", "export")
    from mlrun_cli.store.onnx_steps import onnx_inputs, to_onnx

    expected = original_outputs(estimator, rows)
    content = to_onnx(estimator, schema, expected)
    inputs = onnx_inputs(schema, rows)
    options = runtime.SessionOptions()
    options.log_severity_level = 4
    try:
        session = runtime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
        found = session.run(None, inputs)
    except Exception as error:  # onnxruntime's errors share no narrower type.
        reason = str(error).partition("\n")[0][:200].rstrip(".")
        raise InputError(
            f"onnxruntime can't run the export of {_describe(estimator)}: {reason}.\n"
            "  Use --format skops."
        ) from error
    differing = _count_differing(expected, found, ONNX_TOLERANCE)
    if differing > ONNX_BOUNDARY_SHARE * len(rows):
        raise _mismatch(estimator, "ONNX", differing, len(rows), " Use --format skops.")
    return Exported(content, differing, list(inputs), [each.name for each in session.get_outputs()])


def export_skops(estimator: Any, schema: Schema, rows: pd.DataFrame) -> Exported:
    skops = import_extra("skops.io", "export")

    def round_trip(step: Any) -> tuple[bytes, list[str], Any]:
        content = skops.dumps(step, compression=ZIP_DEFLATED, compresslevel=1)
        # These types come from the model that is already loaded.
        trusted = skops.get_untrusted_types(data=content)
        return content, trusted, skops.loads(content, trusted=trusted)

    try:
        content, trusted, copy = round_trip(estimator)
    except Exception:  # Find the culprit. The whole model comes last.
        for name, step in [*_steps("model", estimator), ("model", estimator)]:
            try:
                round_trip(step)
            except Exception as error:
                reason = str(error).partition("\n")[0][:200].rstrip(".")
                raise InputError(
                    f'Cannot export the step "{name}" ({type(step).__name__}) to skops: {reason}.'
                ) from error
        raise
    found = list(original_outputs(copy, rows).values())
    if differing := _count_differing(original_outputs(estimator, rows), found, 1e-9):
        raise _mismatch(estimator, "skops", differing, len(rows), "")
    return Exported(content, 0, trusted=trusted)


def original_outputs(estimator: Any, rows: pd.DataFrame) -> _Outputs:
    X = rows if hasattr(estimator, "feature_names_in_") else rows.to_numpy()
    if hasattr(estimator, "predict"):
        outputs = {"prediction": np.asarray(estimator.predict(X))}
        single = outputs["prediction"].ndim == 1
        if single and is_classifier(estimator) and hasattr(estimator, "predict_proba"):
            outputs["probabilities"] = estimator.predict_proba(X)
        return outputs
    if hasattr(estimator, "transform"):
        table = estimator.transform(X)
        return {"transformed": np.asarray(table.toarray() if issparse(table) else table, float)}
    if hasattr(estimator, "score_samples"):
        return {"prediction": estimator.score_samples(X)}
    raise InputError(f"Cannot export {_describe(estimator)}: it can't place new rows.")


def _count_differing(expected: _Outputs, found: list[np.ndarray], tolerance: float) -> int:
    agree = []
    for wanted, got in zip(expected.values(), found, strict=True):
        if wanted.shape != got.shape:
            return len(wanted)
        if wanted.dtype.kind == "f":
            typical = np.mean(abs(wanted), axis=0, where=np.isfinite(wanted))
            same = np.isclose(got, wanted, tolerance, tolerance * typical, equal_nan=True)
        else:
            same = got == wanted
        agree.append(same.reshape(len(wanted), -1).all(axis=1))
    return int((~np.all(agree, axis=0)).sum())


def _mismatch(estimator: Any, form: str, differing: int, rows: int, advice: str) -> InputError:
    return InputError(
        f"In {form}, {_describe(estimator)} differs from the original on {differing:,} of "
        f"{rows:,} rows.\n  Nothing was written.{advice}"
    )


def _steps(name: str, step: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(step, Pipeline | ColumnTransformer):
        for inner in step.steps if isinstance(step, Pipeline) else step.transformers_:
            yield from _steps(*inner[:2])
    elif hasattr(step, "fit") and getattr(step, "func", True):  # Not a drop or a passthrough.
        yield name, step


def _describe(estimator: Any) -> str:
    return " > ".join(dict.fromkeys(type(step).__name__ for _, step in _steps("", estimator)))
