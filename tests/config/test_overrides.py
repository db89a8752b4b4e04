from pathlib import Path

import pytest

from simstudy.config.build import build_study
from simstudy.config.overrides import parse_override
from simstudy.errors import ConfigError
from simstudy.plan.build import planned


def study_of(*words, source="paper"):
    return build_study(source, [parse_override(word) for word in words])


def plan_of(*words, source="paper"):
    with planned(study_of(*words, source=source)) as plan:
        return plan


def test_the_papers_design():
    plan = plan_of()
    assert [
        (cell.parameters["mu"], cell.parameters["sigma"], *cell.sizes.values()) for cell in plan.cells
    ] == [(mu, 1, n, n) for mu in (0, 1, 2) for n in (10, 15, 30, 50, 100, 500)]
    assert [each.name for each in plan.estimators] == ["EE1", "EE2", "EE3", "EE4", "EE5", "WRE", "FE", "SFE"]
    assert [metric.name for metric in plan.metrics] == ["levy"]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("k=0.5,1.5", [0.5, 1.5]),
        ("k=range(0,0.4,0.1)", [0, 0.1, 0.2, 0.3]),
        ("k=range(10,40,10)", [10, 20, 30]),
        ("k=range(1,0,-0.5)", [1, 0.5]),
        ("k=[20,[20,60]]", [20, [20, 60]]),
        ("k=tcp://127.0.0.1:8786", "tcp://127.0.0.1:8786"),
        ("name=007", "007"),
        ("output=a,b (1)/${x}", "a,b (1)/${x}"),
    ],
)
def test_values(text, value):
    assert parse_override(text).value == value


def test_a_count_may_have_an_exponent():
    assert study_of("replications=1e4").replications == 10_000


def test_sizes_are_cells_and_a_pair_is_one():
    assert [cell.sizes for cell in plan_of("scenario.mu=1", "sizes=[20,[20,60]]").cells] == [
        {"m": 20, "n": 20},
        {"m": 20, "n": 60},
    ]


def test_estimators_are_replaced_appended_or_removed():
    def names(*words):
        return [estimator.name for estimator in plan_of(*words).estimators]

    assert names("estimators=EE2,ee1") == ["EE2", "EE1"]
    assert names("estimators=EE2", "+estimators=WRE") == ["EE2", "WRE"]
    assert names("~estimators=FE,SFE")[-1] == "WRE"
    assert names("estimators=WRE", "estimators.WRE.steps=0,2") == ["WRE(steps=0)", "WRE(steps=2)"]


def test_a_scenario_is_replaced_whole_in_either_order(workspace):
    words = ["scenario.shift=1,2", "scenario=mine.Shifted", "estimators=mine.mean", "sizes=5"]
    assert [cell.labels for cell in plan_of(*words).cells] == [
        {"scenario": "Shifted", "shift": shift, "n": 5} for shift in (1, 2)
    ]
    assert study_of(*words).exhibits is None


def test_a_parameter_goes_to_the_scenarios_that_have_it(workspace):
    plan = plan_of("scenario=binormal,mine.Shifted", "scenario.mu=1,2", "sizes=5")
    assert [str(cell) for cell in plan.cells] == [
        "binormal mu=1 sigma=1 m=5 n=5",
        "binormal mu=2 sigma=1 m=5 n=5",
        "Shifted shift=0 n=5",
    ]


@pytest.mark.parametrize("future", ["", "from __future__ import annotations"])
def test_a_tuple_parameter_takes_a_list_as_one_value(workspace, future):
    workspace.write("spans.py", f"{future}\ndef within(x, *, span: tuple[float, float] | None = None): ...")
    one = plan_of("estimators=spans.within", "estimators.within.span=[0,1]").estimators
    swept = plan_of("estimators=spans.within", "estimators.within.span=[[0,1],[0,0.5]]").estimators
    assert [each.function.keywords for each in one] == [{"span": (0, 1)}]
    assert [each.name for each in swept] == ["within(span=(0, 1))", "within(span=(0, 0.5))"]


def test_nothing_leaks_from_the_paper_into_a_file(workspace):
    workspace.write("far/own.py", "def trimmed(x, share): ...")
    workspace.write(
        "far/my_study.yaml",
        """\ufeffScenario: {_target_: mine.Shifted, shift: [0, 0.5]}
sizes: [20, 50]
estimators: [mine.mean, {name: cut, _target_: own.trimmed, share: [0.1, 0.2]}]
replications: 2e3""",
    )
    study, plan = study_of(source="far/my_study.yaml"), plan_of(source="far/my_study.yaml")
    assert (study.output, study.replications, study.exhibits) == (Path("results/my_study"), 2000, None)
    assert [each.name for each in plan.estimators] == ["mean", "cut(share=0.1)", "cut(share=0.2)"]
    assert (len(plan.cells), plan.metrics) == (4, ())


def test_one_scenarios_own_override_outranks_the_one_for_all():
    words = ["scenario.gamma.true_auc=0.8", "scenario.true_auc=0.7", "scenario=binormal,gamma", "sizes=5"]
    assert [cell.parameters["true_auc"] for cell in plan_of(*words).cells] == [0.7, 0.8]


def test_a_parameter_that_a_file_gives_to_all_scenarios_can_be_left_out(workspace):
    workspace.write("s.yaml", "scenario: binormal\nscenario.mu: 3\nsizes: 5\nestimators: EE1")
    assert plan_of("~scenario.mu", source="s.yaml").cells[0].parameters["mu"] == 1


def test_a_reference_is_expanded_as_in_a_file():
    words = ["name=run_${seed}", "seed=3", "sizes=[${seed},5]", "scenario.mu=${scenario.sigma}"]
    study = study_of(*words, r"aims=\${x}")
    assert (study.name, study.sizes, study.aims) == ("run_3", (3, 5), "${x}")
    assert study.shared_parameters == {"mu": 1}
    with pytest.raises(ConfigError, match="'sede' not found"):
        study_of("name=${sede}")
    with pytest.raises(ConfigError, match=r"Write scenario\.mu"):
        study_of("mu=2", "name=${mu}")


@pytest.mark.parametrize(
    ("word", "remedy"),
    [
        ("mu=1", "Write scenario.mu"),
        ("family=gamma", "scenario.family"),
        ("tolerance=0.1", "estimators.NAME.tolerance"),
        ("SFE.tolerance=0.1", "Write estimators.SFE.tolerance"),
        ("n=20", "under sizes"),
        ("replicates=5", "Did you mean 'replications'"),
    ],
)
def test_an_unknown_key_is_pointed_to_its_place(word, remedy):
    with pytest.raises(ConfigError, match=remedy):
        study_of(word)
