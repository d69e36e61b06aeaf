"""What columns are taken to mean."""

import unicodedata

import numpy as np
import pandas as pd
import pytest

from mlrun_cli.errors import InputError, SettingError


def table(cells, name="a"):
    labels = [f"class {at % 2}" for at in range(len(cells))]
    return pd.DataFrame({name: cells, "other": 1, "y": labels}).to_csv(index=False)


def said(dataset):
    return " ".join(notice.message for notice in dataset.notices)


def test_markers_are_missing_only_among_numbers(load):
    assert load(table(["None", "Mild", "NA", "?"])).X.a.tolist() == ["None", "Mild", "NA", "?"]
    assert load(table(["1", "NA", "n/a", "?", "", "2"])).X.a.isna().sum() == 4
    assert load(table(["1", "-999.0", "x", "2"]), missing=["-999", "x"]).X.a.isna().sum() == 2


def test_codes_keep_their_zeros(load):
    assert load(table(["01", "001", "1", "01"])).schema.features[0].levels == ["001", "01", "1"]
    assert list(load(table(["007", "1.50"]), id="a").ids) == ["007", "1.50"]


@pytest.mark.parametrize("late", ["007", "12345678901234567"])
def test_the_type_is_decided_on_the_whole_column(load, small_blocks, late):
    dataset = load(table(["7", "8"] * 200 + [late]))
    assert dataset.schema.features[0].levels == sorted([late, "7", "8"])
    assert load(table(["7", "NA"] * 200 + ["7.5"])).X.a.sum() == 1407.5


@pytest.mark.parametrize("cell", ["12O0", "12O", "1.2.3", "see note", "<5", "inf", "3 kg"])
@pytest.mark.parametrize("count", [12, 9999])
def test_one_bad_cell_is_named(load, cell, count):
    cells = [str(n * 3) for n in range(count)]
    cells.insert(7, cell)
    with pytest.raises(InputError, match=f'line 9, column "a": "{cell}" is not a'):
        load(table(cells))


def test_a_late_fault_has_its_line(load, small_blocks):
    with pytest.raises(InputError, match='line 402, column "a": "12O0"'):
        load(table([*map(str, range(400)), "12O0"]))


def test_decimal_commas_hold_through_a_long_file(load, small_blocks):
    content = "a;y\n1,5;q\n" + "1,234;p\n" * 200 + "1.300,75;q\n"
    assert load(content).X.a.tolist() == [1.5, *[1.234] * 200, 1300.75]


def test_mixed_units_are_refused(load):
    with pytest.raises(InputError, match='"18 cm" is not a number in mm'):
        load(table(["181 mm", "190 mm", "18 cm", "175 mm"]))


@pytest.mark.parametrize(
    "cells", [["0", "1", "2", "3+"], ["1st", "2nd", "3rd"], ["4G", "5G", "LTE"]]
)
def test_labels_with_digits_are_categories(load, cells):
    assert load(table(cells * 10)).schema.features[0].levels == cells


def test_spellings_merge_but_codes_do_not(load):
    dataset = load(table(["Male", "male", "male ", "female", "male."]))
    assert dataset.schema.features[0].levels == ["female", "male"]
    assert '"Male" as "male"' in said(dataset)
    assert load(table(["a", "A", "Aa", "aa"])).X.a.nunique() == 4


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-02-01", "2024-12-25"],
        ["1/2/2024", "25/12/2024"],
        ["02/01/24", "12/25/24"],
        ["01.02.2024", "25.12.2024"],
        ["1 Feb 2024", "December 25, 2024"],
        ["2024-02-01T01:00:00+01:00", "2024-12-25T00:00:00Z"],
    ],
)
def test_dates(load, cells):
    assert load(table([*cells, ""])).X.a.tolist() == [
        pd.Timestamp(2024, 2, 1),
        pd.Timestamp(2024, 12, 25),
        pd.NaT,
    ]


def test_doubtful_dates_are_refused(load):
    doubtful = table(["01/02/2024", "03/04/2024"])
    with pytest.raises(InputError, match=r"dataset.date_order"):
        load(doubtful)
    assert load(doubtful, date_order="month_first").X.a[0] == pd.Timestamp(2024, 1, 2)
    with pytest.raises(InputError, match='line 4, column "a": "12/25/2024"'):
        load(table(["25/12/2024", "26/12/2024", "12/25/2024"]))


def test_sets_and_text(load):
    assert load(table(["a|b", "b", "c|a"])).schema.features[0].levels == ["a", "b", "c"]
    assert load(table(["x; z", "z"]), types={"a": "set"}).X.a.tolist() == ["x|z", "z"]
    assert load(table(["free entry to win", "see you at six"])).schema.features[0].type == "text"


