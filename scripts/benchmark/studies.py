"""Whole studies: `simstudy run` for each added replication, beside the same work done otherwise."""

import functools
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

import simstudy
from scripts.benchmark import peers
from scripts.benchmark.timing import Row, cores, figure, fresh_run, seconds_an_added_replication, timed

CELLS = len(peers.CELLS)
MOST_STANDARD_ERRORS = 5


def against_peers() -> Iterator[Row]:
    fresh_run("replications=20", "report=false")
    with cores(1):
        work = "EE1 and EE2"
        ours = seconds_an_added_replication(1000, 61_000, "estimators=EE1,EE2", "jobs=1") / CELLS
        seconds, distances = timed(lambda: peers.lean_numpy(2000))
        agreement = _agreement(distances[..., 0].mean(axis=1), 2000, ["EE1"])
        yield _row(work, "a lean NumPy loop", ours, seconds / 2000 / CELLS, f"{agreement}, for EE1")
        yield _beside_loop(work, "scikit-learn and scipy.stats", ours, peers.scikit_learn, 100)
        yield _beside_simdesign(work, ours)
        limit, _ = timed(lambda: peers.draw_and_sort(10_000))
        yield _row(work, "drawing and sorting alone", ours, limit / 10_000 / CELLS, "")

        ours = seconds_an_added_replication(100, 2000, "jobs=1") / CELLS
        yield _beside_loop("all eight estimators", "their literal version", ours, peers.literal_eight, 8)


def on_two_cores() -> Iterator[Row]:
    fresh_run("replications=20", "report=false")
    with cores(1):
        one = seconds_an_added_replication(250, 4250, "jobs=1")
    for backend in ("joblib", "dask"):
        with cores(2):
            two = seconds_an_added_replication(250, 4250, "jobs=2", f"backend={backend}")
        yield {
            "back end": backend,
            "replications a second": figure(CELLS / two),
            "over one core": f"{one / two:.2f}×",
        }


def _row(work: str, peer: str, ours: float, theirs: float, agreement: str) -> Row:
    return {
        "work": work,
        "beside": peer,
        "theirs, a second": figure(1 / theirs),
        "ours, a second": figure(1 / ours),
        "ratio": f"{figure(theirs / ours)}×",
        "answers agree to": agreement,
    }


def _beside_loop(
    work: str, name: str, ours: float, peer: Callable[[float, int], peers.Distances], count: int
) -> Row:
    seconds, _ = timed(functools.partial(peers.loop, peer, count))
    stored = simstudy.load("out").replications.query("replication == 0")
    gaps = []
    for mu, n in peers.CELLS:
        x, y = simstudy.replay("out", {"mu": mu, "n": n}, estimator="EE1", replication=0).data
        expected = stored[(stored["mu"] == mu) & (stored["n"] == n)]["levy"].to_numpy()
        np.testing.assert_allclose(distances := peer(mu, n)(x, y), expected, atol=1e-6, err_msg=name)
        gaps.append(np.nanmax(np.abs(distances - expected)))
    return _row(work, name, ours, seconds / count / CELLS, f"{max(gaps):.0e} on the same data")


def _beside_simdesign(work: str, ours: float) -> Row:
    name, few, many = "SimDesign with pROC", 20, 520

    def simdesign(replications: int) -> np.ndarray:
        script = Path(__file__).with_name("simdesign.R")
        output = subprocess.run(
            ["Rscript", script, str(replications)], capture_output=True, check=True
        ).stdout
        return np.array(output.splitlines()[-1].split(), float)

    loading = ["Rscript", "-e", "library(SimDesign); library(pROC)"]
    if not shutil.which("Rscript") or subprocess.run(loading, capture_output=True).returncode:
        absent = "not run: install r-simdesign and r-proc from conda-forge"
        return _row(work, name, ours, ours, absent) | {"theirs, a second": "", "ratio": ""}
    short, long = (min((simdesign(count) for _ in range(2)), key=lambda run: run[0]) for count in (few, many))
    theirs = (long[0] - short[0]) / (many - few) / CELLS
    return _row(work, name, ours, theirs, _agreement(long[1:], many, ["EE1", "EE2"]))


def _agreement(means: np.ndarray, count: int, estimators: list[str]) -> str:
    """For a peer that draws its own data: its largest gap from our means, in Monte Carlo SEs."""
    rows = simstudy.load("out").replications
    ours = (
        rows[rows["estimator"].isin(estimators)]
        .groupby(["mu", "n", "estimator"])["levy"]
        .agg(["mean", "std", "count"])
    )
    gap = (np.abs(means - ours["mean"]) / (ours["std"] * np.sqrt(1 / count + 1 / ours["count"]))).max()
    if gap > MOST_STANDARD_ERRORS:
        sys.exit(f"A peer's mean is {gap:.1f} Monte Carlo SEs from ours.")
    return f"{gap:.1f} Monte Carlo SEs"
