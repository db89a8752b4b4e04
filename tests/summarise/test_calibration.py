from scripts.calibrate_mcse import coverages


def test_intervals_from_mcses_cover_for_skewed_estimates():
    # Over 400 studies, a share near 95% has an SE of 1.1 points.
    found = coverages("skewed", replications=1000, studies=400)
    assert len(found) == 13
    assert found.between(0.91, 0.99).all(), found
