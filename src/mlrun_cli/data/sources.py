"""The `dataset` section, loaded."""

from __future__ import annotations

import hashlib
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mlrun_cli.data import opening
from mlrun_cli.data.dataset import Dataset
from mlrun_cli.data.learning import learn_dataset, split_codes
from mlrun_cli.data.names import fold, header_names
from mlrun_cli.data.parsing import RowReader
from mlrun_cli.data.reading import read_table, source_name
from mlrun_cli.data.roles import assign_roles, spell_as_formulas
from mlrun_cli.data.schema import Reading
from mlrun_cli.data.table import Request, Table, check_size, concatenate, is_numeric, to_numpy
from mlrun_cli.errors import InputError, Notice, SettingError

if TYPE_CHECKING:
    from mlrun_cli.config.dataset import DatasetConfig
    from mlrun_cli.registry.tasks import Task


def load_dataset(
    config: DatasetConfig, task: Task | None, seed: int, *, keep_identifiers: bool = False
) -> Dataset:
    """With no `task`, it comes from the source, or else from the target."""
    dataset = _load(config, task, seed, keep_identifiers)
    pa.default_memory_pool().release_unused()  # The parsed cells, which fits could not reuse.
    return dataset


def _load(config: DatasetConfig, task: Task | None, seed: int, keep_identifiers: bool) -> Dataset:
    if config.images is not None:
        from mlrun_cli.data.images import load_images

        return load_images(config, task)
    usual_task = None
    if config.path is not None:
        table, digest = _read_file(config.path, _request(config), config.sha256, config.rows)
    else:
        table, usual_task = _read_stock(config, seed)
        table = table.slice(0, config.rows) if config.rows else table
        digest = _digest_of_cells(table)
    table = spell_as_formulas(_with_columns(table, config), config.derive)
    roles = assign_roles(config, table)
    if task is None and roles.targets == table.target:
        task = usual_task
    dataset, table = learn_dataset(table, config, roles, task, keep_identifiers)
    dataset = replace(dataset, digest=digest)

    splitting = {role: roles.single[role] for role in ("group", "time") if role in roles.single}
    tables = [table]
    if config.test_path:
        names = tuple(name for name in splitting.values() if name not in config.derive)
        dataset, test_table = _with_test_rows(dataset, config.test_path, names)
        tables.append(test_table)
    codes = {}
    for role, name in splitting.items():
        both = concatenate([replace(each, columns={name: each.columns[name]}) for each in tables])
        codes[role] = split_codes(both, config, role, name)
    return replace(dataset, groups=codes.get("group"), times=codes.get("time"))


def _request(config: DatasetConfig) -> Request:
    reading = Reading(
        config.columns,
        config.missing,
        config.separator,
        config.decimal,
        config.encoding,
        config.sheet,
    )
    texts = [name for name, kind in config.types.items() if kind != "number"]
    verbatim = tuple(filter(None, (*texts, config.id, config.group)))
    return Request(reading, tuple(config.columns or [*config.target, *config.features]), verbatim)


def _read_stock(config: DatasetConfig, seed: int) -> tuple[Table, Task | None]:
    from mlrun_cli.data import stock

    if config.generate is not None:
        return stock.generate(config.generate, seed)
    if config.builtin is not None:
        return stock.builtin(config.builtin)
    return stock.openml(str(config.openml))


def _read_file(
    path: str, request: Request, sha256: str | None = None, rows: int | None = None
) -> tuple[Table, str]:
    name = source_name(path)
    file = opening.download(path, sha256) if opening.is_url(path) else Path(path)
    with opening.reading(name), ThreadPoolExecutor(1) as pool:
        source: Path | bytes = file
        if path == "-" or not file.is_file():  # A pipe can be read only once.
            source = sys.stdin.buffer.read() if path == "-" else _read_pipe(file, name)
        elif rows is None:
            check_size(name, 0, 0, file.stat().st_size)
        digest = pool.submit(_digest_of_file, source)
        if sha256 and digest.result() != sha256.lower():
            problem = f"{name} has the checksum {digest.result()}, so it is not the file meant."
            raise SettingError("dataset.sha256", problem)
        return read_table(source, request, name, rows), digest.result()


def _read_pipe(file: Path, name: str) -> bytes:
    data = bytearray()
    with file.open("rb") as stream:
        while block := stream.read(opening.BLOCK_BYTES):
            data += block
            check_size(name, 0, 0, len(data))
    return bytes(data)


def _digest_of_file(source: Path | bytes) -> str:
    if isinstance(source, bytes):
        return hashlib.sha256(source).hexdigest()
    with source.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _digest_of_cells(table: Table) -> str:
    digest = hashlib.sha256(repr(list(table.columns)).encode())
    for cells in table.columns.values():
        digest.update(
            to_numpy(cells).tobytes() if is_numeric(cells) else repr(cells.to_pylist()).encode()
        )
    return digest.hexdigest()


def _with_columns(table: Table, config: DatasetConfig) -> Table:
    notice = None
    if config.columns:
        names = header_names(config.columns, "dataset.columns")
        if not table.has_header:  # A separator at the end of each line makes no column.
            spare = list(table.columns)[len(names) :]
            if all(table.columns[name].null_count == len(table) for name in spare):
                table = replace(table, columns=dict(list(table.columns.items())[: len(names)]))
        if len(names) != len(table.columns):
            problem = f"{len(names):,} given, but {table.source} has {len(table.columns):,}."
            raise SettingError("dataset.columns", problem)
        given, found = list(map(fold, names)), list(map(fold, table.columns))
        if table.has_header and given != found:
            if sorted(given) == sorted(found):
                problem = f"{table.source} has these names in another order. Remove this key."
                raise SettingError("dataset.columns", problem)
            notice = Notice(
                "header", f"{table.source}: dataset.columns replaces the names in its header."
            )
        table = table.named(names)
    elif not table.has_header:
        notice = Notice(
            "no_header",
            f"{table.source} has no header, so its columns are column_1 to "
            f"column_{len(table.columns)}. Name them under dataset.columns.",
        )
    return replace(table, notices=[*table.notices, notice]) if notice else table


def _with_test_rows(train: Dataset, path: str, extra: tuple[str, ...]) -> tuple[Dataset, Table]:
    """The test file is read as new data is, so that nothing is learned from it."""
    reader = RowReader(train.schema, labelled=True)
    table, digest = _read_file(
        path, replace(reader.request, verbatim=(*reader.request.verbatim, *extra))
    )
    test, table = reader.read(reader.by_name(table, extra))
    if not len(table):
        raise InputError(f"{table.source} has no rows with a target to test on.")
    if train.ids is not None and test.ids is None:
        test = replace(test, ids=np.full(len(table), "", dtype=object))
    arrays: dict[str, Any] = {
        name: np.concatenate([getattr(train, name), getattr(test, name)])
        for name in ("y", "row_numbers", "ids", "weights")
        if getattr(train, name) is not None
    }
    both = replace(
        train,
        X=pd.concat([train.X, test.X], ignore_index=True),
        digest=hashlib.sha256((train.digest + digest).encode()).hexdigest(),
        test_rows=len(table),
        notices=[*train.notices, *table.notices, *reader.notices()],
        **arrays,
    )
    return both, table
