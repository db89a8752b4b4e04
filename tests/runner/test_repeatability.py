"""The same study gives the same rows wherever it runs, and code that cannot is named or refused."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import simstudy
from simstudy.errors import ConfigError
from simstudy.runner.reuse import sampling
from tests.workspace import REPEATS, WORDS, assert_same_rows

COPY = "def copy(x): return x.mean()\n"


def assert_paired():
    table = simstudy.load("out").replications.pivot(index=["n", "replication"], columns="estimator")
    np.testing.assert_allclose(table["estimate", "mean"], table["estimate", "copy"])


def test_the_order_of_a_set_never_pairs_different_data(workspace):
    draw = "{arm: rng.normal(size=n) for arm in set('abcdefgh')}['a']"
    workspace.edit("rng.normal(self.shift, 1, n)", draw)
    workspace.add(COPY)
    script = "import simstudy; simstudy.run(scenario='mine.Shifted', sizes=5, estimators='mine.mean', "
    script += "replications=30, jobs=1, report=False, output='out')"
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": "1"}, check=True)
    words = (*WORDS, "estimators=mine.mean,mine.copy", "replications=30", "jobs=2")
    for seed, said in (("2", "no longer gives"), ("3", "Nothing to compute")):
        assert said in workspace.command(*words, env=os.environ | {"PYTHONHASHSEED": seed}).stderr
        assert_paired()


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the core types are those of x86")
def test_another_blas_never_pairs_different_data(workspace):
    draw = "rng.multivariate_normal(np.zeros(20), 0.5 + 0.5 * np.eye(20), n)[:, 0]"
    workspace.edit("rng.normal(self.shift, 1, n)", draw)
    workspace.add(COPY)
    for names, core in (("mine.mean", {}), ("mine.mean,mine.copy", {"OPENBLAS_CORETYPE": "Nehalem"})):
        done = workspace.command(
            *WORDS, f"estimators={names}", "replications=30", "jobs=1", env=os.environ | core
        )
        assert done.returncode == 0, done.stderr
    assert_paired()


def test_other_data_that_the_sample_misses_are_still_not_paired(workspace, monkeypatch, capsys):
    workspace.edit("1, n)", "1, n) + float(os.getenv('MOVE', 0))")
    workspace.add(COPY)
    workspace.run()
    monkeypatch.setenv("MOVE", "1")
    monkeypatch.setattr(sampling, "_from_group", lambda *_: [])
    workspace.run(estimators=["mine.mean", "mine.copy"])
    assert "mean and copy saw different data at Shifted shift=0 n=5, replication 0" in capsys.readouterr().err
    assert_paired()
    monkeypatch.setenv("MOVE", "2")
    with pytest.raises(ConfigError, match="can no longer be drawn"):
        simstudy.replay("out", estimator="mean", replication=3)


SETTINGS = """
import decimal, warnings
import pandas as pd
import sklearn

pd.options.mode.string_storage = "python"
sklearn.set_config(transform_output="pandas")
decimal.getcontext().prec = 3
warnings.simplefilter("error")

def of_pandas(x): return pd.StringDtype().storage == "python"
def of_sklearn(x): return sklearn.get_config()["transform_output"] == "pandas"
def of_decimal(x): return float(decimal.Decimal(1) / 3) == 0.333
def warns(x): warnings.warn("careful"); return 1
"""
PARALLEL = """
import numba

@numba.njit(parallel=True)
def total(x):
    sum = 0.0
    for i in numba.prange(len(x)):
        sum += x[i]
    return sum
"""


def rows_on_one_and_two_jobs(names, size):
    script = f"""
import simstudy
for jobs in (1, 2):
    simstudy.run(scenario="mine.Shifted", sizes={size}, estimators={[f"mine.{name}" for name in names]},
                 replications=10, jobs=jobs, report=False, output=f"jobs{{jobs}}")
