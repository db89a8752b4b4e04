import pytest

from scripts.calibrate_mcse import TESTS, coverages, custom_calibration, power_calibration


def test_intervals_from_mcses_cover_for_skewed_estimates():
    # Over 400 studies, a share near 95% has an SE of 1.1 points.
    found = coverages("skewed", replications=1000, studies=400)
    assert len(found) == 13
    assert found.between(0.91, 0.99).all(), found


@pytest.mark.parametrize("test", TESTS)
def test_size_adjusted_power_matches_its_closed_form_and_its_intervals_cover(test):
    exact, mean, covered = power_calibration(test, replications=1000, studies=600)
    assert mean == pytest.approx(exact, abs=0.006)
    assert 0.92 < covered < 0.99


def test_intervals_of_a_users_measure_cover():
    exact, mean, covered = custom_calibration("mean absolute error", replications=200, studies=50)
    assert mean == pytest.approx(exact, abs=0.02)
    assert covered >= 0.86  # three SEs below 95%
