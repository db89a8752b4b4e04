import numpy as np
import pandas as pd
import pytest

from estimators import EstimationError, delong, ee2, regression

X, Y = np.array([1, 2, 2]), np.array([2, 3])


@pytest.mark.parametrize(
    "form",
    [list, np.float32, np.uint8, np.ma.array, pd.Series, lambda values: pd.Series(values, dtype="Int64")],
)
def test_any_container_of_real_numbers(form):
    assert ee2(form(X), form(Y)).auc == 5 / 6
    assert regression.cpa(form([0, 0, 0, 1, 1]), form([*X, *Y])) == pytest.approx(5 / 6)


def test_a_masked_value_is_missing():
    x = np.ma.masked_equal([[1, 2, 2], [1, 999, 2]], 999)
    np.testing.assert_array_equal(ee2(x, [Y, Y]).auc, [5 / 6, np.nan])
    with pytest.raises(EstimationError, match="controls include a missing score"):
        delong(x[1], Y)
    with pytest.raises(ValueError, match="score has missing values"):
        regression.cpa(X, x[1])


@pytest.mark.parametrize("values", [X + 1j, np.array([1, "NaT", 2], "m8[D]"), [1, pd.NA, 2], list("abc")])
@pytest.mark.parametrize("method", [ee2, regression.cpa])
def test_other_values_are_refused(method, values):
    with pytest.raises(ValueError, match="must hold real numbers"):
        method(X, values)
