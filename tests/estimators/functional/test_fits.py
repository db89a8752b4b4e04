from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from estimators import EstimationError, ee2, fe, sfe, wre
from estimators.functional import project, pursuit
from tests.estimators import literal

RATES = np.linspace(0, 1, 301) ** 2


def sample(seed, m=25, n=18, mu=0.8, sigma=0.9):
    rng = np.random.default_rng(seed)
    return rng.normal(size=m), rng.normal(mu, sigma, size=n)


@pytest.mark.parametrize(
    ("options", "tolerance"),
    [
        ({"cutoff": 1}, 0.05),
        ({"cutoff": 0.2}, 0.5),
        ({"cutoff": 1e-3}, 0.01),
        ({"cutoff": 1e-4}, 0.05),
        ({}, 50),
        *(({"base": base}, 0.05) for base in ("EE1", "EE2", "EE3", "EE5")),
        *(({"points": points}, 0.05) for points in (2, 7, 50)),
        *(({"alpha": alpha}, 0.05) for alpha in (0.001, 0.5)),
        *(({"nodes": nodes}, 0.05) for nodes in (13, 50, 1000)),
        ({"unit_norm": False}, 0.05),
    ],
    ids=str,
)
def test_options_agree_with_the_literal_version(options, tolerance):
    x, y = sample(1)
    slow = literal.Dictionary(x, y, **options)
    assert fe(x, y, **options)(RATES) == pytest.approx(slow.fe()(RATES), abs=1e-6)
    sparse = sfe(x, y, tolerance=tolerance, **options)
    assert sparse(RATES) == pytest.approx(slow.sfe(tolerance)(RATES), abs=1e-6)


def test_without_monotone_the_curve_is_the_projection_itself():
    x, y = sample(5, 10, 10, mu=2)
    heights = literal.NODES + np.sqrt(200) * literal.Dictionary(x, y).projection
    assert np.diff(heights).min() < -1e-5
    assert fe(x, y, monotone=False)(literal.NODES) == pytest.approx(heights, abs=1e-6)


def test_the_base_may_be_any_blockwise_estimator():
    x, y = sample(1)
    np.testing.assert_array_equal(fe(x, y, base=ee2)(RATES), fe(x, y, base="ee2")(RATES))
    with pytest.raises(EstimationError, match="overlap too little"):
        fe(x, y + 100, base=wre)


def test_one_projection_serves_both_estimators_and_keeps_no_failure_of_theirs():
    x, y = (scores.reshape(2, 12) for scores in sample(6, 24, 24))
    projection = project(x, y, points=35)
    assert all(projection.sfe(tolerance=1e-30).error)
    np.testing.assert_array_equal(projection.fe()(RATES), fe(x, y, points=35)(RATES))
    np.testing.assert_array_equal(projection.sfe()(RATES), sfe(x, y, points=35)(RATES))


@pytest.mark.parametrize(
    "options",
    [
        *(
            {"cutoff": 0},
            {"cutoff": 2},
            {"tolerance": 0},
            {"tolerance": "0.1"},
            {"base": "EE6"},
            {"base": len},
        ),
        *(
            {"points": 1},
            {"points": 30.5},
            {"alpha": 1},
            {"nodes": 10**9},
            {"unit_norm": "no"},
            {"monotone": 2},
        ),
    ],
    ids=str,
)
def test_bad_options_are_refused(options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must be"):
        sfe(*sample(1), **options)


def test_equal_samples_need_no_atom():
    x, _ = sample(2)
    assert sfe(x, x).dimension == 0
    assert sfe(x, x)(RATES) == pytest.approx(RATES)


def test_an_unreachable_tolerance_is_a_failure():
    with pytest.raises(EstimationError, match="did not converge"):
        sfe(*sample(1), tolerance=1e-30)


@pytest.mark.parametrize(
    ("m", "n", "mu", "sigma"), [(2, 3, 0, 1), (4, 4, 9, 1), (30, 3, 3, 0.01), (900, 900, 0, 1)]
)
def test_the_least_norm_meets_its_dual_bound_where_atoms_coincide(m, n, mu, sigma):
    for seed in range(3):
        slow = literal.Dictionary(*sample(seed, m, n, mu, sigma))
        atoms, target, radius = np.ascontiguousarray(slow.matrix), slow.projection, 0.05 * slow.size_factor
        active, xi = np.empty(200, dtype=np.int64), np.empty(200)
        count = pursuit.least_l1(atoms, np.ones(atoms.shape[1]), 100, target, radius, active, xi)
        residual = target - atoms[:, active[:count]] @ xi[:count]
        assert np.linalg.norm(residual) == pytest.approx(radius)
        bound = (target @ residual - radius**2) / np.abs(residual @ atoms).max()
        assert np.abs(xi[:count]).sum() == pytest.approx(bound, rel=1e-7)


def test_threads_get_their_own_results():
    def both(seed):
        return fe(*sample(seed))(RATES), sfe(*sample(seed))(RATES)

    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(both, range(24))), [both(seed) for seed in range(24)])
