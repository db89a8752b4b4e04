"""An edit to simstudy that leaves its rows alone must leave users' stored work valid."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import estimators
import simstudy
from simstudy.plan.code_versions import PACKAGE_VERSIONS
from simstudy.plan.fingerprint import fingerprint
from simstudy.scenarios.binormal import Binormal

DIGESTS = """
import simstudy
from simstudy.config.build import build_study
from simstudy.plan.build import planned
with planned(build_study("s.yaml")) as plan:
    print(simstudy.__file__, *(code.digest for _, code in plan.code), sep="\\n")
"""


def test_a_comment_in_the_engine_or_a_new_estimator_changes_no_fingerprint(workspace):
    copy = workspace.path / "copy"
    for package in (simstudy, estimators):
        shutil.copytree(Path(package.__file__).parent, copy / package.__name__)
    shutil.copytree(Path(__file__).parents[2] / "conf", copy / "simstudy" / "conf", dirs_exist_ok=True)
    workspace.write("s.yaml", "scenario: mine.Shifted\nsizes: 5\nestimators: [mine.mean, EE2]")

    def digests():
        environment = os.environ | {"PYTHONPATH": str(copy)}
        return subprocess.check_output([sys.executable, "-c", DIGESTS], env=environment, text=True)

    before = digests()
    with (copy / "simstudy" / "draw" / "datasets.py").open("a") as file:
        file.write("# A comment.\n")
    (copy / "estimators" / "novel.py").write_text("def novel(x, y):\n    return 0.5\n")
    with (copy / "estimators" / "__init__.py").open("a") as file:
        file.write("from estimators.novel import novel\n")
    assert before.startswith(str(copy))
    assert digests() == before


def through_the_package(x, y):
    return estimators.auto(x, y)


@pytest.mark.parametrize(
    ("code", "changes"),
    [(estimators.auto, True), (through_the_package, True), (estimators.ee2, False), (Binormal(), False)],
    ids=["auto", "a user's call of auto", "another estimator", "a scenario"],
)
def test_a_packages_number_voids_only_the_work_that_may_use_it(code, changes, monkeypatch):
    before = fingerprint(code).digest
    monkeypatch.setitem(PACKAGE_VERSIONS, "estimators.adaptive", -1)
    assert (fingerprint(code).digest != before) == changes
