import re
from dataclasses import dataclass

import numpy as np
import pytest
from scipy import stats

import simstudy
from estimators import blockwise
from simstudy.report.html.findings import cautions, sentences
from simstudy.report.html.page import Picture, design, page
from simstudy.report.terminal import headline
from simstudy.report.topics import topics
from tests.report import shapes
from tests.report.shapes import Normal, entry, mean
from tests.summarise.runs import results_of


@dataclass(frozen=True)
class Groups:
    """The smaller group has three times the SD."""

    delta: float = 0

    @blockwise
    def draw(self, rng, replications, n):
        return rng.normal(self.delta, 3, (replications, n)), rng.normal(0, 1, (replications, 2 * n))


@blockwise
def t_test(x, y, *, pooled=False, every=1):
    """Compares two means."""
    return {"p_value": stats.ttest_ind(x[:, ::every], y[:, ::every], axis=1, equal_var=pooled).pvalue}


def study_of_tests(folder, **settings):
    tests = [entry(t_test, name="anova", pooled=True), entry(t_test, name="welch")]
    tests.append(entry(t_test, name="half", every=2))
    study = {"scenario": entry(Groups, delta=[0, 2]), "sizes": [20], "estimators": tests}
    return shapes.run(folder, **study, replications=1000, **settings)


def said(results):
    return {topic.name: list(sentences(topic, results.run.manifest)) for topic in topics(results)}


def test_size_comes_before_power_and_an_oversized_test_is_never_the_most_powerful(tmp_path):
    results = study_of_tests(tmp_path, null_when={"delta": 0}, alpha=[0.01])
    rates = results.summary.query("measure == 'rejection'").set_index(["delta", "estimator"])["value"]
    assert rates[2].idxmax() == "anova"
    found = said(results)
    assert list(found) == ["size", "power"]
    assert found["size"] == [f"Exceeds its 5% level: anova ({rates[0, 'anova']:.1%})."]
    assert found["power"][0].endswith("that always keep their level: welch (1 of 1).")
    assert found["power"][1].startswith("Clearly the highest size-adjusted power: ")
    standings = results.table(measures="power").data.set_index("estimator")["standing"]
    assert standings.to_dict() == {"anova": "oversized", "welch": "best", "half": "worse"}


def test_a_test_that_is_oversized_in_one_cell_is_never_best_for_power():
    def rejecting(**hits):
        return {name: {"p_value": (np.arange(1000) >= count) * 1.0} for name, count in hits.items()}

    labels = [{"scenario": "s", "sd": sd, "delta": delta} for sd in (1, 3) for delta in (0, 1)]
    powers = rejecting(liberal=900, fair=800, weak=500)
    # 68 in 1,000 is too many at 1% for one cell, but not for the larger of two.
    cells = [
        rejecting(liberal=50, fair=50, weak=50),
        powers,
        rejecting(liberal=200, fair=68, weak=50),
        powers,
    ]
    results = results_of(*cells, labels=labels, truths={}, null_when={"delta": 0})
    standings = results.table(measures="power", where={"sd": 1}).data["standing"]
    assert standings.tolist() == ["oversized", "best", "worse"]
    assert set(results.table(measures="size", where={"sd": 1}).data["standing"]) == {""}


def test_without_a_null_power_is_no_defect_and_no_test_is_best(tmp_path):
    results = study_of_tests(tmp_path)
    assert said(results) == {
        "rejection": ["These may be sizes or powers: give the study `null_when` to say where the null holds."]
    }
    assert set(results.table().data["standing"]) == {""}


def test_bias_coverage_and_rmse_are_judged(study):
    bias, rmse, coverage = said(study("grid"))["estimate"]
    # Halving the mean gives a bias of -1 at a true value of 2, and halves the error at a true value of 0.
    assert re.fullmatch(
        r"Biased: shrunk \(-1[.\d]* at worst, at shift = 2, n = \d+\) and cocky \(0.3.*", bias
    )
    assert "shrunk (3 of 6)" in rmse and "mean (3 of 6)" in rmse
    assert coverage.startswith("Covers less than 95%: cocky (")


@pytest.mark.parametrize(
    "options", [{"offset": [-0.01, 0.01]}, {"se_factor": [1, 2]}], ids=["close", "equal"]
)
def test_a_lead_within_noise_names_no_winner(tmp_path, options):
    results = shapes.run(tmp_path, scenario=entry(Normal), sizes=[10], estimators=[entry(mean, **options)])
    expected = "Clearly the lowest RMSE: none. In 1 of 1, the lead may be Monte Carlo noise."
    assert expected in said(results)["estimate"]


@pytest.mark.parametrize("others", [1, 6])
def test_the_first_estimand_comes_first(tmp_path, others):
    names = ["slope", *(f"a{number}" for number in range(others))]

    @dataclass(frozen=True)
    class Terms:
        truth = dict.fromkeys(names, 1.0)

        def draw(self, rng):
            return rng.normal(1, 1, len(names))

    def fit(x):
        return dict(zip(names, x, strict=True))

    assert headline(shapes.run(tmp_path, scenario=Terms, estimators=[fit])).startswith(
        "Bias and RMSE, for slope"
    )


def test_failures_and_capped_cells_are_cautions(study, tmp_path):
    results = study("awkward")
    rate = results.replications.query("estimator == '$x'").groupby("tag")["error"].count().max() / 40
    assert f"$x$ failed on every replication and $x failed on up to {rate:.0%}" in " ".join(cautions(results))
    settings = {"scenario": entry(Normal, scale=[0.001, 10]), "sizes": [10], "estimators": [shapes.median]}
    (text,) = cautions(shapes.run(tmp_path, **settings, precision=0.01, max_replications=200))
    assert text.startswith("Short of the target precision: (scale = 10).")


def test_the_runs_cautions_show_everywhere():
    results = results_of({"a": [1, 2]}, cautions=["a does not repeat."])
    assert "Caution: a does not repeat." in repr(results)
    assert "a does not repeat." in results._repr_html_()


def test_the_design_follows_ademp_and_the_main_plot_comes_before_any_table(tmp_path):
    results = study_of_tests(tmp_path, aims="To <i>choose</i> a test.", labels={"delta": "δ"})
    data, _, methods, _ = design(results.run.manifest, []).values()
    assert data[0] == ("Groups", "The smaller group has three times the SD. δ = 0 and 2; n = 20")
    assert methods[0] == ("anova", "Compares two means.")
    html = page(results, [Picture("main", "The main plot.", "", bytes(24))])
    assert "To &lt;i&gt;choose&lt;/i&gt; a test." in html
    assert html.index("<img") < html.index("<table")


def test_equal_sizes_do_not_read_as_crossed(tmp_path):
    results = shapes.run(tmp_path, scenario=entry("binormal", mu=1), sizes=[5, 9], estimators=["EE2"])
    assert design(results.run.manifest, [])["Data-generating mechanisms"][0][1].endswith("m = n = 5 and 9")


def test_a_table_made_elsewhere_has_a_report(study):
    results = simstudy.from_table(study("grid").replications, truth="shift", by=["shift", "n"])
    assert "Biased: shrunk (-1" in page(results, [])
    assert np.allclose(results.table(measures="bias").frame, study("grid").table(measures="bias").frame)
