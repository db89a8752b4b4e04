import gzip
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from simstudy.datafile.labels import groups
from simstudy.datafile.numbers import numbers
from simstudy.datafile.source import read_table
from simstudy.datafile.table import ReadOptions
from simstudy.errors import DataError

CLEAN = "score,label\n-0.5,well\n1234.5,ill\n2,well\n"
SEMICOLONS = "score;label\n-0,5;well\n1234,5;ill\n2;well\n"
ROWS = [["score", "label"], [-0.5, "well"], [1234.5, "ill"], [2, "well"]]
EXPECTED = ([-0.5, 1234.5, 2], [False, True, False])


def columns(path, **options):
    table = read_table(path, ["score", "label"], ReadOptions(**options), others=False)
    return numbers(table["score"]).tolist(), groups(table["label"], "ill").is_case.tolist()


@pytest.fixture
def read(tmp_path):
    def run(content, **options):
        path = tmp_path / "data.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return columns(path, **options)

    return run


@pytest.fixture
def workbook(tmp_path):
    def write(**sheets):
        book = openpyxl.Workbook(write_only=True)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "data.XLSX")
        return tmp_path / "data.XLSX"

    return write


SAME = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": SEMICOLONS,
    "semicolons and points": CLEAN.replace(",", ";"),
    "Excel's UTF-8": "\ufeff" + SEMICOLONS.replace("\n", "\r\n"),
    "a mark before quotes": '\ufeff"score"' + CLEAN[5:],
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "blank rows": "\n\n" + CLEAN.replace("\n", "\n\n  \n,\n,,,\n"),
    "a title": 'Trial of a score, by label\n"Two\nlines"\n\n' + CLEAN,
    "a title that names a column": "score;\n" + SEMICOLONS,
    "Excel's separator line": "sep=;\n" + SEMICOLONS,
    "spaces and case": ' Score , "LABEL"\n -0.5 , Well\n1234.5, "ILL "\n2,well',
    "quoted decimal commas": 'score,label\n"-0,5",well\n"1234,5",ill\n2,well\n',
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "thousands points": SEMICOLONS.replace("1234", "1.234"),
    "thousands spaces and a true minus": SEMICOLONS.replace("1234", "1\u00a0234").replace("-", "−"),
    "per cent signs": "score;label\n-50 %;well\n123450,0%;ill\n200%;well\n",
    "currency signs": 'score,label\n-$0.50,well\n"$1,234.50",ill\n$2.00,well\n',
    "exponents": SEMICOLONS.replace("1234,5", "1,2345E+03"),
    "pandas's index": ",score,label\n0,-0.5,well\n1,1234.5,ill\n2,2,well\n",
    "R's row names": "score\tlabel\n1\t-0.5\twell\n2\t1234.5\till\n3\t2\twell\n",
    "R's quoted row names": '"score","label"\n"1",-0.5,"well"\n"2",1234.5,"ill"\n"3",2,"well"\n',
    "rows that end in a comma": CLEAN.replace("ll\n", "ll,\n"),
    "a header that ends in a comma": CLEAN.replace("label", "label,"),
    "a note of two lines": 'score,label,note\n-0.5,well,\n1234.5,ill,\n2,well,"a, b, c\nd, e, f"\n',
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_untidy_files_read_as_the_clean_one(read, content):
    assert read(content) == EXPECTED


