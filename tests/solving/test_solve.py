from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import simstudy
from simstudy.cli.main import main
from simstudy.errors import ConfigError, RunError
from simstudy.runner import workers

Z = stats.norm.isf(0.025)
Z_SUM = Z + stats.norm.ppf(0.8)


@dataclass(frozen=True)
class Means:
    """The means of two groups with SD 1, in each of several centres."""

    d: float
    centres: int = 1

    @property
    def truth(self):
        return self.d

    @simstudy.blockwise
    def draw(self, rng, replications, m, n):
        se = np.full(replications, np.sqrt((1 / m + 1 / n) / self.centres))
        return rng.normal(self.d, se), se


@simstudy.blockwise
def z_test(difference, se):
    return {"estimate": difference, "se": se}


@simstudy.blockwise
def cautious(difference, se):
    return {"estimate": difference, "se": 2 * se}


@dataclass(frozen=True)
class Coin:
    p: float = 0.6

    @simstudy.blockwise
    def draw(self, rng, replications, n):
        return rng.binomial(n, self.p, replications), np.full(replications, n)


@pytest.fixture
def solve(tmp_path):
    def solved(**settings):
        defaults = {"scenario": Means(0.3), "estimators": [z_test], "vary": "sizes", "between": (10, 5000)}
        defaults |= {"target": {"rejection": 0.8}, "budget": 4000, "output": tmp_path / "out"}
        return simstudy.solve(**defaults | {"jobs": 1, "report": False, "quiet": True} | settings)

    return solved


def assert_near(solution, exact):
    assert (abs(solution["value"] - exact) <= solution["upper"] - solution["lower"]).all(), solution
    assert (solution["upper"] - solution["lower"] < 0.25 * np.abs(exact)).all()


