"""The paper's estimators against an independent implementation's results and against the literal versions."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest

import estimators
from estimators import BinormalCurve, EstimationError
from estimators.metrics import levy
from tests.estimators import literal

DATA = Path(__file__).parents[1] / "data"
GOLDEN = json.loads((DATA / "golden.json").read_text())
RATES = np.r_[GOLDEN["t"], 1e-9, 1e-5, 0.0025, 0.1, 0.25, 0.9975, 1 - 1e-6]


def built_in(name):
    return getattr(estimators, name.lower())


@pytest.mark.parametrize("name", literal.ESTIMATORS)
def test_golden_curves_distances_and_failures(name):
    for sample in GOLDEN["samples"]:
        if sample["curves"][name] is None:
            with pytest.raises(EstimationError):
                built_in(name)(sample["x"], sample["y"])
            continue
        curve = built_in(name)(sample["x"], sample["y"])
        assert curve(GOLDEN["t"]) == pytest.approx(sample["curves"][name], abs=1e-8)
        distance = levy(curve, BinormalCurve(sample["mu"], sample["sigma"]))
        assert distance == pytest.approx(sample["levy"][name], abs=1e-8)


def test_golden_parameters_and_dimensions():
    for sample in GOLDEN["samples"]:
        x, y = sample["x"], sample["y"]
        assert estimators.fe(x, y).dimension == sample["fe_directions"]
        assert estimators.sfe(x, y).dimension == sample["sfe_atoms"]
        if sample["wre_mu_sigma"]:
            fit = estimators.wre(x, y)
            assert [fit.mu, fit.sigma] == pytest.approx(sample["wre_mu_sigma"], abs=1e-9)


def random_sample(seed):
    rng = np.random.default_rng(seed)
    m, n = np.exp(rng.uniform(np.log(5), np.log(3000 if seed % 3 else 30), 2)).round().astype(int)
    draw = [rng.standard_normal, rng.standard_normal, rng.standard_exponential, rng.random][seed % 4]
    x, y = draw(m), draw(n)
    y = (y - y.mean()) * np.exp(rng.uniform(-2, 2)) + x.mean() + rng.uniform(-1.5, 2) * x.std()
    return (np.round(8 * x), np.round(8 * y)) if seed % 5 == 0 else (x, y)


@pytest.mark.parametrize("seed", range(30))
def test_random_samples_agree_with_the_literal_versions(seed):
    x, y = random_sample(seed)
    for name, slow in literal.ESTIMATORS.items():
        try:
            expected = slow(x, y)
        except literal.Failure:
            with pytest.raises(EstimationError):
                built_in(name)(x, y)
            continue
        curve = built_in(name)(x, y)
        assert curve(RATES) == pytest.approx(expected(RATES), abs=1e-6), name
        distance = literal.levy(expected, literal.binormal(0.8, 1.3))
        assert levy(curve, BinormalCurve(0.8, 1.3)) == pytest.approx(distance, abs=1e-7), name


def test_the_papers_design_agrees_with_the_independent_table():
    with (DATA / "paper_table.csv").open() as file:
        table = {(float(row["mu"]), int(row["n"]), row["estimator"]): row for row in csv.DictReader(file)}
    rng, count, scores = np.random.default_rng(1), 250, []
    for mu, n in sorted({key[:2] for key in table}):
        x, y = rng.normal(size=(count, n)), rng.normal(mu, size=(count, n))
        for name in literal.ESTIMATORS:
            row, distances = table[mu, n, name], levy(built_in(name)(x, y), BinormalCurve(mu))
            used = distances[~np.isnan(distances)]
            error = np.hypot(float(row["mcse"]), float(row["sd"]) / np.sqrt(len(used)))
            scores.append((used.mean() - float(row["mean"])) / error)
            assert len(used) / count == pytest.approx(int(row["used"]) / int(row["attempted"]), abs=0.12)
    assert len(scores) == 144
    assert np.abs(scores).max() < 4
    assert np.sqrt(np.mean(np.square(scores))) < 1.5
