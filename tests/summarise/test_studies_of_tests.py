from dataclasses import dataclass

import numpy as np
import pytest
from scipy import stats

import simstudy
from simstudy.errors import ConfigError
from tests.summarise.runs import figures, results_of

NULL_AND_ALTERNATIVE = [{"scenario": "made_up", "delta": delta, "n": 10} for delta in (1, 0)]


@dataclass(frozen=True)
class Shift:
    delta: float = 0.0

    @property
    def truth(self):
        return {"intercept": 3.0, "slope": self.delta}

    @simstudy.blockwise
    def draw(self, rng, replications, n):
        return rng.normal(size=(replications, 2)) / np.sqrt(n) + [3.0, self.delta]


@simstudy.blockwise
def too_sure(means):
    """A z-test for n = 16 whose standard error is half of what it should be."""
    se = np.full(len(means), 0.125)
    return {name: {"estimate": means[:, i], "se": se} for i, name in enumerate(["intercept", "slope"])}


@pytest.fixture
def run(tmp_path):
    study = {"scenario": {"_target_": Shift, "delta": [0.5, 0]}, "sizes": 16, "estimators": [too_sure]}
    return lambda **keys: simstudy.run(
        study | keys, output=tmp_path / "out", jobs=1, report=False, quiet=True
    )


def z_power(shift, alpha):
    z = stats.norm.isf(alpha / 2)
    return stats.norm.sf(z - shift) + stats.norm.cdf(-z - shift)


def test_an_oversized_z_test_has_the_exact_ones_size_adjusted_power(run):
    results = run(null_when={"delta": 0}, alpha=0.01, replications=20_000)
    adjusted = results.summary[results.summary["measure"].str.startswith("size_adjusted")]
    assert adjusted[["delta", "estimand"]].to_numpy().tolist() == [[0.5, "slope"]] * 2
    errors = adjusted["value"] - [z_power(2, 0.05), z_power(2, 0.01)]
    assert (errors.abs() < 3 * adjusted["mcse"]).all()
    tests = results.tests.query("measure == 'rejection'")
    assert tests["null_holds"].tolist() == [False, False, False, True]
    assert tests["exceeds_level"].tolist() == [False, True, False, True]
    assert tests["size"].iloc[1] == tests["value"].iloc[3] == pytest.approx(2 * stats.norm.sf(0.98), abs=0.01)


def test_a_rows_label_does_not_part_it_from_its_null_cell(run):
    design = [{"delta": 0, "situation": "none"}, {"delta": 0.5, "situation": "large"}]
    summary = run(scenario=Shift, design=design, null_when={"delta": 0}).summary
    assert summary.query("measure == 'size_adjusted_power'")["situation"].tolist() == ["large"]


def test_each_estimand_has_its_own_null_value(run):
    tests = run(null_value={"intercept": 3}).tests.query("delta == 0.5").set_index("estimand")
    assert tests["null_holds"].to_dict() == {"intercept": True, "slope": False}
    assert tests.loc["intercept", "value"] == pytest.approx(2 * stats.norm.sf(0.98), abs=0.05)


@pytest.mark.parametrize("measure", ["rejection", "rejection(alpha=0.01)", "size_adjusted_power"])
def test_precision_names_a_measure_of_tests(run, measure):
    summary = run(null_when={"delta": 0}, alpha=0.01, precision={measure: 0.02}, replications=100).summary
    assert 0.012 < summary.loc[summary["measure"] == measure, "mcse"].max() < 0.02


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"null_when": {"detla": 0}}, "null_when names 'detla'.*Did you mean 'delta'"),
        ({"null_when": {"delta": 1}}, "null_when.delta is 1, which no cell has"),
        ({"null_when": {"delta": [0, 0.5]}}, "null_when.delta"),
        ({"null_value": {"slop": 1}}, "null_value names 'slop'.*Did you mean 'slope'"),
        ({"alpha": 5}, "alpha must lie between"),
        ({"precision": {"size_adjusted_power": 0.1}, "null_when": {"n": 1}}, "null_when.n"),
        (
            {
                "null_when": {"delta": 0},
                "sizes": [16],
                "scenario": [{"_target_": Shift, "name": "a"}, {"_target_": Shift, "name": "b", "delta": 1}],
            },
            "null_when: the cell scenario=b delta=1 n=16 has no null cell",
        ),
    ],
)
def test_mistakes_are_refused_before_any_work(run, tmp_path, keys, message):
    with pytest.raises(ConfigError, match=message):
        run(**keys)
    assert not (tmp_path / "out").exists()


def test_further_levels_come_from_p_values_or_standard_errors():
    x = np.random.default_rng(0).normal(1, size=(500, 5))
    test, fields = stats.ttest_1samp(x, 0, axis=1), {"estimate": x.mean(axis=1), "se": stats.sem(x, axis=1)}
    ends = dict(zip(("lower", "upper"), test.confidence_interval(), strict=True))
    cell = {
        "p": {"p_value": test.pvalue},
        "t": fields | {"df": test.df},
        "t_with_ends": fields | {"df": test.df} | ends,
        "z": fields,
        "ends": ends,
        "other_ends": fields | ends,
    }
    summary = results_of(cell, truths={}, alpha=[0.01]).summary.query("measure == 'rejection(alpha=0.01)'")
    found = summary.set_index("estimator")["value"]
    assert found[["p", "t", "t_with_ends"]].tolist() == [np.mean(test.pvalue <= 0.01)] * 3
    assert found["z"] == np.mean(abs(test.statistic) >= stats.norm.isf(0.005))
    assert found[["ends", "other_ends"]].isna().all()


def test_a_test_that_never_varies_has_the_power_of_its_level():
    cell = {"a": {"p_value": np.ones(100)}}
    results = results_of(cell, cell, labels=NULL_AND_ALTERNATIVE, null_when={"delta": 0}, alpha=[0.001])
    found = figures(results.summary.query("delta == 1"), "a")["value"]
    assert found["size_adjusted_power"] == pytest.approx(0.05)
    assert np.isnan(found["size_adjusted_power(alpha=0.001)"])  # 100 replications cannot show that level


def test_without_a_truth_or_null_when_nothing_is_known():
    tests = results_of({"a": {"p_value": np.zeros(100)}}, truths={}).tests
    assert (tests["null_holds"].isna().all(), tests["exceeds_level"].any()) == (True, False)
    assert results_of({"a": [1, 2]}).tests.empty


def test_joint_coverage_of_independent_intervals_is_the_product(tmp_path):
    @dataclass(frozen=True)
    class Means:
        truth = np.zeros(5)

        def draw(self, rng, n):
            return rng.normal(size=n)

    def own_values(x):
        return {"estimate": x, "se": np.ones(5)}

    study = {"scenario": Means, "sizes": 5, "estimators": [own_values], "replications": 4000}
    results = simstudy.run(study, output=tmp_path, jobs=1, report=False, quiet=True)
    (joint,) = results.summary.query("measure == 'joint_coverage'").itertuples()
    assert abs(joint.value - 0.95**5) < 3 * joint.mcse


def test_a_parameter_named_alpha_or_size_keeps_its_values(workspace):
    workspace.add(
        "@dataclass\nclass S:\n alpha: float = 7\n size: int = 3\n def draw(self, rng): return rng.random()"
    )
    tests = workspace.run(scenario="mine.S", estimators={"test": lambda p: {"p_value": p}}).tests
    assert tests[["alpha", "size", "alpha_"]].to_numpy().tolist() == [[7, 3, 0.05]]
