import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

import simstudy
from estimators.metrics import youden_cutoff, youden_index
from simstudy.errors import ConfigError
from simstudy.scenarios.pilot import Pilot

SHAPES = {
    "continuous": lambda z: np.exp(z),
    "ratings": lambda z: np.clip(np.round(z + 2), 1, 5),
    "binary": lambda z: (z > 0.5) * 1.0,
    "detection limit": lambda z: np.maximum(z, 0),
}
COLUMNS = {"score": "a", "label": "ill"}


def patients(shape="continuous", m=70, n=40):
    rng = np.random.default_rng(5)
    ill = np.repeat([0, 1], [m, n])
    shared = rng.normal(size=m + n)
    a, b = (SHAPES[shape](shift * ill + 0.8 * shared + 0.6 * rng.normal(size=m + n)) for shift in (1, 0.4))
    return pd.DataFrame({"a": a, "b": b, "ill": ill})


def draw(pilot, size=20_000):
    x, y = pilot.draw(np.random.default_rng(1), 1, size, size)
    return x[0], y[0]


def run(folder, scenario, **settings):
    defaults = {"sizes": 20, "estimators": ["delong"], "replications": 20, "jobs": 1, "report": False}
    scenario = {"_target_": "pilot", **COLUMNS, **scenario}
    return simstudy.run(scenario=scenario, output=folder / "out", quiet=True, **defaults | settings)


@pytest.mark.parametrize("smooth", [True, False], ids=["smoothed", "resampled"])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_truth_has_the_pilots_auc_and_is_the_curve_of_the_draws(shape, smooth):
    frame = patients(shape)
    pilot = Pilot(frame, **COLUMNS, smooth=smooth)
    assert pilot.truth.auc == pytest.approx(roc_auc_score(frame.ill, frame.a), abs=1e-8)
    x, y = draw(pilot)
    assert roc_auc_score(np.repeat([0, 1], len(x)), np.append(x, y)) == pytest.approx(
        pilot.truth.auc, abs=0.01
    )
    cutoff = youden_cutoff(pilot.truth)
    assert np.mean(y > cutoff) - np.mean(x > cutoff) == pytest.approx(youden_index(pilot.truth), abs=0.015)


@pytest.mark.parametrize("shape", SHAPES)
def test_smoothing_keeps_the_pilots_ties_and_adds_none(shape):
    frame = patients(shape)
    x, y = Pilot(frame, **COLUMNS).draw(np.random.default_rng(1), 1, 70_000, 40_000)
    drawn, given = pd.Series(np.append(x, y)).value_counts(), frame.a.value_counts()
    tied = given if shape == "ratings" else given[given > 1]  # one rating was given only once
    assert (drawn[drawn > 1] / 110_000).to_dict() == pytest.approx((tied / 110).to_dict(), abs=0.01)
    assert frame.a.min() <= drawn.index.min() <= drawn.index.max() <= frame.a.max()


def test_smoothing_follows_a_large_pilot_whose_curve_is_not_concave():
    rng, t = np.random.default_rng(2), np.linspace(0.02, 0.98, 25)
    scores = rng.normal(size=8000) + np.repeat([0, -1, 3], [4000, 2000, 2000])
    pilot = Pilot(pd.DataFrame({"a": scores, "ill": np.repeat([0, 1], 4000)}), **COLUMNS)
    exact = (stats.norm.cdf(stats.norm.ppf(t) - 1) + stats.norm.cdf(stats.norm.ppf(t) + 3)) / 2
    assert pilot.truth(t) == pytest.approx(exact, abs=0.025)


def test_groups_that_do_not_overlap_have_an_auc_of_one():
    frame = pd.DataFrame({"a": range(12), "ill": [0] * 7 + [1] * 5})
    assert Pilot(frame, **COLUMNS).truth.auc == pytest.approx(1, abs=1e-6)
    assert Pilot(frame, **COLUMNS, direction="lower").truth.auc == pytest.approx(0, abs=1e-6)


def test_two_scores_keep_their_own_laws_and_their_dependence():
    frame = patients()
    pilot = Pilot(frame, score=("a", "b"), label="ill")
    assert pilot.truth == pytest.approx(roc_auc_score(frame.ill, frame.a) - roc_auc_score(frame.ill, frame.b))
    alone = draw(Pilot(frame, score="b", label="ill"))
    for ill, (drawn, single) in enumerate(zip(draw(pilot), alone, strict=True)):
        given = stats.spearmanr(frame.loc[frame.ill == ill, ["a", "b"]]).statistic
        assert stats.spearmanr(drawn).statistic == pytest.approx(given, abs=0.02)
        assert stats.ks_2samp(drawn[:, 1], single).statistic < 0.025


def test_resampling_gives_the_pilots_own_subjects():
    frame = patients("detection limit")
    _, y = draw(Pilot(frame, score=("a", "b"), label="ill", smooth=False))
    assert set(map(tuple, y)) == set(map(tuple, frame.loc[frame.ill == 1, ["a", "b"]].to_numpy()))


def test_an_edit_to_the_file_is_noticed_and_another_order_of_rows_is_none(tmp_path):
    file, frame = tmp_path / "pilot.csv", patients()
    estimates = []
    for version in (frame, frame[::-1], frame.assign(a=frame.a + 9 * frame.ill)):
        version.to_csv(file, index=False)
        estimates.append(run(tmp_path, {"file": str(file)}).replications.estimate)
    assert estimates[0].equals(estimates[1])
    assert estimates[2].mean() > estimates[0].mean() + 0.1
    with pytest.raises(ConfigError, match="the data have changed"):
        run(tmp_path, {"file": str(file), "checksum": Pilot(frame, **COLUMNS).checksum})


def test_a_worker_needs_no_file(tmp_path):
    patients().to_csv(file := tmp_path / "pilot.csv", index=False)
    pilot = Pilot(file, **COLUMNS)
    sent = pickle.dumps(pilot)
    file.unlink()
    assert np.array_equal(draw(pickle.loads(sent), 10), draw(pilot, 10))


def test_a_frame_with_two_scores_suits_delong_paired(tmp_path):
    frame = patients()
    results = run(
        tmp_path, {"file": frame, "score": ["a", "b"]}, estimators=["delong_paired"], replications=400
    )
    bias = results.summary.set_index("measure").loc["bias"]
    assert abs(bias.value) < 4 * bias.mcse


def test_dropped_rows_are_reported():
    with pytest.warns(UserWarning, match="Dropped 1 row"):
        Pilot(patients().assign(a=lambda frame: frame.a.mask(frame.index == 3)), **COLUMNS)


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        pytest.param({"file": None}, "needs a file", id="no file"),
        pytest.param({"file": "absent.csv"}, "There is no file", id="absent file"),
        pytest.param({"score": "aa"}, "Did you mean 'a'", id="unknown column"),
        pytest.param({"score": ["a", "a"]}, "named twice", id="one column twice"),
        pytest.param({"direction": "up"}, "higher or lower", id="direction"),
        pytest.param(
            {"file": patients().replace({"ill": {0: "x", 1: "y"}})}, "scenario.positive", id="labels"
        ),
        pytest.param({"file": patients(n=1)}, "at least 2 of each", id="one case"),
    ],
)
def test_mistakes_name_their_remedy(tmp_path, scenario, message):
    with pytest.raises(ConfigError, match=message):
        run(tmp_path, {"file": patients()} | scenario)
