"""A metric that is added later gives exactly what it gives in a fresh run, whatever the result's form."""

import pytest

from tests.workspace import assert_same_rows

CODE = """
import pandas as pd

@dataclass(frozen=True)
class Known:
    def draw(self, rng, n):
        return rng.normal(size=n)

    truth = {truth}

@simstudy.shared
def noise(x, rng):
    return rng.normal()

def fit(x):
    tick("fit")
    return {returned}

def score(*, result, data):
    return float({score})
"""
NUMBER, VECTOR, DICT = "0.0", 'pd.Series({"a": 0.0, "b": 0.0})', '{"a": 0.0, "b": 0.0}'
STUDY = {"scenario": "mine.Known", "estimators": ["mine.fit"], "replications": 12}

# The truth, what the estimator returns, what the metric does, and whether the stored numbers suffice.
CASES = {
    "number": (NUMBER, "x[0]", "result", True),
    "vector": (VECTOR, "x[:2]", "result[1]", True),
    "entries": (DICT, '{"a": x[0], "b": {"estimate": x[1]}}', 'result["a"] * result["b"]["estimate"]', True),
    "a field beside a whole df": (NUMBER, '{"estimate": x[0], "df": 4}', 'result["estimate"]', True),
    "numpy boolean": (NUMBER, '{"estimate": 0.0, "extra": {"up": x[0] > 0}}', '~result["extra"]["up"]', True),
    "shared step": (NUMBER, "x[0]", "noise(data)", True),
    "frame": (VECTOR, 'pd.DataFrame({"estimate": x[:2]}, ["a", "b"])', 'result.loc["b", "estimate"]', False),
    "series for a dict": (DICT, 'pd.Series(x[:2], ["a", "b"])', "result.sum()", False),
    "dict for a vector": (VECTOR, '{"a": x[0], "b": x[1]}', 'result["b"]', False),
    "dict or nan": (NUMBER, '{"estimate": x[0]} if x[1] > 0 else np.nan', 'result["estimate"]', False),
    "whole number": (NUMBER, '{"estimate": x.argmax()}', 'data[result["estimate"]]', False),
    "booleans": (VECTOR, "x[:2] > 0", "(~result).sum()", False),
    "one df for all": (VECTOR, '{"estimate": x[:2], "df": 4.0}', 'result["df"]', False),
    "no extras": (NUMBER, '{"estimate": x[0]}', '"extra" in result', False),
}


@pytest.mark.parametrize(("truth", "returned", "score", "suffices"), CASES.values(), ids=CASES)
def test_a_later_metric_gives_what_a_fresh_run_gives(workspace, truth, returned, score, suffices):
    workspace.add(CODE.format(truth=truth, returned=returned, score=score))
    workspace.run(**STUDY)
    workspace.calls("fit")
    later = workspace.rows(**STUDY, metrics=["mine.score"])
    assert (workspace.calls("fit") < STUDY["replications"]) == suffices
    assert "metric_error" not in later
    assert_same_rows(later, workspace.rows(**STUDY, metrics=["mine.score"], output="fresh"))
