"""New rows are read by the Schema alone."""

import io
import json

import numpy as np
import pandas as pd
import pytest

from mlrun_cli.data.parsing import parse_values, read_rows
from mlrun_cli.data.schema import Column, Schema
from mlrun_cli.errors import InputError


@pytest.fixture
def schema(load):
    learned = load("id,a,b,y\n1,1.5,red,p\n2,2.5,blue,q\n", id="id").schema
    return Schema.from_plain(json.loads(json.dumps(learned.to_plain())))


def read(schema, source, **options):
    return pd.concat([batch.X for batch in read_rows(schema, source, **options)], ignore_index=True)


def test_one_row_is_the_same_however_it_comes(schema, write, monkeypatch):
    expected = pd.DataFrame({"a": [-0.001], "b": ["red"]})
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"a,b\n-1e-3,red")))
    for found in (
        parse_values(schema, ["-1e-3", "Red"]).X,
        parse_values(schema, ["B=red ", "a=-0,001"]).X,
        read(schema, write("B;extra;a\nRED;1;-0,001\n")),
        read(schema, write("-0.001,red\n")),
        read(schema, "-"),
        read(schema, expected[["b", "a"]]),
        read(schema, [[-0.001, "red"]]),
        read(schema, {"a": -0.001, "b": "red"}),
    ):
        pd.testing.assert_frame_equal(found, expected)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["1", "2", "3", "4"], "takes 2, in this order: a, b"),
        (["a=1"], "No value for b"),
        (["a=1", "red"], "has no name"),
        (["a=1", "bb=red"], 'Did you mean "b"'),
        (["aa=1", "bb=red"], 'column "a": "aa=1" is not a number'),
        (["red", "1"], 'column "a": "red" is not a number'),
        (["1,200", "red"], "decimal comma or a thousands comma"),
    ],
)
def test_bad_values(schema, values, message):
    with pytest.raises(InputError, match=message):
        parse_values(schema, values)


def test_one_feature_takes_a_row_for_each_value(load, write):
    schema = load("text,y\nfree entry to win,p\nsee you at six,q\n").schema
    assert parse_values(schema, ["a=b, c", "text=hi"]).X.text.tolist() == ["a=b, c", "hi"]
    assert len(read(schema, write("text\nhi, you\n\nwell, bye\n"))) == 3


def test_a_missing_column_is_named(schema, write):
    with pytest.raises(InputError, match='lacks the column "b"'):
        read(schema, write("a\n1\n"))


def test_unseen_categories_are_counted_over_all_batches(schema, write):
    path = write("id,a,b\n007,1,green\n8,2,Red\n9,3,green\n")
    batches = list(read_rows(schema, path, batch_rows=1))
    assert [batch.ids[0] for batch in batches] == ["007", "8", "9"]
    assert [batch.row_numbers[0] for batch in batches] == [1, 2, 3]
    [notice] = [notice for batch in batches for notice in batch.notices]
    assert 'Column "b"' in notice.message
    assert '"green" (2)' in notice.message


def test_a_null_and_an_empty_cell_are_the_same(schema, write):
    frame = pd.DataFrame({"a": [None, 1.0], "b": ["red", None]})
    for content in (
        frame.to_csv(),
        frame.to_parquet(),
        frame.to_json(orient="records", lines=True),
    ):
        pd.testing.assert_frame_equal(read(schema, write(content)), frame)


@pytest.mark.parametrize("batch_rows", [7, 1000])
@pytest.mark.parametrize("style", [{}, {"sep": ";", "decimal": ","}])
def test_batch_size_changes_nothing(schema, write, small_blocks, batch_rows, style):
    frame = pd.DataFrame({"a": np.arange(200) / 8, "b": ["red", "blue"] * 100})
    frame.loc[150, "a"] = np.nan
    path = write(frame.to_csv(index=False, **style))
    pd.testing.assert_frame_equal(read(schema, path, batch_rows=batch_rows), frame)


def test_a_row_of_markers_is_still_a_row(load, write, small_blocks):
    schema = load("a,b,y\n1,2,p\n3,4,q\n").schema
    assert len(read(schema, write("a,b\n" + "1.5,2\nNA,NA\n" * 100))) == 200


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_row_of_blanks_keeps_its_place(load, write, small_blocks, separator):
    schema = load("a,b,y\n1,2,p\n3,4,q\n").schema
    frame = pd.DataFrame({"a": np.arange(600.0), "b": 1.0})
    frame.loc[[0, 7, *range(150, 590)]] = np.nan
    lines = frame.to_csv(index=False, sep=separator).splitlines()
    text = "\n".join([*lines[:5], "", " ", *lines[5:], *[separator] * 400])
    pd.testing.assert_frame_equal(read(schema, write(text)), frame)


def test_numbers_in_memory_read_as_their_file_does(load, write):
    schema = load("a,b,y\n1,2,p\n3,4,q\n").schema
    frame = pd.DataFrame({"b": pd.array([1, None, 3]), "extra": "x", "a": [0.5, 1, np.nan]})
    expected = read(schema, write(frame.to_csv(index=False)))
    for rows in (frame.set_axis([9, 9, 2]), expected.to_numpy(), expected.astype("float32")):
        pd.testing.assert_frame_equal(read(schema, rows, batch_rows=2), expected)
    with pytest.raises(InputError, match='row 2, column "a": "inf" is not a finite'):
        read(schema, frame.assign(a=[0, np.inf, 1]))
    with pytest.raises(InputError, match="has no header and 3 columns"):
        read(schema, np.ones((2, 3)))


def test_a_file_without_a_header_follows_the_training_file(load, write):
    schema = load("p,1,2\nq,3,4\n", columns=["y", "a", "b"]).schema
    for content in ("p,5,6\n", "5,6\n", "b,a\n6,5\n"):
        assert read(schema, write(content)).to_dict("list") == {"a": [5], "b": [6]}


def test_dates_keep_the_order_learned_in_training(load):
    schema = load("a,y\n25/12/2023,p\n1/1/2024,q\n").schema
    assert set(parse_values(schema, ["01/02/2024", "2024-02-01"]).X.a) == {pd.Timestamp(2024, 2, 1)}


def test_labelled_rows(load, write):
    schema = load("a,w,y\n1,1,0\n2,1,1\n", weight="w").schema
    [batch] = read_rows(schema, write("a,w,y\n1,2,1.0\n2,3,\n3,4,7\n"), labelled=True)
    assert (list(batch.y), list(batch.weights)) == ([1, 7], [2, 4])
    assert [notice.name for notice in batch.notices] == ["unseen", "blank_target"]


def test_a_bare_schema_takes_cells_as_they_are(write):
    features = [Column("x0", "number"), Column("x1", "category")]
    schema = Schema("classification", features, [Column("target", "category", levels=[0, 1])])
    dataset = parse_values(schema, ["1", "Red"])
    assert (dataset.X.to_numpy().tolist(), dataset.notices) == ([[1, "Red"]], [])


def test_a_header_alone_gives_one_empty_batch(schema, write):
    [batch] = read_rows(schema, write("a,b\n"))
    assert batch.X.shape == (0, 2)
