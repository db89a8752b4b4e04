import subprocess
import sys
from pathlib import Path

import pytest

from simstudy.cli.main import main

FILES = {
    "broken.py": "def f(x:\n",
    "raising.py": "\n1 / 0",
    "statistics.py": "def mine(x): ...",
    "odd.py": """
        from dataclasses import dataclass
        import numpy as np

        @dataclass
        class Clashing:
            error: float = 1
            def draw(self, rng, n): ...

        @dataclass
        class Family:
            name: str = "normal"
            def draw(self, rng, n): ...

        class Unseeded:
            def draw(self, rng, n): return np.random.normal(size=n)

        class Forgetful:
            def draw(self, rng, n): ...
            def truth(self): return 0
    """,
    "typo.yaml": "scenario: binormal\nestimator: EE1",
    "invalid.yaml": "sizes: [1\nseed: 2",
    "twice.yaml": "seed: 1\nseed: 2",
    "twice.py": "seed = 1",
    "empty.yaml": "",
    "range.yaml": "sizes: 10:50",
    "zeros.yaml": "seed: 1\nsizes: [005, 010]",
    "loop.yaml": "sizes: &a [*a]",
    "bomb.yaml": "a0: &a0 [1, 1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60)),
}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("replicatons=5", "Did you mean 'replications'"),
        ("estimators=odd.py", "odd.py is a file. Name a function"),
        ("twice.py", "neither a built-in study nor a YAML file. Did you mean 'twice.yaml'"),
        ("+sede=3", "Did you mean 'seed'"),
        ("estimators=WER", "Did you mean 'WRE'"),
        ("estimators=mine.meen", "Did you mean 'mean'"),
        ("estimators=mien.mean", "Did you mean 'mine'"),
        ("scenario.sigam=2", "Did you mean 'sigma'"),
        ("estimators.SFE.tolerence=1", "Did you mean 'tolerance'"),
        ("papr", "Did you mean 'paper'"),
        ("backend=dsk", "Did you mean 'dask'"),
        ("backend.address=x", "Add backend=dask"),
        ("reference=EE9", "not one of the estimators"),
        ("precision.levi=0.1", "Did you mean 'levy'"),
        ("scenario.sigma=0", "sigma"),
        ("scenario.mu=big", "must be a number"),
        ("scenario.mu=nan", "NaN"),
        ("replications=-1", "whole number of at least 1"),
        ("replications=2.5", "whole number of at least 1"),
        ("replications=10,000", "no separators"),
        ("level=95", "between 0 and 1"),
        ("precision=0", "above 0"),
        ("sizes=[]", "empty list"),
        ("estimators=[]", "empty list"),
        ("scenario.mu=[]", "empty list"),
        ("sizes=[[1,2,3]]", "takes m, n"),
        ("sizes=[20", "Cannot read"),
        ("name=../elsewhere", "Use output="),
        ("estimators=EE1,EE1", "Two estimators are named 'EE1'"),
        ("scenario=odd.Clashing", "'error' is named like a results column"),
        ("scenario=odd.Family scenario.name=gamma", "cannot set Family.name"),
        ("scenario=odd.Unseeded", "different data from the same stream"),
        ("scenario=odd.Forgetful", "@property"),
        ("scenario=mine.mean", "not a scenario"),
        ("scenario=mine.Shifted metrics=levy", "cannot measure the truth"),
        ("estimators=broken.f", "broken.py, line 1, has a syntax error"),
        ("estimators=raising.f", "raising.py, line 2: ZeroDivisionError"),
        ("estimators=statistics.mine", "clashes with another module"),
        ("sizes=1e12", "the limit is 100,000,000"),
        ("scenario.mu=range(0,1e15)", "the limit is 100,000"),
        ("scenario.mu=range(0,1000) scenario.sigma=range(1,1000)", "Too many cells"),
        ("typo.yaml", "Did you mean 'estimators'"),
        ("invalid.yaml", "line 2"),
        ("twice.yaml", "duplicate key"),
        ("empty.yaml", "must hold keys and values"),
        ("range.yaml", "10:50 in base 60"),
        ("zeros.yaml", "line 2: YAML reads 010 in base 8"),
        ("loop.yaml", "contains itself"),
        ("bomb.yaml", "Too many values"),
    ],
)
def test_a_mistake_is_named_in_a_line_before_any_work(workspace, capsys, words, message):
    for name, text in FILES.items():
        workspace.write(name, text)
    assert main(["run", *words.split()]) == 2
    (line,) = [line for line in capsys.readouterr().err.strip().splitlines() if "Compiling" not in line]
    assert message in line
    assert not Path("results").exists()


@pytest.mark.parametrize("flags", [["-P"], []])
def test_a_users_estimators_module_is_named(workspace, flags):
    workspace.write("estimators.py", "def smooth(x, y): ...")
    command = [sys.executable, *flags, "-m", "simstudy", "run", "estimators=estimators.smooth"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert "estimators.py clashes with simstudy's package" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(
    "words", ["--help", "run --help", "list", "run scenario.sigma=0", "run estimators=EE1,EE1"]
)
def test_help_and_mistakes_load_nothing_heavy(workspace, words):
    command = [sys.executable, "-X", "importtime", "-m", "simstudy", *words.split()]
    lines = subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "simstudy.cli.main" in imported
    assert not imported & {"numba", "pandas", "matplotlib", "pyarrow", "scipy.stats"}