REFUSED = {
    "empty": ("", "is empty"),
    "a header alone": ("score,label\n", "no rows of data"),
    "spaces between cells": ("score label\n1 ill\n", "--delimiter"),
    "a misspelt name": ("scores,label\n1,ill\n", "Did you mean 'scores'"),
    "a repeated name": ("score,label,score\n1,ill,2\n", "Columns 1 and 3 .* both named 'score'"),
    "two headers": ("Columns:,score,label\n" + CLEAN, "Rows 1 and 2 .* --header-row"),
    "a limit below a title": (
        "Title\n\n" + CLEAN + "\n \n<0.1,ill\n",
        "row 9 holds '<0.1', which is a limit",
    ),
    "full-width digits": (CLEAN + "５,ill\n", "row 5 holds '５', which is not a number"),
    "one per cent sign": (CLEAN + "5%,ill\n", "row 5 holds '5%'"),
    "one unquoted decimal comma": (CLEAN + "\n1,5,ill\n", "Row 6 .* has 3 cells where the header has 2"),
    "unquoted decimal commas": ("score,label\n1,5,ill\n2,5,well\n", "Row 2 .* has 3 cells"),
    "quoted row names and an empty last column": (
        '"score";"label";"note"\n"1";5;"ill";\n"2";3;"well";\n',
        "one cell more than the header. Add ';'",
    ),
    "two decimal marks": (SEMICOLONS + "0.7;ill\n", "row 2 holds '-0,5' but row 5 holds '0.7'"),
    "a comma for either": ('score,label\n987,well\n"1,234",ill\n', "row 3 holds '1,234', .* --decimal"),
    "a point beside whole numbers": (
        "score\tlabel\n987\twell\n1.234\till\n",
        "row 3 holds '1.234', .* --decimal",
    ),
    "a point between semicolons": ("score;label\n987;well\n1.234;ill\n", "row 3 holds '1.234', .* --decimal"),
    "a point beside decimal commas": (
        "score\tlabel\tdose\n987\twell\t0,5\n1.234\till\t1\n",
        "row 3 holds '1.234', .* --decimal",
    ),
    "an open quote": ('score,label,note\n1,well,\n2,ill,"5 inch\n3,ill,\n', "Row 3 .* never closed"),
    "row names and an empty last column": (
        "score\tlabel\tnote\n1\t5\till\t\n2\t3\twell\t\n",
        "one cell more",
    ),
    "the same between commas": ("score,label,note\nP1,5,ill,\nP2,3,well,\n", "one cell more"),
}


@pytest.mark.parametrize(("content", "message"), REFUSED.values(), ids=REFUSED)
def test_what_is_wrong_or_ambiguous_is_named(read, content, message):
    with pytest.raises(DataError, match=message):
        read(content)


def test_options_settle_what_is_ambiguous(read):
    doubtful = "score;label\n987;well\n1,234;ill\n"
    assert read(doubtful, decimal=",")[0] == [987, 1.234]
    assert read(doubtful, decimal=".")[0] == [987, 1234]
    assert read("Columns:,score,label\n" + CLEAN, header_row=2) == EXPECTED
    assert read(CLEAN.replace(",", " "), delimiter=" ") == EXPECTED


@pytest.mark.parametrize("delimiter", ",\t")
def test_three_decimals_are_not_taken_for_thousands(read, delimiter):
    assert read("score,label\n2.500,well\n1.234,ill\n".replace(",", delimiter))[0] == [2.5, 1.234]


def test_another_column_can_settle_the_decimal_mark(read):
    assert read("score;label;dose\n987;well;0,5\n1,234;ill;1\n")[0] == [987, 1.234]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
@pytest.mark.parametrize("rows_before", [0, 5000])
def test_other_encodings_need_the_option(read, encoding, rows_before):
    content = ("score,label,town\n" + "1,well,\n" * rows_before + "2,ill,Köln\n3,well,\n").encode(encoding)
    with pytest.raises(DataError, match="--encoding"):
        read(content)
    assert read(content, encoding=encoding)[0][-2:] == [2, 3]


@pytest.mark.parametrize("encoding", ["western", "hex"])
def test_an_encoding_must_be_one_of_text(read, encoding):
    with pytest.raises(DataError, match="--encoding must be a name"):
        read(CLEAN, encoding=encoding)


def test_missing_values(read):
    scores, _ = read(
        CLEAN + "".join(f"{word},ill\n" for word in ("", " ", "NA", "n/a", "NaN", "#N/A", "NULL", ".", ".a"))
    )
    assert_array_equal(scores, EXPECTED[0] + [np.nan] * 9)


def test_compressed_text(tmp_path):
    (tmp_path / "data.csv.gz").write_bytes(gzip.compress(SEMICOLONS.encode()))
    assert columns(tmp_path / "data.csv.gz") == EXPECTED


