from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from estimators import EstimationError, fe, sfe
from estimators.functional import fits, pursuit
from tests.estimators import literal

RATES = np.linspace(0, 1, 301) ** 2


def sample(seed, m=25, n=18, mu=0.8, sigma=0.9):
    rng = np.random.default_rng(seed)
    return rng.normal(size=m), rng.normal(mu, sigma, size=n)


@pytest.mark.parametrize(
    ("cutoff", "tolerance"), [(1, 0.05), (0.2, 0.5), (1e-3, 0.01), (1e-4, 0.05), (0.01, 50)]
)
def test_options_agree_with_the_literal_version(cutoff, tolerance):
    x, y = sample(1)
    slow = literal.Dictionary(x, y, cutoff)
    assert fe(x, y, cutoff=cutoff)(RATES) == pytest.approx(slow.fe()(RATES), abs=1e-6)
    sparse = sfe(x, y, cutoff=cutoff, tolerance=tolerance)
    assert sparse(RATES) == pytest.approx(slow.sfe(tolerance)(RATES), abs=1e-6)


@pytest.mark.parametrize("options", [{"cutoff": 0}, {"cutoff": 2}, {"tolerance": 0}, {"tolerance": "0.1"}])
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
        count = pursuit.least_l1(atoms, target, radius, active, xi)
        residual = target - atoms[:, active[:count]] @ xi[:count]
        assert np.linalg.norm(residual) == pytest.approx(radius)
        bound = (target @ residual - radius**2) / np.abs(residual @ atoms).max()
        assert np.abs(xi[:count]).sum() == pytest.approx(bound, rel=1e-7)


def test_the_projection_is_shared_between_equal_data_only(monkeypatch):
    calls, project = [], fits.project
    monkeypatch.setattr(fits, "project", lambda *arguments: calls.append(project(*arguments)))
    x, y = sample(3)
    fe(x, y)
    shared = sfe(x.copy(), y.copy())(RATES)
    assert len(calls) == 1
    x[0] += 1
    assert (sfe(x, y)(RATES) != shared).any()
    assert len(calls) == 2
    x, y = sample(3)
    np.testing.assert_array_equal(sfe(x, y)(RATES), shared)


def test_the_same_scores_in_another_shape_are_other_data():
    x, y = sample(4, 24, 24)
    fe(x, y)
    assert len(sfe(x.reshape(2, 12), y.reshape(2, 12))) == 2


def test_threads_get_their_own_results():
    def both(seed):
        return fe(*sample(seed))(RATES), sfe(*sample(seed))(RATES)

    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(both, range(24))), [both(seed) for seed in range(24)])