"""
    subprocess.run([sys.executable, "-c", script], check=True, env=os.environ | {"NUMBA_NUM_THREADS": "2"})
    assert_same_rows("jobs1", "jobs2")
    return simstudy.load("jobs2").replications


def test_settings_at_the_top_of_the_module_reach_the_workers(workspace):
    pytest.importorskip("sklearn")
    workspace.add(SETTINGS)
    assert set(
        rows_on_one_and_two_jobs(["of_pandas", "of_sklearn", "of_decimal", "warns"], 5)["estimate"]
    ) == {1}


def test_a_parallel_loop_gives_the_same_rows_on_any_number_of_jobs(workspace):
    workspace.add(PARALLEL)
    assert rows_on_one_and_two_jobs(["total"], 1000)["estimate"].count() == 10


@pytest.mark.parametrize("seed", ["rng = np.random.default_rng(1)", "np.random.seed(1); rng = np.random"])
def test_a_constant_seed_in_draw_is_refused_unless_an_estimator_is_random(workspace, seed):
    workspace.edit("return rng.normal(self", f"{seed}; return rng.normal(self")
    workspace.add("def legacy(x): return np.random.choice(x)+ np.random.normal()")
    with pytest.raises(ConfigError, match="every replication would be the same"):
        workspace.run()
    for name in ("mine.noisy", "mine.legacy"):
        assert workspace.rows(estimators=[name])["estimate"].is_unique


def test_a_rare_event_is_no_constant_seed(workspace):
    workspace.edit("rng.normal(self.shift, 1, n)", "rng.binomial(1, 1e-6, n)")
    assert set(workspace.rows()["estimate"]) == {0}


@pytest.mark.parametrize("shifts", [[0, 1, 2], [1, 2, 0], [2, 0, 1]])
@pytest.mark.parametrize("other", ["np.random.default_rng()", "np.random"])
def test_unseeded_randomness_in_some_cells_is_refused_in_any_order(workspace, shifts, other):
    workspace.edit(
        "return rng.normal(self", f"return ({other} if (self.shift, n) == (1, 6) else rng).normal(self"
    )
    with pytest.raises(ConfigError, match="same stream, at Shifted shift=1 n=6"):
        workspace.run(sizes=[5, 6], **{"scenario.shift": shifts})
    assert workspace.calls("mean") == 0


def test_a_draw_that_passes_the_trial_and_then_does_not_repeat_is_refused_too(workspace):
    workspace.edit(
        "return rng.normal(self",
        "return (np.random.default_rng() if os.path.exists('mean.calls') else rng).normal(self",
    )
    with pytest.raises(ConfigError, match="different data from the same stream"):
        workspace.run()


UNREPEATABLE = {
    "default_rng": "def odd(x): tick('odd'); return np.random.default_rng().normal(x[0])",
    "warm start": "LAST = [0.0]\ndef odd(x): tick('odd'); LAST[0] = x[0] + LAST[0] / 9; return LAST[0]",
}


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("source", UNREPEATABLE.values(), ids=UNREPEATABLE)
def test_an_estimator_that_does_not_repeat_is_named_and_can_be_resumed(workspace, capsys, source, jobs):
    workspace.add(source)
    study = {"estimators": ["mine.odd", "mine.mean"], "jobs": jobs}
    first = workspace.run(**study)
    (caution,) = first.run.manifest.cautions
    assert caution.startswith("The estimator odd does not repeat")
    assert caution in capsys.readouterr().err
    assert workspace.calls("odd") == 30 + 1 + REPEATS
    later = workspace.run(**study, replications=40)
    assert workspace.calls("odd") == 1 + 10 + 1
    assert later.run.manifest.cautions == [caution]
    assert_same_rows(later.replications.query("replication < 30"), first.replications)
    assert workspace.run().run.manifest.cautions == []


@pytest.mark.parametrize("source", UNREPEATABLE.values(), ids=UNREPEATABLE)
def test_it_can_be_resumed_though_its_first_run_was_stopped(workspace, monkeypatch, source):
    workspace.add(source)
    with monkeypatch.context() as stopped:
        stopped.setattr("simstudy.runner.reuse.verification.Verifier.check_new", lambda _: None)
        first = workspace.rows(estimators=["mine.odd"])
    later = workspace.run(estimators=["mine.odd"], replications=40)
    assert_same_rows(later.replications[:30], first)
    assert "odd does not repeat" in later.run.manifest.cautions[0]


def test_a_metric_that_does_not_repeat_is_named(workspace):
    workspace.add("def jitter(estimate): return np.random.default_rng().random()")
    workspace.run()
    (caution,) = workspace.run(metrics=["mine.jitter"]).run.manifest.cautions
    assert caution.startswith("The metric jitter does not repeat")


def test_a_timing_among_the_extras_excuses_nothing_else(workspace, monkeypatch):
    workspace.add("""
        def timed(x):
            return {"estimate": float(os.getenv("VALUE")), "extra": {"clock": time.perf_counter_ns() % 10**6}}
    """)
    for value in (1, 2):
        monkeypatch.setenv("VALUE", str(value))
        results = workspace.run(estimators=["mine.timed"])
        assert set(results.replications["estimate"]) == {value}
        (caution,) = results.run.manifest.cautions
        assert "its extra clock" in caution


def test_a_renamed_project_keeps_its_rows_and_still_watches_its_files(workspace, monkeypatch, capsys):
    workspace.add("""
        from pathlib import Path
        HERE = Path(__file__).parent
        def reads(x): return np.loadtxt(HERE / "w.txt") + np.loadtxt(Path(__file__).parent / "w.txt")
    """)
    workspace.write("first/mine.py", Path("mine.py").read_text())
    workspace.write("first/w.txt", "1")
    monkeypatch.chdir("first")
    workspace.run(estimators=["mine.reads"])
    monkeypatch.chdir(workspace.path)
    monkeypatch.chdir(Path("first").rename("second"))
    workspace.run(estimators=["mine.reads"])
    assert "Nothing to compute" in capsys.readouterr().err
    Path("w.txt").write_text("2")
    workspace.run(estimators=["mine.reads"])
    assert "w.txt, which has changed" in capsys.readouterr().err


NOTEBOOK = """
import numpy as np

