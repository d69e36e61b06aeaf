"""One table, saved in the ways that people save tables."""

import gzip
import io
import json
import zipfile

import pandas as pd
import pytest

from mlrun_cli.errors import InputError

TABLE = pd.DataFrame(
    {
        "size": [1.5, -2.25, 1300.75, 4.5, 5.0, 6.5],
        "town": ["Zürich", "Malmö", "Zürich", "Zürich", "Malmö", "Malmö"],
        "price": [1200.0, 950.0, 31000.0, 4000.0, 15.0, 2500.0],
        "y": ["no", "yes", "no", "yes", "no", "yes"],
    }
)
CLEAN = TABLE.to_csv(index=False)
HEADER, BODY = CLEAN.split("\n", 1)


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook(start=0, **sheets):
    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer, engine="openpyxl") as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False, startrow=start, startcol=start)
    return buffer.getvalue()


def ods():
    def cell(value):
        kind = "string" if isinstance(value, str) else f'float" office:value="{value}'
        text = f"<text:p>{value}</text:p>"
        return f'<table:table-cell office:value-type="{kind}">{text}</table:table-cell>'

    rows = "".join(
        f"<table:table-row>{''.join(map(cell, row))}</table:table-row>"
        for row in [TABLE.columns, *TABLE.to_numpy()]
    )
    content = f'<document><table:table table:name="a">{rows}</table:table></document>'
    mimetype = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped(mimetype=mimetype, **{"content.xml": content, "META-INF/manifest.xml": "<a/>"})


def with_prices(spell):
    return TABLE.assign(price=TABLE.price.map(spell))


