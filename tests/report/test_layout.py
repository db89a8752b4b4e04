import itertools
import re
from dataclasses import dataclass

import numpy as np
import pytest

import simstudy
from simstudy.errors import DataError
from tests.report import shapes
from tests.report.shapes import entry
from tests.summarise.runs import results_of


def test_rows_columns_and_grouped_headers(study):
    results = study("grid")
    table = results.table(rows=["n", "estimator"], measures=["bias", "coverage"], labels={"n": "Sample size"})
    assert table.frame.columns.tolist() == [(0, "bias"), (0, "coverage"), (2, "bias"), (2, "coverage")]
    assert table.frame.index.tolist() == list(itertools.product([10, 20, 40], ["mean", "shrunk", "cocky"]))
    errors = results.replications.query("n == 20 and shift == 2 and estimator == 'shrunk'")["estimate"] - 2
    assert table.frame.loc[(20, "shrunk"), (2, "bias")] == pytest.approx(errors.mean())
    assert r"\multicolumn{2}{c}{shift = 0}" in table.to_latex()
    assert r"\cmidrule(lr){3-4}\cmidrule(lr){5-6}" in table.to_latex()
    assert '<th colspan="2" style="text-align: center">shift = 2</th>' in table.to_html()
    assert "| Sample size | Estimator | shift = 0, Bias |" in table.to_markdown()


SIDES = [None, [], ["n"], ["estimator"], ["measure", "shift"], ["scenario", "metric"]]


@pytest.mark.parametrize(
    ("rows", "columns"), [p for p in itertools.product(SIDES, SIDES) if not p[0] or p[0] != p[1]]
)
def test_every_figure_has_one_place_in_any_layout(study, rows, columns):
    results = study("grid")
    table = results.table(rows=rows, columns=columns, measures=["bias", "rmse"])
    values = table.frame.to_numpy()
    expected = results.summary.query("measure in ('bias', 'rmse')")["value"]
    assert sorted(values[~np.isnan(values)]) == sorted(expected)


def test_digits_ratios_and_the_best():
    results = results_of({"a": [1, 3], "b": [4, 6]}, {"a": [9, 11], "b": [3, 5]})
    assert "| 10 | **2.0 (1.0)** | 5.0 (1.0) |" in results.table().to_markdown()
    assert "| 10 | **2.000** | 5.000 |" in results.table(digits={"mean": 3}, mcse=False).to_markdown()
    assert "| 20 | 2.50 | **1.00** |" in results.table(ratio=True).to_markdown()
    assert results.table(ratio=True).frame.to_numpy().tolist() == [[1, 2.5], [2.5, 1]]


def test_coverage_is_best_nearest_its_level_and_only_if_another_is_worse():
    def covering(hits):
        return {"estimate": np.where(np.arange(1000) < hits, 0.0, 9.0), "se": np.ones(1000)}

    cells = [
        {"a": covering(a), "b": covering(b), "c": covering(c)}
        for a, b, c in [(1000, 951, 945), (951, 950, 949)]
    ]
    table = results_of(*cells, truths={"estimate": 0.0}).table(measures="coverage")
    assert table.data["standing"].tolist() == ["worse", "best", "tied", "", "", ""]


