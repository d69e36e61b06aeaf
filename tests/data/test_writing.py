import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mlrun_cli.data.escaping import spreadsheet_text
from mlrun_cli.data.parsing import read_rows
from mlrun_cli.data.schema import Column, Schema
from mlrun_cli.data.writing import read_written, table_writer
from mlrun_cli.errors import InputError

quick = settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
FORMULAS = ["=SUM(A1)", "+cmd|' /C calc'!A0", "-2+3", "@SUM(1)"]
PLAIN = ["-", "+1", "-a7x", "-1e+5", "007", "@ann"]


def save(path, *frames):
    with table_writer(path) as write:
        for frame in frames:
            write(frame)
    return path


@pytest.mark.parametrize("suffix", ["csv", "tsv", "parquet", "jsonl", "xlsx"])
@quick
@given(
    rows=st.lists(
        st.tuples(
            st.floats(-1e12, 1e12).map(lambda number: round(number, 3)) | st.just(np.nan),
            st.text('ab é,;"\n0', min_size=1, max_size=6).map(lambda text: f"<{text}>"),
        ),
        min_size=1,
        max_size=6,
    )
)
def test_what_is_written_reads_back(tmp_path, suffix, rows):
    frame = pd.DataFrame(rows, columns=["number", "words"])
    path = save(tmp_path / f"out.{suffix}", frame, frame)
    schema = Schema("regression", [Column("number", "number"), Column("words", "text")], [])
    [batch] = read_rows(schema, path)
    expected = pd.concat([frame, frame], ignore_index=True)
    pd.testing.assert_frame_equal(batch.X, expected, check_exact=True)


@quick
@given(cells=st.lists(st.text("'=+-@(a1,\"\n ", max_size=5), min_size=1, max_size=8))
def test_the_escape_can_be_undone(tmp_path, cells):
    path = save(tmp_path / "out.csv", pd.DataFrame({"=name": cells}))
    assert read_written(path).to_dict("list") == {"=name": cells}


def test_formulas_stay_text(tmp_path):
    frame = pd.DataFrame({"label": FORMULAS + PLAIN, "number": -1.5})
    written = pd.read_csv(save(tmp_path / "out.csv", frame), dtype=str)
    assert written.label.tolist() == [f"'{cell}" for cell in FORMULAS] + PLAIN
    assert written.label.tolist() == list(map(spreadsheet_text, frame.label))
    assert set(written.number) == {"-1.5"}
    sheet = openpyxl.load_workbook(save(tmp_path / "out.xlsx", frame)).active
    assert [(cell.value, cell.data_type) for cell in sheet["A"][1:]] == [
        (cell, "s") for cell in FORMULAS + PLAIN
    ]


def test_large_and_small_batches_keep_their_order(tmp_path):
    frame = pd.DataFrame({"a": np.arange(30_005)})
    path = save(tmp_path / "out.csv", frame[:15_000], frame[15_000:15_005], frame[15_005:])
    pd.testing.assert_frame_equal(pd.read_csv(path), frame)


def test_standard_output(capsys):
    save(None, pd.DataFrame({"a": ["é", None], "b": [True, False], "c": [0.1, np.nan]}))
    assert capsys.readouterr().out == "a,b,c\né,True,0.1\n,False,\n"


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_a_late_failure_keeps_the_earlier_file(write, suffix):
    path = write("earlier", f"out.{suffix}")
    with pytest.raises(InputError, match="late"), table_writer(path) as put:
        put(pd.DataFrame({"a": [1]}))
        raise InputError("late")
    assert (list(path.parent.iterdir()), path.read_text()) == ([path], "earlier")


def test_unknown_formats_and_overfull_sheets_are_refused(tmp_path):
    with pytest.raises(InputError, match="end its name in"):
        save(tmp_path / "out.xls")
    with pytest.raises(InputError, match="1,048,576 rows"):
        save(tmp_path / "out.xlsx", pd.DataFrame({"a": np.zeros(1_048_576)}))
