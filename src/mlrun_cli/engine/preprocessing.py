"""From a schema and a list of steps to the stock transformers that feed a model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sklearn.base import TransformerMixin, is_classifier
from sklearn.compose import ColumnTransformer
from sklearn.preprocessing import MinMaxScaler, PolynomialFeatures, StandardScaler

from mlrun_cli.config.experiment import StepConfig
from mlrun_cli.data.names import find_column
from mlrun_cli.data.schema import Column, Schema
from mlrun_cli.engine import blocks as defaults
from mlrun_cli.engine.blocks import Block, side_by_side
from mlrun_cli.errors import SettingError, under
from mlrun_cli.estimators import Derive
from mlrun_cli.registry.building import build_step, check_values
from mlrun_cli.registry.models import ModelSpec
from mlrun_cli.registry.steps import StepSpec, find_step

MAX_COLUMNS = 1_000_000
MAX_DENSE_CELLS = 1_000_000_000  # 8 GB
# Below these, indicators are quicker dense: for the defaults, and before a user's own steps.
SPARSE_FROM_INDICATORS, SPARSE_FROM_CELLS = 40, 50_000_000


@dataclass(frozen=True)
class Stage:
    name: str
    transformer: Any
    repeatable: bool = True
    # It changes nothing in this data, and is there for the rows that a saved model will meet.
    idle: bool = False


@dataclass(frozen=True)
class RowFilter:
    detector: Any
    columns: list[str]


@dataclass(frozen=True)
class Preprocessing:
    stages: list[Stage]
    filters: list[RowFilter]
    treatments: dict[str, str]
    # It may cost more than the fits that it feeds, so it is better not repeated on each worker.
    costly: bool


@dataclass(frozen=True)
class _Step:
    key: str
    config: StepConfig
    spec: StepSpec
    transformer: Any
    columns: set[str]


def is_numeric(schema: Schema) -> bool:
    return not schema.derive and all(column.type == "number" for column in schema.features)


def build_preprocessing(
    schema: Schema, rows: int, configs: Sequence[StepConfig] | None, model: ModelSpec, seed: int
) -> Preprocessing:
    """With `configs` None, the steps are chosen to suit the model."""
    hidden = set(schema.formula_only)
    inputs = [*schema.features, *(Column(name, "number") for name in schema.derive)]
    columns = [column for column in inputs if column.name not in hidden]
    steps, filters = _resolve(configs or [], columns, schema, seed)
    blocks = _partition(columns, steps)
    indicators = sum(len(column.levels) for column in columns if column.type == "category")
    sparse_indicators = not model.trees and (
        indicators * rows > SPARSE_FROM_CELLS
        if steps
        else indicators > max(SPARSE_FROM_INDICATORS, 3 * len(columns))
    )

    def encode(block: Block, takes_sparse: bool) -> None:
        sparse = takes_sparse and (block.kind != "category" or sparse_indicators)
        words = None if sparse else defaults.DENSE_WORDS
        if model.trees and any(column.type not in ("text", "set") for column in columns):
            words = defaults.TREE_WORDS
        defaults.encode(block, sparse=sparse, trees=model.trees, words=words)

    for index, step in enumerate(steps):
        chosen = _chosen(blocks, step)
        if step.spec.takes in ("category", "text"):
            for block in chosen:
                _encode_with(step, block, model.sparse and sparse_indicators)
            continue
        # Blanks wait for a later imputer, as in scaling before imputing by distance.
        later_imputes = any(s.spec.fills and s.spec.takes == "number" for s in steps[index + 1 :])
        for block in chosen:
            encode(block, step.spec.sparse)
            if not (step.spec.fills or (step.spec.nan and later_imputes)):
                defaults.fill_blanks(block)
        # Blocks stay apart while a later step will address only some of them.
        apart = step.spec.per_column and any(
            not step.columns <= later.columns for later in steps[index + 1 :]
        )
        joined = chosen if apart else [Block.joining(chosen)]
        for block in joined:
            _transform_with(step, block, rows)
        first = blocks.index(chosen[0])
        blocks[first:] = joined + [b for b in blocks[first:] if not any(b is c for c in chosen)]

    quantities = [block.kind in ("number", "date") for block in blocks]
    for block in blocks:
        encode(block, model.sparse)
    # Models that take blanks take them in dense input only.
    takes_blanks = model.nan and not (model.sparse and any(block.sparse for block in blocks))
    for block, quantity in zip(blocks, quantities, strict=True):
        if not takes_blanks:
            defaults.fill_blanks(block)
        if quantity and model.non_negative and configs is None:
            block.add("min_max_scaler", MinMaxScaler(clip=True), "scaled to 0..1")
        elif quantity and model.scale and configs is None:
            block.add("standard_scaler", StandardScaler(), "standardized")
    root = Block.joining(blocks)
    if not model.sparse:
        defaults.densify(root)

    said = root.treatments()
    treatments = {column.name: _describe(column, said.get(column.name)) for column in inputs}
    costly = any(c.type == "text" for c in columns) or not all(s.spec.per_column for s in steps)
    return Preprocessing(_stages(root, columns, schema), filters, treatments, costly)


def _describe(column: Column, said: list[str] | None) -> str:
    if said is None:
        return "feeds a formula"
    return ", ".join(x for x in said if column.missing or x != "blanks to median") or "as it is"


def _resolve(
    configs: Sequence[StepConfig], columns: list[Column], schema: Schema, seed: int
) -> tuple[list[_Step], list[RowFilter]]:
    """Build each step, and settle which columns it takes."""
    types = {column.name: column.type for column in columns}
    steps: list[_Step] = []
    filters: list[RowFilter] = []
    for_later_encoders: set[str] = set()
    for index, config in reversed(list(enumerate(configs))):
        alone = sum(other.name == config.name for other in configs) == 1
        key, spec = f"preprocessing.{config.name if alone else index}", find_step(config.name)
        with under(key):
            transformer = build_step(config.name, config.params, schema.task, seed)
            check_values(transformer)
        if is_classifier(transformer) and schema.task != "classification":
            raise SettingError(key, f"{config.name} needs classes, which {schema.task} lacks.")
        if spec.filters_rows:
            numbers = [c.name for c in schema.features if c.type == "number"]
            targets = [c.name for c in schema.targets if schema.task == "regression"]
            if not (names := _named(config, numbers + targets, key) or numbers):
                raise SettingError(key, f"{config.name} needs a number column, and there is none.")
            filters.insert(0, RowFilter(transformer, names))
            continue
        chosen = set(_named(config, list(types), key))
        if spec.takes in ("category", "text"):
            chosen = chosen or {n for n, kind in types.items() if kind == spec.takes}
            if spec.takes == "text" and not chosen:
                chosen = {name for name, kind in types.items() if kind == "category"}
            chosen -= set() if config.columns else for_later_encoders
            for_later_encoders |= chosen
        elif not chosen:
            kinds = ("number", "date") if spec.takes == "number" else types.values()
            chosen = {n for n, kind in types.items() if kind in kinds} - for_later_encoders
        if chosen:
            steps.insert(0, _Step(key, config, spec, transformer, chosen))
        elif spec.takes == "text":
            raise SettingError(key, f"{config.name} needs a text column, and the data has none.")
    return steps, filters


def _named(config: StepConfig, known: list[str], key: str) -> list[str]:
    return [find_column(name, known, f"{key}.columns") for name in config.columns]


def _partition(columns: list[Column], steps: list[_Step]) -> list[Block]:
    """Columns share a block if they have one type and every step treats them alike."""
    worded = {name for step in steps if step.spec.takes == "text" for name in step.columns}
    groups: dict[object, list[Column]] = {}
    for column in columns:
        alone = column.type not in ("number", "category") or column.name in worded
        many = len(column.levels) + bool(column.missing) > defaults.TREE_INDICATORS
        taken = tuple(column.name in step.columns for step in steps)
        groups.setdefault(column.name if alone else (column.type, many, taken), []).append(column)
    return [Block(group, group[0].type, len(group)) for group in groups.values()]


def _chosen(blocks: list[Block], step: _Step) -> list[Block]:
    chosen = [block for block in blocks if not step.columns.isdisjoint(block.names)]
    for block in chosen:
        if not step.columns.issuperset(block.names):
            raise SettingError(
                step.key,
                f"{step.config.name} cannot take only some of the columns that "
                f"{block.chain[-1].name} has mixed together. Move it earlier.",
            )
    return chosen


def _encode_with(step: _Step, block: Block, sparse: bool) -> None:
    name, encoder, given = step.config.name, step.transformer, step.config.params
    if step.spec.takes == "text":
        if block.kind not in ("text", "category", "set"):
            raise SettingError(step.key, f'{name} needs text, and "{block.names[0]}" is not text.')
        defaults.vectorize(block, name, encoder, name)
        return
    options = encoder.get_params()
    if "sparse_output" in options:
        levels = sum(len(column.levels) or 20 for column in block.columns)
        block.sparse = given.get("sparse_output", sparse or levels > defaults.SPARSE_INDICATORS)
        encoder = _copy(encoder, sparse_output=block.sparse)
        block.width = levels
    block.add(name, encoder, name, repeatable="cv" not in options)
    block.kind, block.may_be_blank = "number", "encoded_missing_value" in options


def _transform_with(step: _Step, block: Block, rows: int) -> None:
    name, transformer = step.config.name, step.transformer
    if not step.spec.sparse:
        defaults.densify(block)
    elif block.sparse and isinstance(transformer, StandardScaler):
        transformer = _copy(transformer, with_mean=False)  # Centring would fill every cell.
    if isinstance(transformer, PolynomialFeatures):
        block.width = _polynomial_width(step, block, rows)
    options = transformer.get_params(deep=False)
    for limit in (options.get(key) for key in ("n_components", "k", "n_features_to_select")):
        if isinstance(limit, int):
            block.width = limit
    fit_transform = getattr(type(transformer), "fit_transform", None)
    repeatable = step.spec.per_column or fit_transform is TransformerMixin.fit_transform
    label = name.rpartition(".")[2]
    if step.spec.needs_copy:
        transformer = defaults.on_a_copy(label, transformer)
    block.add(label, transformer, name, repeatable)
    block.may_be_blank &= not step.spec.fills
    makes_sparse = options.get("encode") == "onehot" or options.get("sparse_output") is True
    block.sparse = makes_sparse or (block.sparse and "n_components" not in options)


def _polynomial_width(step: _Step, block: Block, rows: int) -> int:
    degree = step.transformer.degree
    degree = min(max(degree) if isinstance(degree, tuple) else int(degree), 1_000)
    if step.transformer.interaction_only:
        width = sum(math.comb(block.width, size) for size in range(degree + 1))
    else:
        width = math.comb(block.width + degree, degree)
    if width > MAX_COLUMNS or (not block.sparse and width * rows > MAX_DENSE_CELLS):
        size = f"{width:,}" if width < 10**15 else "over 10^15"
        raise SettingError(
            step.key,
            f"degree {degree} of {block.width:,} columns makes {size} columns for {rows:,} rows. "
            f"The limits are {MAX_COLUMNS:,} columns and {MAX_DENSE_CELLS:,} cells. "
            "Lower the degree, or list fewer columns.",
        )
    return width


def _copy(transformer: Any, **params: Any) -> Any:
    return type(transformer)(**{**transformer.get_params(deep=False), **params})


def _stages(root: Block, columns: list[Column], schema: Schema) -> list[Stage]:
    names = [column.name for column in columns]
    stages = []
    if schema.derive:
        stages.append(Stage("derive", Derive(schema.derive, schema.formula_only)))
    numbers = all(column.type == "number" for column in columns)
    if numbers:
        # Matches a DataFrame's columns by name, takes a bare list too, and passes on an array.
        inputs = ColumnTransformer([("inputs", "passthrough", list(range(len(names))))])
        stages.append(Stage("inputs", inputs, idle=is_numeric(schema)))
    chain = root.chain
    if root.parts:
        repeatable = all(part.repeatable for part in root.parts)
        stages.append(Stage("columns", side_by_side(root.parts, names), repeatable))
    elif not numbers:
        # Only the links up to the encoder need to see the columns by name.
        encoded = 3 if chain[0].name == "blanks" else 1  # A vectorizer is the third link.
        head = Block(root.columns, root.kind, root.width, chain=chain[:encoded])
        stages.append(Stage("columns", side_by_side([head], names), head.repeatable))
        chain = chain[encoded:]
    complete = not any(column.missing for column in columns)
    for link in chain:
        idle = link.name == "impute" and complete and all(stage.idle for stage in stages)
        stages.append(Stage(link.name, link.transformer, link.repeatable, idle))
    return stages