def test_where_keeps_its_order_and_takes_tuples_and_rounded_numbers(tmp_path):
    @dataclass(frozen=True)
    class Arms:
        ns: tuple = (4, 4)
        ratio: float = 1

        def draw(self, rng):
            return rng.normal(size=sum(self.ns))

    scenario = entry(Arms, ns=[(4, 4, 4, 4), (2, 6)], ratio=[0.1 + 0.2, 1])
    results = shapes.run(tmp_path, scenario=scenario, estimators=[np.mean, np.median])
    for ns in ((4, 4, 4, 4), [(4, 4, 4, 4)]):
        table = results.table(
            measures="mean", where={"ns": ns, "ratio": 0.3, "estimator": ["median", "mean"]}
        )
        assert table.frame.index.tolist() == ["median", "mean"]
        assert table.title == "Mean, for ns = (4, 4, 4, 4), ratio = 0.3"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"rows": ["estimater"]}, "Did you mean 'estimator'"),
        ({"measures": ["covrage"]}, "Did you mean 'coverage'"),
        ({"measures": []}, "no measure"),
        ({"rows": "n", "columns": "n"}, "named twice"),
        ({"where": {"n": 11}}, "No result has n = 11"),
        ({"where": {"N": 10}}, "Did you mean 'n'"),
        ({"where": "n == 10"}, "Give a mapping"),
        ({"where": {"estimator": "shrunk"}, "measures": "coverage"}, "No result meets"),
        ({"digits": -1}, "digits is -1"),
        ({"digits": {"bais": 2}}, "digits is"),
        ({"labels": ["a"]}, "Give a mapping"),
        ({"measures": "bias", "ratio": True}, "A ratio to the best needs"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_names_its_remedy(study, arguments, message):
    with pytest.raises(DataError, match=message):
        study("grid").table(**arguments)


def test_built_ins_print_by_their_proper_names(study):
    table = study("curves").table(where={"sigma": 1, "m": 15})
    assert table.title == "Mean Lévy distance, for σ = 1, m = 15, n = 15"
    assert table.header == ["μ", "EE1", "WRE"]


def test_a_users_own_names_are_not_taken_for_built_ins(tmp_path):
    @dataclass(frozen=True)
    class Curve:
        true_auc: float = 1
        truth = 0.0

        def draw(self, rng):
            return rng.normal(size=5)

    def kernel(x):
        return x[0]

    def height(estimate, truth):
        return abs(estimate - truth)

    study = {"scenario": entry(Curve, true_auc=[1, 2]), "estimators": [kernel, np.mean], "metrics": [height]}
    table = shapes.run(tmp_path, **study).table()
    assert (table.title, table.header) == ("Mean height", ["true_auc", "kernel", "mean"])


def test_labels_stay_text_and_a_calls_come_before_the_studys():
    results = results_of(*[{"a": [1, 3], "b": [4, 6]}] * 2, labels=None)
    results.run.manifest.labels.update({"a": "first", "b": "second"})
    table = results.table(labels={"a": r"<i>$\x_1$ & 5%", "n=10": "Small"}, title="<script>")
    assert table.header == ["n", r"<i>$\x_1$ & 5%", "second"]
    assert table.rows[0][0].text == "Small"
    assert r"\textless{}i\textgreater{}\$\textbackslash{}x\_1\$" in table.to_latex()
    for text in (table.to_html(), table.to_markdown()):
        assert "<i>" not in text and "<script>" not in text


def test_parameters_may_share_a_name_with_a_column_of_the_tests():
    labels = [{"scenario": "a", "alpha": value, "size": 2 * value} for value in (1, 2)]
    cells = [{"t": {"p_value": [0.01, p]}} for p in (0.01, 0.5)]
    table = results_of(*cells, labels=labels, truths={"estimate": 1.0}).table(measures="power")
    assert table.frame["power"].to_dict() == {(1, 2): 1, (2, 4): 0.5}


def test_the_empirical_se_has_no_best(study):
    table = study("grid").table(measures="empirical_se", ratio=True)
    assert set(table.data["standing"]) == {""}
    assert (table.frame["shrunk"] == 1).all()


@pytest.mark.parametrize(
    ("metrics", "labels", "title"),
    [
        (["a"], {"a": "test error"}, "Mean test error"),
        (["a"], {"a": "Error of the risk"}, "Mean: Error of the risk"),
        (["a", "b"], {"b": "C statistic"}, "Mean: a and C statistic"),
    ],
    ids=["a phrase", "a heading", "two metrics"],
)
def test_a_title_keeps_headings_apart(metrics, labels, title):
    results = results_of(*[{"e": dict.fromkeys(metrics, (1, 2))}] * 2)
    assert results.table(labels=labels).title.startswith(title)


def test_a_label_of_one_value_reads_the_same_in_a_plot(study):
    results, labels = study("grid"), {"shift=0": "Null"}
    titles = [panel.get_title() for panel in simstudy.plots.against_size(results, labels=labels).axes]
    assert titles == results.table(columns="shift", measures="bias", labels=labels).header[-2:]
    assert titles == ["Null", "shift = 2"]


@pytest.mark.parametrize("metrics", [[], [shapes.closeness]], ids=["alone", "beside a metric"])
def test_a_users_measure_comes_first(tmp_path, metrics):
    def worst(rows):
        return rows["estimate"].abs().max()

    study = {"scenario": entry(shapes.Normal), "sizes": [5, 10], "estimators": [shapes.mean]}
    assert repr(shapes.run(tmp_path, **study, metrics=metrics, measures=[worst])).startswith("Worst")


@pytest.mark.parametrize("shape", shapes.SHAPES)
def test_any_column_of_any_study_can_run_across(study, shape):
    results = study(shape)
    for column in [*results.run.manifest.cell_columns, "estimator"]:
        table = results.table(columns=column)
        assert table.frame.count().sum() == table.data["value"].count()
        assert not re.search(r"\b(nan|None|NA)\b", f"{table} {table.to_latex()} {table.to_markdown()}")


@pytest.fixture(scope="module")
def named_rows(tmp_path_factory):
    return shapes.run(
        tmp_path_factory.mktemp("named_rows"),
        scenario=shapes.entry(shapes.Normal, shift=[0, 1]),
        design=[{"case": "hard", "scale": 3, "n": 5}, {"case": "easy", "scale": 1, "n": 20}],
        estimators=[shapes.mean, shapes.entry(shapes.mean, name="cocky", se_factor=0.5), shapes.flaky],
        null_when={"shift": 0},
    )


def test_a_design_rows_name_stands_for_its_values(named_rows):
    table = named_rows.table(measures="bias")
    assert table.frame.index.tolist() == [("hard", 0), ("hard", 1), ("easy", 0), ("easy", 1)]


def test_the_title_gives_a_setting_that_has_no_place(named_rows):
    table = named_rows.table(rows=["case", "estimator"], measures=["size", "power"])
    assert table.title == "Type I error and power, for shift = 0 and shift = 1"


def test_figures_line_up_in_latex_though_only_some_have_a_failure_rate(named_rows):
    latex = named_rows.table(rows="estimator", measures="bias", where={"case": "easy"}).to_latex()
    assert latex.count(r"r@{\hphantom{\enspace{[}") == latex.count(r"\rlap{\enspace{[}") == 2