def stored(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_each_cell_and_estimator_has_its_answer(solve):
    solution = solve(scenario={"_target_": Means, "d": [0.3, 0.6]}, estimators=[z_test, cautious])
    assert list(solution) == [
        "scenario",
        "d",
        "centres",
        "estimator",
        "value",
        "lower",
        "upper",
        "replications",
    ]
    assert_near(solution, [4 * (z / d) ** 2 for d in (0.3, 0.6) for z in (Z_SUM, Z_SUM + Z)])
    assert (solution["replications"] == 4000).all()
    assert list(solution.details["use"]) == list(2 * np.ceil(solution["value"] / 2))
    assert solution.points.groupby(["d", "estimator"])["replications"].sum().eq(4000).all()
    assert len(solution.plot().axes) == 4


@pytest.mark.parametrize(
    ("settings", "exact"),
    [
        pytest.param({"sizes": [[30, 10], [5, 5]]}, (Z_SUM / 0.3) ** 2 * 16 / 3, id="the first ratio"),
        pytest.param({"vary": "n", "sizes": {"m": 300}}, 1 / ((0.3 / Z_SUM) ** 2 - 1 / 300), id="one size"),
        pytest.param(
            {"vary": "total", "sizes": {"prevalence": [0.1, 0.5]}},
            (Z_SUM / 0.3) ** 2 / np.array([0.09, 0.25]),
            id="a total at each prevalence",
        ),
        pytest.param(
            {"sizes": {"total": [50, 100], "prevalence": 0.8}},
            (Z_SUM / 0.3) ** 2 / 0.16,
            id="sizes as a total",
        ),
        pytest.param(
            {"scenario": Means, "design": [{"d": 0.3, "prevalence": 0.2}, {"d": 0.5, "prevalence": 0.5}]},
            Z_SUM**2 / np.array([0.09 * 0.16, 0.25 * 0.25]),
            id="rows of a design",
        ),
        pytest.param(
            {"vary": "prevalence", "between": (0.01, 0.5), "sizes": {"total": 1000}},
            0.5 - np.sqrt(0.25 - (Z_SUM / 0.3) ** 2 / 1000),
            id="the prevalence",
        ),
        pytest.param(
            {"scenario": Means, "vary": "d", "between": (0, 2), "sizes": 50}, Z_SUM / 5, id="an effect"
        ),
        pytest.param(
            {"vary": "centres", "between": (1, 99), "sizes": 5}, (Z_SUM / 0.3) ** 2 * 0.4, id="a count"
        ),
        pytest.param({"target": {"width": 0.3}}, 16 * (Z / 0.3) ** 2, id="width"),
        pytest.param({"target": {"rmse": 0.1}}, 400, id="RMSE"),
        pytest.param(
            {"target": {"loss": 0.1}, "metrics": {"loss": lambda estimate, truth: abs(estimate - truth)}},
            800 / np.pi,
            id="a mean loss",
        ),
        pytest.param(
            {"target": {"rejection(alpha=0.01)": 0.8}, "alpha": 0.01},
            4 * ((Z_SUM - Z + stats.norm.isf(0.005)) / 0.3) ** 2,
            id="another level",
        ),
    ],
)
def test_answers_agree_with_closed_forms(solve, settings, exact):
    assert_near(solve(**settings), exact)


def test_a_users_measure_can_be_the_target(solve):
    measures = {"precision": lambda rows: 1 / rows["se"].mean() ** 2}
    solution = solve(measures=measures, target={"precision": 100.2}, budget=1000)
    assert solution["value"][0] == pytest.approx(400.8, rel=1e-3)


def test_the_sawtooth_of_an_exact_test_gives_a_range_and_a_safe_size(solve):
    exact = simstudy.blockwise(lambda heads, n: {"p_value": special.bdtrc(heads - 1, n, 0.5)})
    solution = solve(scenario=Coin, estimators={"exact": exact}, vary="n", between=(10, 1000), budget=20_000)
    answer, sizes = solution.details.iloc[0], np.arange(10, 1001)
    enough = stats.binom.sf(stats.binom.isf(0.05, sizes, 0.5), sizes, 0.6) >= 0.8
    assert (answer["status"], np.isnan(answer["value"])) == ("jagged", True)
    assert answer["lower"] <= sizes[enough].min() < sizes[~enough].max() < answer["use"] < 185


def test_the_steps_of_a_permutation_tests_p_values_are_no_sawtooth(solve):
    @simstudy.blockwise
    def coarse(difference, se):
        return {"p_value": np.ceil(40 * special.ndtr(-abs(difference) / se)) / 20}

    assert_near(solve(estimators=[coarse], budget=20_000), 4 * (Z_SUM / 0.3) ** 2)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        pytest.param({"between": (10, 100)}, "stays below 0.8", id="not reached"),
        pytest.param(
            {"vary": "d", "between": (-1, 1), "sizes": 50, "budget": 9000}, "more than once", id="twice"
        ),
    ],
)
def test_no_single_crossing_is_told_in_words_and_drawn(solve, settings, words):
    solution = solve(**settings, report=True)
    assert solution["value"].isna().all()
    assert solution.details["use"].isna().all()
    assert words in repr(solution)
    assert solution.files[2].read_bytes().startswith(b"\x89PNG")


def test_failures_and_estimators_without_the_measure_are_named(solve):
    def fragile(difference, se):
        if int(difference * 1e6) % 10 == 0:
            raise ValueError("no convergence")
        return {"estimate": difference, "se": se}

    notes = solve(estimators={"fragile": fragile, "bare": lambda difference, se: difference}).details["note"]
    assert "of the fits failed" in notes[0]
    assert "no convergence" in notes[0]
    assert notes[1] == "It gives no rejection."
    with pytest.raises(RunError, match="ZeroDivisionError"):
        solve(estimators={"broken": lambda difference, se: 1 / 0})


