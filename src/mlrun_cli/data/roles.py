"""Which column plays which part, going by the config."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from mlrun_cli import formulas
from mlrun_cli.data.names import find_column
from mlrun_cli.data.table import Table
from mlrun_cli.errors import InputError, SettingError

if TYPE_CHECKING:
    from mlrun_cli.config.dataset import ColumnType, DatasetConfig

_SINGLE_ROLES = ("id", "group", "time", "weight")


@dataclass(frozen=True)
class Roles:
    targets: list[str]
    # By role: id, group, time and weight.
    single: dict[str, str]
    # Columns that the model is given, and those of them that the user asked for by name.
    inputs: list[str]
    chosen: set[str]
    types: dict[str, ColumnType]
    # Formulas that the model computes, and those needed to label, weigh or split rows.
    derive: dict[str, str]
    label_formulas: dict[str, str]
    formula_only: list[str]
    left_out: dict[str, str]


def spell_as_formulas(table: Table, derive: dict[str, str]) -> Table:
    """Check the formulas, and give columns the spelling that they use."""
    names = list(table.columns)
    made: list[str] = []
    for name, formula in derive.items():
        key = f"dataset.derive.{name}"
        if name in names:
            raise SettingError(key, f'there is already a column "{name}". Choose another name.')
        try:
            used = formulas.columns_of(formula)
        except InputError as error:
            raise SettingError(key, str(error)) from None
        for each in used:
            found = find_column(each, names + made, key)
            if found != each and (found in made or found not in table.columns):
                raise SettingError(key, f'write "{each}" as "{found}", as the other formulas do.')
            if found in names:
                names[names.index(found)] = each
        made.append(name)
    return table.named(names) if derive else table


def assign_roles(config: DatasetConfig, table: Table) -> Roles:
    names = dict.fromkeys([*table.columns, *config.derive])

    def find(key: str, wanted: list[str]) -> list[str]:
        found = [find_column(name, names, f"dataset.{key}") for name in wanted]
        if len(set(found)) < len(found):
            twice = next(name for name in found if found.count(name) > 1)
            raise SettingError(f"dataset.{key}", f'"{twice}" is listed twice.')
        return found

    dropped, features = find("drop", config.drop), find("features", config.features)
    targets = find("target", config.target) or [
        name for name in table.target if name not in dropped + features
    ]
    single = {
        role: find(role, [name])[0] for role in _SINGLE_ROLES if (name := getattr(config, role))
    }
    for name in targets:
        if name in features or name in dropped:
            key = "features" if name in features else "drop"
            raise SettingError(f"dataset.{key}", f'"{name}" is the target. Take it off this list.')
    for name in set(features) & set(dropped):
        raise SettingError("dataset.drop", f'"{name}" is also listed under features.')

    def sources(wanted: list[str]) -> set[str]:
        """These columns, and all that they are derived from."""
        found = set(wanted)
        for name, formula in reversed(config.derive.items()):
            if name in found:
                found.update(formulas.columns_of(formula))
        return found

    reasons = dict.fromkeys(sources(targets), "the target is derived from it")
    reasons |= dict.fromkeys(dropped, "dropped") | {name: role for role, name in single.items()}
    seen = features or [name for name in table.columns if name not in reasons]
    if not set(features) & set(config.derive):
        seen = seen + [name for name in config.derive if name not in reasons]
    for name in config.derive.keys() & set(seen):
        for target in sources([name]) & set(targets):
            problem = f'it is computed from the target "{target}", which new rows will not have.'
            raise SettingError(f"dataset.derive.{name}", problem)

    needed, labelling = sources(seen), sources([*targets, *single.values()])
    hidden = needed - set(seen)
    inputs = [name for name in seen if name in table.columns]
    inputs += [name for name in table.columns if name in hidden]
    types = dict(zip(find("types", list(config.types)), config.types.values(), strict=True))
    chosen = {*features, *types, *sources([name for name in config.derive if name in needed])}
    return Roles(
        targets=targets,
        single=single,
        inputs=inputs,
        chosen=chosen,
        types=types,
        derive={name: text for name, text in config.derive.items() if name in needed},
        label_formulas={name: text for name, text in config.derive.items() if name in labelling},
        formula_only=[name for name in names if name in hidden],
        left_out={
            name: reasons.get(name, "not in features")
            for name in table.columns
            if name not in needed and name not in targets
        },
    )