FORMS = {
    "semicolons": TABLE.to_csv(index=False, sep=";"),
    "tabs": TABLE.to_csv(index=False, sep="\t"),
    "bars": TABLE.to_csv(index=False, sep="|"),
    "aligned": TABLE.to_string(index=False),
    "comma and space": CLEAN.replace(",", ", "),
    "quotes after a space": TABLE.to_csv(index=False, quoting=1).replace(",", ", "),
    "decimal commas": TABLE.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": TABLE.to_csv(index=False, decimal=","),
    "dollars": with_prices("${:,.0f}".format).to_csv(index=False),
    "thousands points": with_prices(lambda price: f"{price:,.0f} €".replace(",", ".")).to_csv(
        index=False, sep=";", decimal=","
    ),
    "units in cells": with_prices("{:.0f} mm".format).to_csv(index=False),
    "brackets": CLEAN.replace("-2.25", "(2.25)"),
    "minus sign": CLEAN.replace("-", "−"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "empty rows": f"\n{HEADER}\n,,,\n\n{BODY},,,\n  \n",
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "title": f"Prices, by town\n\n{CLEAN}",
    "padded title": f"Prices,,,\nExported,2024-05-01,,\n,,,\n{CLEAN}",
    "comments": f"# Made by a script\n# On Monday\n{CLEAN}",
    "sep line": "sep=;\n" + TABLE.to_csv(index=False, sep=";"),
    "rows end in a comma": f"{HEADER}\n" + BODY.replace("\n", ",\n"),
    "header ends in a comma": f"{HEADER},\n{BODY}",
    "units row": f"{HEADER}\nm2,,EUR,\n{BODY}",
    "totals row": f"{CLEAN}1316,Total,39665,\n",
    "averages row": f"{CLEAN}219.33,Average,6611,\n",
    "two header rows": f"House,Place,Sale,Outcome\n{CLEAN}",
    "header again": CLEAN.replace("4.5,", f"{HEADER}\n4.5,"),
    "padded names": f"size , town,price,Y \n{BODY}",
    "saved index": TABLE.to_csv(),
    "r row names": f"{HEADER}\n" + "".join(f"{n},{row}\n" for n, row in enumerate(BODY.split(), 1)),
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped(**{"a/table.csv": CLEAN, "__MACOSX/._table.csv": "", "README": "Hello"}),
    "parquet": TABLE.astype({"town": "category", "price": int}).to_parquet(),
    "json lines": TABLE.to_json(orient="records", lines=True),
    "json array": json.dumps(TABLE.to_dict("records"), indent=1),
    "xlsx": workbook(data=TABLE),
    "xlsx with notes": workbook(2, notes=pd.DataFrame({"Read me": ["Hello"]}), data=TABLE),
    "ods": ods(),
    "arff": "% Note\n@RELATION t\n@attribute size real\n@attribute 'town' string\n"
    f"@attribute price numeric\n@attribute y {{no, yes}}\n@data\n{BODY}",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_table(load, form):
    dataset = load(FORMS[form])
    pd.testing.assert_frame_equal(dataset.X, TABLE.drop(columns="y"))
    assert list(dataset.y) == list(TABLE.y)


@pytest.mark.parametrize("form", ["title", "units row", "totals row", "empty rows", "cp1252"])
def test_a_repair_is_reported(load, form):
    assert not load(CLEAN).notices
    assert load(FORMS[form]).notices


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b,y\n1,2,p\n3,4,q,9\n5,6,p\n", "line 3: 4 values, but the table has 3 columns"),
        ("a,b,y\n1,2,p\n\n3,q\n5,6,p\n", "line 4: 2 values"),
        ('a,b,y\n1,"x\nz",p\n2,w,q\n3,q\n5,6,p\n7,8,q\n', "line 5: 2 values"),
        ("x,y,y\n1,2,3\n", '2 columns are named "y"'),
        ("a,b,y\nmm,kg,class\n1,2,p\n3,4,q\n5,6,p\n", "line 2"),
        (
            "a,b,y\n" + "".join(f"{n},{n * n},p\n" for n in range(1, 8)) + "28,140,q\n",
            "line 9: .*totals",
        ),
        ("a;y\n1,200;p\n3,400;q\n", 'line 2, column "a".*\n.*dataset.decimal'),
        ('# Exported\n{"a": 1, "y": 1}\n', "line 1: not valid JSON"),
        ("", "is empty"),
        ("a,y\n", "no rows"),
        (bytes(range(256)) * 20, "not a table"),
        ("<!DOCTYPE html><html>", "web page"),
        (FORMS["gzip"][:40], "damaged"),
        (FORMS["parquet"][:-20], "damaged"),
        (FORMS["xlsx"][:900], "damaged"),
        (zipped(one="a", two="b"), "holds one, two"),
        (workbook(first=TABLE, second=TABLE), "several sheets: first, second"),
        ('{"a": 1, "y": 1}\n{"a": 2,\n', "line 2: not valid JSON"),
    ],
    # Archives hold the time, and parallel test processes must agree on every id.
    ids=lambda value: repr(value)[:30] if isinstance(value, str) else "bytes",
)
def test_a_fault_is_named(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


def test_a_bad_cell_in_a_wide_table_is_named_by_its_line(load, small_blocks):
    lines = [",".join(map(str, range(row, row + 300))) for row in range(200)]
    header = ",".join([*(f"x{n}" for n in range(299)), "y"])
    assert load("\n".join([header, *lines])).X.x7.tolist() == list(range(7, 207))
    lines[150] = lines[150].replace(",157,", ",l57,")
    with pytest.raises(InputError, match='line 152, column "x7"'):
        load("\n".join([header, *lines]))


def test_keys_settle_what_is_in_doubt(load):
    assert load("a;y\n1,200;p\n3,400;q\n", decimal=",").X.a.tolist() == [1.2, 3.4]
    assert load("a;y\n1,200;p\n3,400;q\n", decimal=".").X.a.tolist() == [1200, 3400]
    assert load("a::y\n1::p\n2::q\n", separator="::").X.a.tolist() == [1, 2]
    assert list(load("a,y\n1,да\n2,нет\n".encode("cp1251"), encoding="cp1251").y) == ["да", "нет"]
    assert len(load(workbook(first=TABLE, second=TABLE[:4]), sheet="second").X) == 4


def test_blank_names_are_not_duplicates(load):
    assert list(load("a,,,y\n1,2,3,p\n4,5,6,q\n").X) == ["a", "column_2", "column_3"]


@pytest.mark.parametrize(
    "rows", ["6,148,1\n1,85,0\n8,183,1\n", "?,M,1\n2,F,0\n3,M,1\n", "1,2,3\n3,1,2\n2,2,3\n"]
)
def test_a_first_row_of_data_is_never_a_header(load, rows):
    assert len(load(rows, "regression", columns=["a", "b", "y"]).X) == 3
    assert len(load(rows, "regression", target="column_3").X) == 3
    with pytest.raises(InputError, match=r"no header.*dataset.columns"):
        load(rows)


def test_numbers_can_be_names(load):
    assert list(load("0,1,2,y\n.5,.2,.1,p\n.1,.3,.9,q\n").X) == ["0", "1", "2"]


def test_columns_never_turn_a_header_into_data(load):
    assert len(load(CLEAN, columns=["size", "town", "price", "y"]).X) == 6
    assert len(load(CLEAN, columns=["a", "b", "c", "y"]).X) == 6


@pytest.mark.parametrize(
    "text", ["é", "±§¶", "→✓★", "😡🔥", "猫", "да", "ÅÄÖ", "€ °", "µ²", "ß…", "ñ¿¡"]
)
def test_short_utf8_is_never_taken_for_another_encoding(load, text):
    dataset = load(f"{text},y\n1,{text}\n2,q\n")
    assert (dataset.y[0], dataset.X.columns[0]) == (text, text)


def test_a_stray_quote_swallows_no_row(load):
    dataset = load('y\ttext\nham\t"Hi there\nspam\tWin\nham\tShe said "no" twice\nham\t"Bye" now\n')
    assert dataset.X.text.tolist() == ['"Hi there', "Win", 'She said "no" twice', '"Bye" now']


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_blocks_may_end_anywhere(load, small_blocks, encoding):
    notes = [f'café "{n}",\nand a second line of words' for n in range(60)]
    frame = pd.DataFrame({"a": [n / 4 for n in range(60)], "note": notes, "y": ["p", "q"] * 30})
    dataset = load(frame.to_csv(index=False, lineterminator="\r\n").encode(encoding))
    pd.testing.assert_frame_equal(dataset.X, frame[["a", "note"]])


def test_sparse_arff_and_svmlight_fill_in_zeros(load):
    arff = "@relation t\n@attribute a real\n@attribute y {n,p}\n@data\n{0 2}\n{1 p}\n?,'p'\n"
    dataset = load(arff)
    assert (dataset.X.a.fillna(-1).tolist(), list(dataset.y)) == ([2, 0, -1], ["n", "p", "p"])
    dataset = load("+1 1:0.5 3:2\n-1 2:4\n", target=[])
    assert dataset.X.to_dict("list") == {"x1": [0.5, 0], "x2": [0, 4], "x3": [2, 0]}
    assert list(dataset.y) == [1, -1]


def test_size_limits_hold_for_packed_files_too(load, monkeypatch, small_blocks):
    monkeypatch.setattr("mlrun_cli.data.table.MAX_CELLS", 1000)
    monkeypatch.setattr("mlrun_cli.data.opening.MAX_LINE_BYTES", 2000)
    long = gzip.compress(b"a,y\n" + b"1,p\n2,q\n" * 5000)
    with pytest.raises(InputError, match=r"too large.*\n.*dataset.rows"):
        load(long)
    assert len(load(long, rows=300).X) == 300
    with pytest.raises(InputError, match="a line of more than"):
        load(gzip.compress(b"a" * 5000))
