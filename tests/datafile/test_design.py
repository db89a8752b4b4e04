import openpyxl
import pandas as pd
import pytest

from simstudy.datafile.design import read_design
from simstudy.errors import DataError
from simstudy.literals import decided

CLEAN = 'n,share,ns\n10,0.5,"(4, 4)"\n20,1,"(2, 3, 4)"\n'
ROWS = [{"n": 10, "share": 0.5, "ns": (4, 4)}, {"n": 20, "share": 1, "ns": (2, 3, 4)}]


@pytest.fixture
def read(tmp_path):
    def run(content):
        (tmp_path / "design.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return decided(read_design(tmp_path / "design.csv"))

    return run


SAME = {
    "clean": (CLEAN, [2, 3]),
    "decimal commas": ("n;share;ns\n10;0,5;(4, 4)\n20;1,0;[2,3,4]\n", [2, 3]),
    "a title and blank rows": ("Design, second draft\n\n" + CLEAN.replace("\n20", "\n,,\n20"), [4, 6]),
    "a title of one word": ("Design,,\n" + CLEAN, [3, 4]),
    "pandas's index": (',n,share,ns\n0,10.0,0.5,"(4, 4)"\n1,20.0,1.0,"(2, 3, 4)"\n', [2, 3]),
    "R's row names": ('n\tshare\tns\n"1"\t10\t0.5\t(4, 4)\n"2"\t20\t1\t(2, 3, 4)\n', [2, 3]),
    "an empty last column": (CLEAN.replace("\n", ",\n"), [2, 3]),
}


@pytest.mark.parametrize(("content", "lines"), SAME.values(), ids=SAME)
def test_untidy_designs_read_as_the_clean_one(read, content, lines):
    assert repr(read(content)) == repr((ROWS, lines))  # repr tells 1 from 1.0


COLUMNS = {
    "words that YAML takes for booleans": (["NO", "off", "yes"], ["NO", "off", "yes"]),
    "codes": (["007", "12"], ["007", "12"]),
    "numbers among text": (["auto", "0.5", "NA"], ["auto", 0.5, "NA"]),
    "numbers": (["-.5", "1e3", "", "NA", "inf"], [-0.5, 1000, None, None, float("inf")]),
    "a long seed": (["12345678901234567891", "1"], [12345678901234567891, 1]),
    "booleans": (["TRUE", "false", ""], [True, False, None]),
    "true among text": (["true", "estimated"], ["true", "estimated"]),
    "null as a word": (["null"], ["null"]),
    "sizes": (["10", "[10, 20]", "[5]", "[[1, 0.5], [0.5, 1]]"], [10, (10, 20), (5,), ((1, 0.5), (0.5, 1))]),
    "text in brackets": (["(none)", "(a) or (b)"], ["(none)", "(a) or (b)"]),
}


@pytest.mark.parametrize(("cells", "values"), COLUMNS.values(), ids=COLUMNS)
def test_a_columns_cells_keep_their_type(read, cells, values):
    rows, _ = read("n\tvalue\n" + "".join(f"1\t{cell}\n" for cell in cells))
    assert repr([row["value"] for row in rows]) == repr(values)


def test_sizes_that_add_up_by_chance_are_kept(read):
    assert len(read("row,n\na,10\nb,20\nc,30\nmean,60\n")[0]) == 4


def test_a_single_column(read):
    assert read("share\n0,5\n0,25\n") == ([{"share": 0.5}, {"share": 0.25}], [2, 3])


def test_a_workbook_and_parquet(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Design"], [], ["n", "share", "ns"], [10, 0.5, "(4, 4)"], [20, 1, "(2, 3, 4)"]):
        book.active.append(row)
    book.save(tmp_path / "design.xlsx")
    pd.DataFrame(ROWS).to_parquet(tmp_path / "design.parquet")
    assert repr(read_design(tmp_path / "design.xlsx")) == repr((ROWS, [4, 5]))
    assert repr(read_design(tmp_path / "design.parquet")) == repr((ROWS, [1, 2]))


REFUSED = {
    "no header": ("10,0.5\n20,1\n", "no header"),
    "no rows": ("n,share\n", "no rows"),
    "a repeated name": ("n,n\n1,2\n", "both named 'n'"),
    "a column without a name": ("n,,share\n1,2,3\n", "Column 2 .* no name"),
    "a tuple without quotes": ("n,ns\n1,(4, 4)\n", "Row 2 .* needs quotes"),
    "decimal commas in a tuple": ("share;mu\n0,5;(0,5, 1,5)\n", "decimal points inside brackets"),
    "decimals or thousands": ("n;mu\n1.000;1\n", "row 2 holds '1.000', .* Save the design as"),
    "an accountant's negative": ("n,mu\n1,(1.25)\n", "minus sign"),
    "totals": ("row,n\na,10\nb,20\nc,30\nTotal,60\n", "row 5 holds 'Total' beside a sum"),
    "an error cell": ("n,mu\n1,#DIV/0!\n", "row 2 holds '#DIV/0!'"),
    "two decimal marks": ("n;mu\n1;0,5\n2;0.7\n", "one decimal mark"),
    "another encoding": ("n,town\n1,Köln\n".encode("cp1252"), "not utf-8 text. Save the design as"),
}


@pytest.mark.parametrize(("content", "message"), REFUSED.values(), ids=REFUSED)
def test_what_is_wrong_or_ambiguous_is_named(read, content, message):
    with pytest.raises(DataError, match=message):
        read(content)
