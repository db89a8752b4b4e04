import csv
import math

import pandas as pd
import pytest

from simstudy.report import text
from simstudy.summarise.digits import percent, with_mcse
from simstudy.summarise.names import listing
from simstudy.summarise.spreadsheet import write_csv


@pytest.mark.parametrize(
    ("value", "mcse", "expected"),
    [
        (0.131075, 0.002372, "0.1311 (0.0024)"),
        (0.5, 0.00996, "0.500 (0.010)"),
        (-0.00001, 0.02, "0.000 (0.020)"),
        (12345.6, 234, "12350 (230)"),
        (1.2345e-12, 2.3e-14, "1.234e-12 (0.023e-12)"),
        (4.5678e20, 1.2e19, "4.57e20 (0.12e20)"),
        (0.5, 1e-17, "0.5 (0)"),
        (1.0, 0.0, "1 (0)"),
        (0.123456, math.nan, "0.123"),
        (math.inf, math.nan, "inf"),
        (math.nan, math.nan, "–"),
    ],
)
def test_the_mcse_sets_the_digits(value, mcse, expected):
    assert with_mcse(value, mcse) == expected


def test_a_percentage_is_0_or_100_only_if_exactly_so():
    shares = [0, 1e-6, 0.012, 0.27, 0.996, 0.99999, 1]
    assert [*map(percent, shares)] == ["0%", "<0.1%", "1.2%", "27%", "99.6%", ">99.9%", "100%"]


def test_long_lists_are_cut():
    assert listing(list("abc")) == "a, b and c"
    assert listing(list("abcde"), most=3) == "a, b and 3 more"


def test_csv_holds_no_formula(tmp_path):
    names = ["=1+1", "@a", "-x", " +y", "a\r=1", "-1.5", None]
    path = write_csv(pd.DataFrame({"=h": names, "value": -1.0}), tmp_path / "a.csv")
    with path.open(newline="") as file:
        first, second = zip(*csv.reader(file), strict=True)
    assert first == ("'=h", "'=1+1", "'@a", "'-x", "' +y", "a\r=1", "-1.5", "")
    assert set(second[1:]) == {"-1.0"}


def test_markup_is_escaped():
    assert text.markdown_text("<b>|$x *a* _b_ a_b\n") == r"&lt;b&gt;\|\$x \*a\* \_b\_ a_b "
    assert text.latex_text("a_b% $x μ² é 中") == r"a\_b\% \$x $\mu$\textsuperscript{2} \'{e} {[}U+4E2D]"
    assert text.terminal_text("a\x1b[31m\n") == "a [31m "
    assert text.file_stem("../Height(fpr=0.1)") == "height_fpr_0_1"