def test_a_workbook_with_a_title_and_numbers_as_text(workbook):
    rows = [[], ["Trial"], [None, " Score", "label"], [None, -0.5, "well"], [], [None, "1234.5", "ill"]]
    assert columns(workbook(notes=[["a", "b"]], empty=[], data=[*rows, [None, 2, "well"]])) == EXPECTED
    with pytest.raises(DataError, match="row 7 holds 'high'"):
        columns(workbook(data=[*rows, [None, "high", "well"]]))


@pytest.mark.parametrize("rows_before", [1, 300])
def test_a_workbooks_numbers_keep_their_value_beside_text(workbook, rows_before):
    rows = [["score", "label", "note"], *[[1.234, "well"]] * rows_before]
    assert columns(workbook(data=[*rows, ["1,5", "ill"]]))[0][-2:] == [1.234, 1.5]
    assert columns(workbook(data=[*rows, ["NA", "ill", "1,5"], [2, "ill", "1.5"]]))[0][0] == 1.234
    with pytest.raises(DataError, match=r"holds '1,234', .* --decimal"):
        columns(workbook(data=[*rows, [0.5, "well"], ["1,234", "ill"]]))


@pytest.mark.parametrize(
    "cells", [["987"] * 300 + ["1.234"], ["1.234"] * 300 + ["987"]], ids=["last", "first"]
)
def test_a_point_that_may_mark_thousands_is_refused_in_any_row(read, workbook, cells):
    rows = [ROWS[0], *([cell, "well"] for cell in cells), [cells[0], "ill"]]
    with pytest.raises(DataError, match=r"holds '1\.234', .* --decimal"):
        read("\n".join(map("\t".join, rows)))
    with pytest.raises(DataError, match=r"holds '1\.234', .* --decimal"):
        columns(workbook(data=rows))
    assert set(columns(workbook(data=rows), decimal=",")[0]) == {987, 1234}


def test_a_workbooks_error_cells_read_as_their_text(workbook):
    assert_array_equal(columns(workbook(data=[*ROWS, ["#N/A", "ill"]]))[0], [*EXPECTED[0], np.nan])
    for error in ("#DIV/0!", "#VALUE!", "#REF!"):
        for last in ([error, "ill"], [1, error]):
            with pytest.raises(DataError, match=f"row 5 holds '{error}'"):
                columns(workbook(data=[*ROWS, last]))


def test_several_sheets_need_the_option(workbook):
    path = workbook(first=ROWS[:3], second=ROWS)
    with pytest.raises(DataError, match=r"'first' or 'second'\. Choose one with --sheet"):
        columns(path)
    assert columns(path, sheet="Second") == EXPECTED


def test_parquet(tmp_path):
    frame = pd.DataFrame(ROWS[1:], columns=["Score", "label"], index=[5, 1, 9]).astype({"label": "category"})
    frame.to_parquet(tmp_path / "data.parquet")
    assert columns(tmp_path / "data.parquet") == columns(frame) == EXPECTED
    with pytest.raises(DataError, match="type datetime"):
        columns(frame.assign(Score=pd.Timestamp("2020-01-01")))


STORED = {
    "among text": [1.234, "NA", 2],
    "categories": pd.Categorical([1.234, None, 2]),
    "exact decimals": [Decimal("1.234"), None, Decimal(2)],
}


@pytest.mark.parametrize("scores", STORED.values(), ids=STORED)
def test_a_frames_numbers_keep_their_value_under_any_decimal_mark(scores):
    frame = pd.DataFrame({"key": [b"\xff"] * 3, "score": scores, "label": ["well", "ill", "ill"]})
    assert_array_equal(columns(frame, decimal=",")[0], [1.234, np.nan, 2])


@pytest.mark.parametrize("name", ["data.xlsx", "data.parquet", "data.csv.gz", "data.dta"])
def test_missing_and_damaged_files(tmp_path, name):
    with pytest.raises(DataError, match="There is no file"):
        columns(tmp_path / name)
    (tmp_path / name).write_text(CLEAN)
    with pytest.raises(DataError, match="cannot be read"):
        columns(tmp_path / name)
