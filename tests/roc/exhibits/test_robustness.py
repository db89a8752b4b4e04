import numpy as np

from simstudy.report.exhibits import exhibit_tables
from simstudy.report.terminal import headline
from tests.summarise.runs import results_of


def test_each_estimators_worst_ratio_and_where_it_occurs():
    nan = np.nan
    results = results_of(
        {"sharp": [1, 1], "steady": [1.5, 1.5], "picky": [nan, nan]},
        {"sharp": [8, 8], "steady": [2, 2], "picky": [4, nan]},
        labels=[{"scenario": "normal"}, {"scenario": "skewed"}],
        exhibits="robustness",
    )
    (table,) = exhibit_tables(results)
    columns = ["estimator", "worst_ratio", "where", "failure_rate_there", "worst_failure_rate"]
    assert table.data[columns].to_numpy().tolist() == [
        ["steady", 1.5, "normal", 0, 0],
        ["picky", 2, "skewed", 0.5, 1],
        ["sharp", 4, "skewed", 0, 0],
    ]
    assert "2.00 [50%]" in headline(results)