@pytest.mark.parametrize("name", ["Id", "customer_id", "PassengerId", "Unnamed: 0", "index"])
def test_identifiers_are_left_out_unless_asked_for(load, name):
    content = table(range(1, 21), name)
    dataset = load(content)
    assert dataset.left_out == {name: "identifier"}
    assert name in said(dataset)
    assert name in load(content, features=[name]).X


def test_what_is_and_is_not_an_identifier(load):
    assert "a" not in load(table([f"u{n}x" for n in range(30)])).X
    assert "PASSENGERID" not in load(table(range(1, 21), "PASSENGERID")).X
    assert "lipid" in load(table(range(1, 41, 2), "lipid")).X
    for name in ("x", "acid", "paid"):
        assert name in load(table(range(1, 21), name)).X


def test_accents_in_text_read_alike_however_they_are_stored(load):
    texts = ["un café crème", "", "ガラス 한국"]
    stored_apart = [unicodedata.normalize("NFD", text) for text in texts]
    assert load(table(stored_apart), types={"a": "text"}).X.a.fillna("").tolist() == texts


def test_names_match_loosely_unless_two_would(load):
    assert load("a,Species \n1,p\n2,q\n", target="species").schema.targets[0].name == "Species"
    with pytest.raises(SettingError, match="could be column"):
        load("Kind,KIND,a\np,q,1\nq,p,2\n", target="kind")
    with pytest.raises(SettingError, match='Did you mean "price"'):
        load("a,price\n1,2\n", target="prise")


def test_the_task_comes_from_the_target(load):
    def rows(values):
        return "a,y\n" + "".join(f"1,{value}\n" for value in values)

    assert load(rows([0, 1.0])).schema.classes == [0, 1]
    assert load(rows([0.5, 1, 2])).schema.task == "regression"
    assert load(rows(range(21))).schema.task == "regression"
    with pytest.raises(SettingError, match=r"task: .*3 different whole numbers"):
        load(rows([1, 2, 3]))
    assert load(rows([1, 2, 3]), "classification").y.dtype == np.int64
    assert load(rows([1, 2, 3]), types={"y": "category"}).schema.classes == [1, 2, 3]
    with pytest.raises(InputError, match="is not a number"):
        load(rows("pq"), "regression")


def test_a_blank_target_leaves_its_row_out(load):
    dataset = load("a,y\n1,p\n2,\n3,q\n")
    assert (dataset.X.a.tolist(), list(dataset.row_numbers)) == ([1, 3], [1, 3])
    assert "1 row with no target" in said(dataset)


@pytest.mark.parametrize(
    ("labels", "given", "expected"),
    [
        ("1 1 0", None, 1),
        ("Yes Yes No", None, "Yes"),
        ("Cardiac NonCardiac NonCardiac", None, "Cardiac"),
        ("1 0 0", "0", 0),
        ("TRUE FALSE FALSE", "false", "FALSE"),
    ],
)
def test_positive_class(load, labels, given, expected):
    content = "a,y\n" + "".join(f"1,{label}\n" for label in labels.split())
    assert load(content, positive_class=given).schema.positive_class == expected


def test_groups_times_and_weights(load):
    content = "g,t,w,a,y\n10,13/1/2024,1,1,p\n9,2/1/2024,2,2,q\n10,13/1/2024,0,3,p\n"
    dataset = load(content, group="g", time="t", weight="w")
    assert list(dataset.X) == ["a"]
    assert (list(dataset.groups), list(dataset.times)) == ([1, 0, 1], [1, 0, 1])
    assert list(dataset.weights) == [1, 2, 0]
    with pytest.raises(InputError, match='line 3, column "w"'):
        load(content.replace(",2,2", ",-2,2"), weight="w")
    with pytest.raises(InputError, match='line 3, column "g": a blank'):
        load(content.replace("\n9,", "\n,"), group="g")


def test_derived_columns(load):
    content = "Sent,got,y\n1,2,1.5\n3,0,2.5\n"
    schema = load(content, derive={"ratio": "sent / got"}, features=["ratio"]).schema
    assert schema.feature_names == schema.formula_only == ["sent", "got"]
    dataset = load(content, derive={"twice": "2 * y"}, target="twice", task="regression")
    assert (list(dataset.y), list(dataset.X)) == ([3, 5], ["Sent", "got"])
    with pytest.raises(SettingError, match="computed from the target"):
        load(content, derive={"leak": "y + 1"})


def test_a_test_file_teaches_nothing(load, write):
    test = write("y,a\nq,green\np,Red\n", "test.csv")
    dataset = load("a,y\nred,p\nblue,q\n", test_path=str(test))
    assert (dataset.test_rows, dataset.X.a.tolist()) == (2, ["red", "blue", "green", "red"])
    assert dataset.schema.features[0].levels == ["blue", "red"]
