import numpy as np
import pytest
from numpy.random import SFC64, Generator, Philox

import simstudy
from simstudy.draw.streams import entropy, row_streams


@pytest.mark.parametrize("separate", [False, True], ids=["moved", "separate"])
def test_a_row_has_the_stream_that_numpy_gives_for_its_state(separate):
    for replication, rng in zip(
        range(7, 12), row_streams("name", range(7, 12), separate=separate), strict=True
    ):
        bits = SFC64()
        words = Philox(key=entropy("name"), counter=replication).random_raw(4)
        bits.state = {"bit_generator": "SFC64", "state": {"state": words}, "has_uint32": 0, "uinteger": 0}
        # An odd number of 32-bit draws leaves half a word, which the next row must not get.
        expected = Generator(bits).integers(2**32, size=3, dtype=np.uint32)
        assert rng.integers(2**32, size=3, dtype=np.uint32).tolist() == expected.tolist()


class Normal:
    truth = 0.0

    def draw(self, rng, n):
        return rng.normal(size=n)


def mean(x):
    return x.mean()


def seldom_random(x):
    return np.random.normal() if x[0] > 2.5 else 0.0  # noqa: NPY002


def test_seldom_use_of_numpys_generator_gives_the_rows_that_constant_seeding_does(tmp_path, monkeypatch):
    def estimates(name):
        study = {"scenario": Normal, "estimators": [mean, seldom_random], "sizes": 3, "replications": 3000}
        results = simstudy.run(study, output=tmp_path / name, jobs=1, report=False, quiet=True)
        return results.replications.query("estimator == 'seldom_random'")["estimate"]

    watched = estimates("watched")
    monkeypatch.setattr("simstudy.runner.task.FAST_ROW_SECONDS", 0)
    assert watched.equals(estimates("always"))
    assert watched.nunique() > 5
