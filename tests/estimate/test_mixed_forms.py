"""Plain and block-wise code, labelled results and unusual data, in each other's company."""

from collections import namedtuple

import numpy as np
import pandas as pd
import pytest

import simstudy
from simstudy.errors import ConfigError, RunError

Pair = namedtuple("Pair", "x y")
LABELLED = pd.Series({"a": 0.0, "b": 10.0})


def scenario(truth=None, data=lambda rng, n: rng.normal([0, 10], 1, (n, 2))):
    return type("Known", (), {"truth": truth, "draw": lambda self, rng, n: data(rng, n)})


def means(x):
    return x.mean(axis=0)


@simstudy.blockwise
def block_means(x):
    return x.mean(axis=1)


def assert_alike(rows, column="estimate"):
    first, *others = (own[column].to_numpy() for _, own in rows.groupby("estimator", observed=True))
    assert others and np.isfinite(first).all()
    for other in others:
        np.testing.assert_allclose(other, first)


@pytest.mark.parametrize("truth", [LABELLED, dict(LABELLED)], ids=["series", "dict"])
def test_the_columns_of_a_blocks_frame_are_matched_by_name(workspace, truth):
    @simstudy.blockwise
    def reordered(x):
        return {"estimate": pd.DataFrame(x.mean(axis=1)[:, ::-1], columns=["b", "a"])}

    def plain(x):
        return pd.Series(means(x), ["a", "b"])

    assert_alike(workspace.rows(scenario=scenario(truth), estimators=[plain, reordered]))


@pytest.mark.parametrize(
    ("truth", "result", "reason"),
    [
        (np.zeros(2), pd.Series([9.0, 0, 10]), "wrong shape"),
        (LABELLED, pd.DataFrame({"term": ["a", "b", "a"], "estimate": [0.0, 10, 9]}), "'a' twice"),
    ],
    ids=["an unnamed intercept", "a term twice"],
)
def test_terms_that_cannot_be_matched_are_refused(workspace, truth, result, reason):
    with pytest.raises(RunError, match=reason):
        workspace.run(scenario=scenario(truth), estimators=[lambda x: result])


def test_blockwise_code_gets_a_labelled_truth_as_an_array(workspace):
    @simstudy.blockwise
    def distance(estimate, truth):
        return ((estimate - truth) ** 2).sum(axis=1)

    @simstudy.blockwise
    def oracle(x, *, truth):
        return (x - truth).mean(axis=1) + truth

    rows = workspace.rows(
        scenario=scenario(LABELLED), estimators=[means, block_means, oracle], metrics=[distance]
    )
    assert_alike(rows, "distance")


@pytest.mark.parametrize("mark", [lambda metric: metric, simstudy.blockwise], ids=["plain", "blockwise"])
def test_what_a_blocks_result_has_for_all_rows_reaches_a_metric_whole(workspace, mark):
    @simstudy.blockwise
    def fit(x):
        errors = np.where(x[:, 0, 0] > 0, "declined", None)
        return {"estimate": x[:, 0, 1], "df": np.array(4), "error": errors, "extra": {"knots": np.arange(3)}}

    def shifted(*, result):
        return result["estimate"] + result["extra"]["knots"].sum()

    rows = workspace.rows(scenario=scenario(10.0), estimators=[fit], metrics=[mark(shifted)])
    assert 0 < rows["error"].count() < len(rows)
    np.testing.assert_allclose(rows["shifted"], rows["estimate"] + 3)


def test_a_blockwise_metric_shares_a_step_with_estimators_though_some_rows_fail(workspace):
    @simstudy.shared
    def noise(x, rng):
        return np.array([each.normal() for each in rng])

    @simstudy.blockwise
    def fit(x):
        return {"estimate": noise(x), "error": np.where(x[:, 0, 0] > 0, "declined", None)}

    @simstudy.blockwise
    def again(*, data):
        return noise(data)

    rows = workspace.rows(scenario=scenario(0.0), estimators=[fit], metrics=[again])
    np.testing.assert_array_equal(rows["again"], rows["estimate"])


def test_a_metric_cannot_alter_the_result_for_the_next(workspace):
    def alters(*, result):
        result.pop("estimate")[:] = 0
        return 0

    def second(*, result):
        return result["estimate"][1]

    estimators = [lambda x: {"estimate": means(x)}]
    rows = workspace.rows(scenario=scenario(LABELLED), estimators=estimators, metrics=[alters, second])
    rows = rows.query("estimand == 'b'")
    np.testing.assert_array_equal(rows["second"], rows["estimate"])


@pytest.mark.parametrize(
    "data",
    [lambda rng, n: Pair(*rng.normal(size=(2, n))), lambda rng, n: np.ma.masked_less(rng.normal(size=40), 0)],
    ids=["named tuple", "masked array"],
)
def test_a_block_of_plain_data_sets_keeps_their_form(workspace, data):
    def plain(*samples):
        return samples[-1].mean(axis=-1)

    block = simstudy.blockwise(lambda *samples: plain(*samples))
    assert_alike(workspace.rows(scenario=scenario(data=data), estimators=[plain, block]))


def test_data_that_cannot_be_copied_are_refused(workspace):
    with pytest.raises(ConfigError, match="cannot be copied"):
        workspace.run(scenario=scenario(data=lambda rng, n: (value for value in rng.normal(size=n))))


@pytest.mark.parametrize(
    "metric",
    [
        lambda truth, estimate: estimate - truth,
        lambda y_true, y_pred: y_pred - y_true,
        lambda result, true=None: result - true,
        lambda estimate, centre=3.0: estimate - centre,
        lambda estimate, scenario: estimate - scenario.shift,
        lambda estimate, truth, data: data.mean() - truth,
        lambda estimate, truth, *, data=None: data.mean() - truth,
        lambda data, truth: data.mean() - truth,
    ],
    ids=["truth first", "scikit-learn", "other names", "an option", "scenario", "third", "default", "data"],
)
def test_a_metrics_arguments_get_what_their_names_say(workspace, metric):
    rows = workspace.rows(**{"scenario.shift": 3.0}, metrics={"gap": metric})
    np.testing.assert_allclose(rows["gap"], rows["estimate"] - 3)
