"""The search alone, on measures whose exact form is known."""

from collections import Counter

import numpy as np
import pytest
from scipy import stats

from simstudy.solving.axis import Axis, real_values, whole_values
from simstudy.solving.search import Measurement, Search
from simstudy.solving.verdict import judge

Z = stats.norm.isf(0.025)


def power(n, d):
    """Of the two-sided z-test of two groups."""
    shift = d * np.sqrt(n / 2)
    return stats.norm.cdf(shift - Z) + stats.norm.cdf(-shift - Z)


def search(values, mean, target, *, sd=None, seed=0, budget=20_000):
    """Without `sd` the measure is a share. With it, it is the mean of skewed values."""
    axis = Axis(np.array(values))
    means, sds = mean(axis.values), sd and sd(axis.values)
    running = Search(axis, target, budget)
    while counts := running.next_round():
        for index, count in counts.items():
            uniform = np.random.default_rng([seed, index]).random(count)
            rows = means[index] - sds[index] * (1 + np.log(uniform)) if sd else uniform < means[index]
            running.record(index, Measurement(rows.mean(), rows.std() / np.sqrt(count), count))
    return judge(axis, running.points()), running


SIZE, EFFECT = 2 * (2.801585 / 0.3) ** 2, 2.801585 / 5
# The change in power for a relative change of 1 in the effect.
SLOPE = stats.norm.pdf(0.841621) * 2.801585
PROBLEMS = {
    "power": (whole_values(10, 1000), lambda n: power(n, 0.3), 0.8, None, SIZE, 0.8 * SIZE / SLOPE),
    "wide range": (whole_values(10, 10_000), lambda n: power(n, 0.3), 0.8, None, SIZE, 0.8 * SIZE / SLOPE),
    "effect": (real_values(0, 2), lambda d: power(50, d), 0.8, None, EFFECT, 0.4 * EFFECT / SLOPE),
    "falling loss": (whole_values(5, 5000), lambda n: 1 / n, 0.004, lambda n: 1.4 / n, 250, 1.4 * 250),
}


@pytest.mark.parametrize("problem", PROBLEMS)
def test_the_error_is_near_its_limit_and_the_interval_covers(problem):
    values, mean, target, sd, root, sd_of_root = PROBLEMS[problem]
    verdicts = [search(values, mean, target, sd=sd, seed=seed)[0] for seed in range(40)]
    errors = np.array([each.value - root for each in verdicts]) / (sd_of_root / np.sqrt(20_000))
    assert np.isnan(errors).sum() <= 1
    assert 0.7 < np.sqrt(np.nanmean(errors**2)) < 1.35
    assert sum(each.lower <= root <= each.upper for each in verdicts) >= 34


def test_a_measure_without_noise_is_solved_exactly():
    verdict, _ = search(whole_values(2, 2000), lambda n: 2 * Z / np.sqrt(n), 0.2, sd=lambda n: 0 * n)
    assert verdict.value == pytest.approx((2 * Z / 0.2) ** 2, rel=1e-5)


def test_a_larger_budget_asks_for_all_the_rows_of_a_smaller_one():
    counts = [
        search(whole_values(10, 1000), lambda n: power(n, 0.3), 0.8, budget=budget)[1].counts
        for budget in (1000, 4321, 20_000)
    ]
    assert [each.total() for each in counts] == [1000, 4321, 20_000]
    assert counts[0] <= counts[1] <= counts[2]


@pytest.mark.parametrize(
    ("values", "mean", "target", "status"),
    [
        pytest.param(whole_values(10, 100), lambda n: power(n, 0.3), 0.8, "below", id="never reached"),
        pytest.param(whole_values(300, 900), lambda n: power(n, 0.3), 0.8, "above", id="always passed"),
        pytest.param(real_values(-1, 1), lambda d: power(50, d), 0.8, "several crossings", id="twice"),
        pytest.param(
            real_values(0, 9), lambda x: 0.5 + 0.4 * np.cos(x), 0.6, "several crossings", id="thrice"
        ),
        pytest.param(whole_values(5, 1000), lambda n: 0.95 - 1 / n, 0.95, "undecided", id="only neared"),
        pytest.param(whole_values(5, 1000), lambda n: 0.05 + 0 * n, 0.05, "undecided", id="flat on target"),
    ],
)
def test_anything_but_one_crossing_gives_no_value(values, mean, target, status):
    verdicts = [search(values, mean, target, seed=seed)[0] for seed in range(5)]
    assert Counter((each.status, np.isnan(each.value)) for each in verdicts) == {(status, True): 5}


def test_large_teeth_are_seen_from_the_measure_alone():
    def exact_test(n):
        return stats.binom.sf(stats.binom.isf(0.05, n, 0.5), n, 0.7)

    sizes = np.arange(10, 1001)
    verdict, _ = search(whole_values(10, 1000), exact_test, 0.8)
    assert verdict.status == "jagged"
    assert verdict.lower <= sizes[exact_test(sizes) >= 0.8].min()
    assert sizes[exact_test(sizes) < 0.8].max() < verdict.upper < 55


@pytest.mark.parametrize("ends", [(0, 2), (-1, 1), (1e-6, 1e3), (-5, -4), (0.999, 1)], ids=str)
def test_real_values_rise_from_end_to_end(ends):
    values = real_values(*ends)
    assert (values[0], values[-1]) == ends
    assert (np.diff(values) > 0).all()
