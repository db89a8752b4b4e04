"""Single estimators, scenarios and metrics."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.metrics import roc_auc_score

import estimators
from scripts.benchmark.peers import GRID
from scripts.benchmark.timing import Row, figure, timed
from simstudy import screen
from simstudy.config import catalog
from simstudy.plan.blocks import Blocks
from simstudy.plan.loading import builtin
from simstudy.plan.options import parameters_of
from tests.estimators import straightforward

RIVALS = ("kernel", "boxcox", "probit_ls", "min_distance", "rank_ml", "bayes_bootstrap")
INTERVALS = ("delong", "delong_logit", "bootstrap")
SIZES = (10, 100, 1000, 10_000, 100_000)


def against_scipy() -> Iterator[Row]:
    """At m = n = 50, with a curve's heights on the Levy grid."""
    x, y = _samples(50)
    for name in (*RIVALS, *INTERVALS):
        ours, our_values = timed(functools.partial(_evaluated, getattr(estimators, name), x, y), 5)
        theirs, their_values = timed(
            functools.partial(_one_by_one, getattr(straightforward, name), x[:20], y[:20])
        )
        ours, theirs = ours / len(x), theirs / len(their_values)
        yield {
            "estimator": name,
            "SciPy, µs": figure(theirs * 1e6),
            "ours, µs": figure(ours * 1e6),
            "ratio": f"{figure(theirs / ours)}×",
            "median gap": f"{np.median(np.abs(our_values[:20] - their_values).max(axis=1)):.0e}",
        }


def on_large_data() -> Iterator[Row]:
    rng = np.random.default_rng(2)
    labels = rng.random(10_000_000) < 0.3
    scores = rng.normal(size=len(labels)) + labels
    ours, auc = timed(lambda: estimators.ee2(scores[~labels], scores[labels]).auc)
    theirs, expected = timed(lambda: roc_auc_score(labels, scores))
    np.testing.assert_allclose(auc, expected, rtol=1e-9)
    yield _beside("EE2's AUC of 10 million scores", "`roc_auc_score`", ours, theirs)

    frame = pd.DataFrame(rng.normal(size=(1_000_000, 51))).add_prefix("x")
    frame["x0"] += frame["x1"]
    frame.to_parquet("wide.parquet")

    def spearman_loop() -> pd.Series:
        table = pd.read_parquet("wide.parquet")
        return table.drop(columns="x0").apply(lambda feature: stats.spearmanr(feature, table["x0"]).statistic)

    ours, screened = timed(lambda: screen("wide.parquet", target="x0"), 2)
    theirs, rho = timed(spearman_loop, 2)
    cpa = screened.table.set_index("feature")["cpa"]
    np.testing.assert_allclose(cpa[rho.index], (rho + 1) / 2, atol=1e-9)
    yield _beside("`screen`, 1 million rows by 50 features", "a loop of `spearmanr`", ours, theirs)


def by_sample_size() -> Iterator[Row]:
    """Microseconds a replication on blocks as a run makes them, and for one call on one sample of 100."""
    truth = estimators.BinormalCurve(1.2, 1.3)
    for name in catalog.names("estimator"):
        function, options = builtin("estimator", name)
        yield _scaling(name, functools.partial(_evaluated, functools.partial(function, **options)))
    for name in catalog.names("metric"):
        function, options = builtin("metric", name)
        measure = functools.partial(function, truth=truth, **options)
        for method in (estimators.ee1, estimators.ee2):
            label = f"{method.__name__.upper()} and {name}"
            yield _scaling(label, functools.partial(_measured, method, measure))
    for name in catalog.names("scenario"):
        scenario, options = builtin("scenario", name)
        instance = scenario(**options | (_pilot() if name == "pilot" else {}))
        yield _scaling(f"drawing {name}", functools.partial(_drawn, instance))


def _pilot() -> dict[str, Any]:
    ill = np.repeat([0, 1], 50)
    frame = pd.DataFrame({"marker": np.random.default_rng(1).normal(ill), "ill": ill})
    return {"file": frame, "score": "marker", "label": "ill"}


def _samples(n: int) -> tuple[np.ndarray, np.ndarray]:
    rng, shape = np.random.default_rng(n), (Blocks.for_sample_size(2 * n).length, n)
    return rng.normal(0, 1, shape), rng.normal(1.2, 1.3, shape)


def _evaluated(estimator: Callable[..., Any], x: np.ndarray, y: np.ndarray) -> np.ndarray:
    result = estimator(x, y)
    return (
        result(GRID)
        if callable(result)
        else np.asarray(result.get("lower", result.get("p_value")))[..., None]
    )


def _one_by_one(estimator: Callable[..., Any], x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.array([_evaluated(estimator, *pair) for pair in zip(x, y, strict=True)])


def _measured(estimator: Callable[..., Any], metric: Callable[..., Any], x: np.ndarray, y: np.ndarray) -> Any:
    return metric(estimator(x, y))


def _drawn(scenario: Any, x: np.ndarray, y: np.ndarray) -> Any:
    rows, n = np.atleast_2d(x).shape
    return scenario.draw(np.random.default_rng(0), rows, *[n] * (len(parameters_of(scenario.draw)) - 2))


def _scaling(name: str, action: Callable[[np.ndarray, np.ndarray], Any]) -> Row:
    def seconds(x: np.ndarray, y: np.ndarray) -> float:
        # FE and SFE remember their last data, so each try gets its own.
        tries = (functools.partial(action, x * scale, y * scale) for scale in (1.1, 1.2, 1.3, 1.4))
        return min(timed(each, 1)[0] for each in tries)

    blocks = {f"n = {n:,}": _samples(n) for n in SIZES}
    row = {label: figure(seconds(x, y) / len(x) * 1e6) for label, (x, y) in blocks.items()}
    x, y = _samples(100)
    return {"µs a replication": name, **row, "one call, n = 100": figure(seconds(x[0], y[0]) * 1e6)}


def _beside(work: str, peer: str, ours: float, theirs: float) -> Row:
    return {
        "work": work,
        "beside": peer,
        "theirs, s": figure(theirs),
        "ours, s": figure(ours),
        "ratio": f"{figure(theirs / ours)}×",
    }
