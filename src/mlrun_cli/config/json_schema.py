"""The config's JSON Schema, for editors. It allows the shorthands that the loader allows."""

from typing import Any

from mlrun_cli.config.experiment import Config
from mlrun_cli.registry.models import MODELS
from mlrun_cli.registry.steps import STEPS

_CELL = ["string", "number", "boolean"]
_BOUNDS = {"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum", "lt": "exclusiveMaximum"}


def json_schema() -> dict[str, Any]:
    schema = Config.model_json_schema()
    sections = schema["$defs"]
    for section in (schema, *sections.values()):
        for key, setting in section["properties"].items():
            setting.pop("title", None)
            if key in ("positive_class", "openml", "sheet"):
                setting["anyOf"] += [{"type": "number"}, {"type": "boolean"}]
            if setting.get("items") == {"type": "string"}:  # One name, or a list of them.
                setting.update(type=["array", *_CELL], items={"type": _CELL})
            # pydantic leaves bounds in its own words when they follow a validator.
            for form in (setting, *setting.get("anyOf", [])):
                form.update({_BOUNDS[word]: form.pop(word) for word in _BOUNDS if word in form})

    shorthands: dict[str, list[dict[str, Any]]] = {
        "Generator": [{"type": "string"}],
        "ModelConfig": [{"type": "string", "examples": list(MODELS)}],
        "StepConfig": [
            {"type": "string", "examples": list(STEPS)},
            {"maxProperties": 1, "additionalProperties": {"type": ["object", "null"]},
             "type": "object"},
        ],
        "TuningConfig": [{"enum": ["auto", "none", True, False]}],
        "StreamConfig": [{"type": "boolean"}],
    }  # fmt: skip
    for name, forms in shorthands.items():
        sections[name] = {"anyOf": [sections[name], *forms]}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