def test_a_larger_budget_builds_on_the_stored_rows(solve, tmp_path):
    solve(budget=2000)
    resumed = solve(budget=5000)
    files = (tmp_path / "out/solve/work/fits").glob("*.parquet")
    rows = pd.concat(pd.read_parquet(path, columns=["cell", "replication"]) for path in files)
    assert len(rows) >= 5000
    assert not rows.duplicated().any()
    assert resumed.equals(solve(budget=5000, output=tmp_path / "fresh"))


def test_an_edit_to_a_file_that_an_estimator_reads_is_noticed(solve, tmp_path):
    file = tmp_path / "factor.txt"

    @simstudy.blockwise
    def scaled(difference, se):
        return {"estimate": difference, "se": float(file.read_text()) * se}

    for factor in (1, 2):
        file.write_text(str(factor))
        solution = solve(estimators=[scaled], target={"width": 0.5}, budget=1000)
        assert solution["value"][0] == pytest.approx(16 * (factor * Z / 0.5) ** 2, rel=1e-3)


def test_workers_start_once_and_change_nothing(solve, tmp_path, monkeypatch):
    starts, start = [], workers.JoblibWorkers.__init__
    monkeypatch.setattr(workers.JoblibWorkers, "__init__", lambda *given: starts.append(start(*given)))
    assert solve(jobs=2, budget=2000).equals(solve(budget=2000, output=tmp_path / "alone"))
    assert len(starts) == 1


def test_a_solve_and_a_run_leave_each_others_files_alone(solve, tmp_path):
    solve(budget=1000)
    solved = stored(tmp_path / "out/solve")
    with pytest.raises(simstudy.SimstudyError, match="holds a solve and no run"):
        simstudy.load(tmp_path / "out")
    study = {"scenario": Means(0.3), "estimators": [z_test], "sizes": 50, "replications": 20}
    simstudy.run(study, output=tmp_path / "out", jobs=1, report=False, quiet=True)
    both = stored(tmp_path / "out")
    assert solved.items() <= both.items()
    solve(budget=1000, target={"width": 0.5})
    assert both.items() <= stored(tmp_path / "out").items()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        pytest.param({"vary": "center"}, "Did you mean 'centres'", id="unknown name"),
        pytest.param({"vary": "n"}, "needs m", id="the other size"),
        pytest.param({"between": (100, 10)}, "the lower first", id="reversed range"),
        pytest.param({"between": (0, 100)}, "must lie within 1", id="a size of 0"),
        pytest.param({"between": (11, 13)}, "fewer than two values", id="narrow range"),
        pytest.param({"target": {"rejection": 80}}, "between 0 and 1", id="per cent"),
        pytest.param({"target": {"width": 1, "rmse": 1}}, "one measure", id="two targets"),
        pytest.param({"target": {"widht": 1}}, "Did you mean 'width'", id="unknown measure"),
        pytest.param(
            {"target": {"mean": 1}, "metrics": {"gap": lambda estimate, truth: estimate - truth}},
            "gap.mean",
            id="ambiguous measure",
        ),
        pytest.param({"budget": 10}, "budget", id="small budget"),
        pytest.param({"shard": "1/2"}, "shards", id="shard"),
    ],
)
def test_mistakes_name_their_remedy(solve, settings, message):
    with pytest.raises(ConfigError, match=message):
        solve(**settings)


def test_the_command_takes_overrides_before_and_after_its_options(tmp_path, capsys):
    words = "solve estimators=delong --vary sizes --between 20 400 --target width=0.2 --budget 1000 jobs=1"
    assert main([*words.split(), "scenario.mu=0", "metrics=[]", "report=false", f"output={tmp_path}"]) == 0
    answer = pd.read_csv(tmp_path / "solve/total_for_width_0.2.csv").iloc[0]
    # Under the null, the AUC of two equal groups has the variance (N + 1) / 3N².
    assert answer["value"] == pytest.approx((2 * Z / 0.2) ** 2 / 3 + 1, rel=0.02)
    assert answer["note"] in capsys.readouterr().out