class Model:
    def fit(self, x):
        self.centre = x.mean()
        return self

CACHE, MODEL, K = {}, Model(), 1

def cached(x): return K * x.mean() * CACHE.setdefault(len(x), np.sqrt(len(x)))
def refitted(x): return K * MODEL.fit(x).centre
"""


@pytest.mark.parametrize("name", ["cached", "refitted"])
def test_what_a_run_leaves_in_a_notebooks_objects_is_no_edit(workspace, capsys, name):
    notebook = {"__name__": "__main__"}
    exec(NOTEBOOK, notebook)
    before = workspace.rows(estimators=[notebook[name]])
    for _ in range(2):
        workspace.run(estimators=[notebook[name]])
        assert "Nothing to compute" in capsys.readouterr().err
    notebook["K"] = 2
    assert list(workspace.rows(estimators=[notebook[name]])["estimate"]) == list(2 * before["estimate"])
    assert "has changed" in capsys.readouterr().err


def test_every_library_that_the_study_used_has_its_version_recorded(workspace):
    statsmodels = pytest.importorskip("statsmodels")
    workspace.add("def robust(x):\n from statsmodels.robust import mad\n return mad(x)")
    versions = workspace.run(estimators=["mine.robust"]).run.manifest.versions
    assert versions["statsmodels"] == statsmodels.__version__
    assert "packaging" in versions


def test_a_checkout_with_other_line_ends_keeps_its_rows(workspace, capsys):
    workspace.add('def text(x): return len("""a\nb""")')
    workspace.run(estimators=["mine.text"])
    Path("mine.py").write_bytes(Path("mine.py").read_text().replace("\n", "\r\n").encode())
    workspace.run(estimators=["mine.text"])
    assert "Nothing to compute" in capsys.readouterr().err


def test_a_library_with_other_line_ends_has_the_same_digest(workspace):
    from simstudy.plan.code_versions import _installed_release

    Path("unix.py").write_bytes(b"K = 1\n"), Path("windows.py").write_bytes(b"K = 1\r\n")
    assert (
        len({_installed_release(str(workspace.path / name), "") for name in ("unix.py", "windows.py")}) == 1
    )
