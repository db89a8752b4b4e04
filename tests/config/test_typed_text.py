"""What is typed for a text parameter stays that text, wherever it is typed."""

import pytest
from omegaconf import OmegaConf

import simstudy
from simstudy.config.build import build_study
from simstudy.config.overrides import parse_override
from simstudy.plan.build import planned

CODE = """
@dataclass(frozen=True)
class Coded:
    code: str = ""
    codes: "tuple[str, ...] | None" = None
    mu: float = 0
    truth = 0
    def draw(self, rng): return rng.normal(size=2)

def tagged(x, *, tag: str = "", share="auto"): return x.mean()
"""
TYPED = ["007", "7", "1.1", "1.10", "1e3", "TRUE", "1_000", "+5", ".5"]
LIST = f"[{','.join(TYPED)}]"
BASE = "scenario: mine.Coded\nestimators: mine.tagged\nreplications: 2\nreport: FALSE\njobs: 01\n"


def plan_of(source, *words):
    with planned(build_study(source, list(map(parse_override, words)))) as plan:
        return plan


PLACES = {
    "a file": (f"scenario.code: {LIST}", []),
    "a list of scenarios": (f"scenario._target_: mine.Coded\nscenario.Coded.code: {LIST}", []),
    "a reference": (f"mine: {LIST}\nscenario.code: ${{mine}}", []),
    "an override": ("", [f"scenario.code={','.join(TYPED)}"]),
    "a mapping in an override": ("", [f"scenario={{_target_:mine.Coded,code:{LIST}}}"]),
    "a design": (f"design: [{', '.join(f'{{Code: {text}}}' for text in TYPED)}]", []),
}


@pytest.mark.parametrize(("text", "words"), PLACES.values(), ids=PLACES)
def test_a_text_parameter_gets_the_text(workspace, text, words):
    workspace.add(CODE)
    workspace.write("s.yaml", BASE + text)
    assert [cell.scenario.code for cell in plan_of("s.yaml", *words).cells] == TYPED


def test_in_a_designs_file(workspace):
    workspace.add(CODE)
    workspace.write("rows.csv", "code,mu,row\n1.1,0.50,1.0\n1.10,1e0,2.50\n")
    workspace.write("s.yaml", BASE + "design: rows.csv")
    cells = [[cell.labels[key] for key in ("code", "mu", "row")] for cell in plan_of("s.yaml").cells]
    assert repr(cells) == repr([["1.1", 0.5, 1], ["1.10", 1.0, 2.5]])


def test_options_names_and_the_stored_config(workspace):
    workspace.add(CODE)
    workspace.write(
        "s.yaml",
        BASE.replace("mine.tagged", "{_target_: mine.tagged, name: 1.10, tag: 007, share: 0.50}")
        + "scenario.code: [1.1, 1.10]\nscenario.codes: [7, 007]\nscenario.mu: 1.50\nnull_when: {code: 1.10}",
    )
    simstudy.run("s.yaml")
    assert build_study("results/s/config.yaml").null_when == {"code": "1.10"}
    for plan in map(plan_of, ["s.yaml", "results/s/config.yaml"]):
        assert vars(plan.cells[1].scenario) == {"code": "1.10", "codes": ("7", "007"), "mu": 1.5}
        assert plan.estimators[0].name == "1.10"
        assert plan.estimators[0].function.keywords == {"tag": "007", "share": 0.5}


def test_a_key_inside_a_value_is_no_text_parameter(workspace):
    workspace.add(CODE)
    workspace.write("s.yaml", BASE + "estimators.tagged.share: {tag: 2.50, more: [{tag: 3}]}")
    assert plan_of("s.yaml").estimators[0].function.keywords == {"share": {"tag": 2.5, "more": [{"tag": 3}]}}


def test_a_users_resolver_gets_plain_values(workspace):
    workspace.add(CODE)
    workspace.write("s.yaml", BASE + "half: 0.50\nidle: FALSE\nscenario.mu: ${twice:${half},${idle}}")
    OmegaConf.register_new_resolver("twice", lambda value, idle: value if idle else 2 * value)
    try:
        assert plan_of("s.yaml").cells[0].scenario.mu == 1
        assert plan_of("s.yaml", "half=1e1").cells[0].scenario.mu == 20
    finally:
        OmegaConf.clear_resolver("twice")
