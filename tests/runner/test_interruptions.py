"""After any accident, running again gives the rows of an undisturbed run."""

import os
import random
import signal
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

import simstudy
from tests.workspace import WORDS, assert_same_rows, wait_for

if sys.platform == "win32":
    pytest.skip("needs POSIX signals", allow_module_level=True)

COUNT = 600
# Five new fits are repeated, and one stored fit in a hundred is verified.
CHECKS = 5 + 6
SLOW = [*WORDS, "estimators=mine.slow,mine.noisy", f"replications={COUNT}", "jobs=2"]
KILLERS = """
def gripping(x):
    import re
    tick("gripping")
    re.match("(a+)+$", "a" * 99 + "b")  # C code that holds the GIL

def unlucky(x):
    if x[0] > 2 and not os.path.exists("struck"):
        open("struck", "w").close()
        os.kill(os.getpid(), 9)
    return x[0]
"""


def start_slowly(workspace, *words):
    Path("pause").touch()
    return workspace.start(*SLOW, *words)


def assert_recovers(workspace):
    Path("pause").unlink(missing_ok=True)
    rows = workspace.rows(estimators=["mine.slow", "mine.noisy"], replications=COUNT)
    redone = workspace.calls("slow")
    assert_same_rows(
        rows, workspace.rows(estimators=["mine.slow", "mine.noisy"], replications=COUNT, output="calm")
    )
    return redone


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("backend", ["joblib", "dask"])
@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_loses_only_the_last_seconds_and_leaves_no_worker(workspace, blow, backend):
    run = start_slowly(workspace, f"backend={backend}")
    wait_for(lambda: Path("slow.calls").exists() and Path("slow.calls").stat().st_size > 250)
    time.sleep(random.Random(blow).random())
    workers = psutil.Process(run.pid).children(recursive=True)
    (os.killpg if blow == signal.SIGINT else os.kill)(run.pid, blow)
    _, err = run.communicate(timeout=60)
    wait_for(lambda: not any(map(is_alive, workers)), 20)
    if blow != signal.SIGKILL:
        assert (run.returncode, "Traceback" in err, "Finished work is kept" in err) == (
            128 + blow,
            False,
            True,
        ), err
    # Each of two workers loses a task of at most 1.5 seconds.
    assert assert_recovers(workspace) <= COUNT + CHECKS + 2 * 76


@pytest.mark.parametrize(
    ("blow", "backend"),
    [
        (signal.SIGINT, "dask"),
        pytest.param(
            signal.SIGKILL, "joblib", marks=pytest.mark.skipif(sys.platform != "linux", reason="prctl")
        ),
    ],
)
def test_a_worker_that_holds_the_gil_ends_with_the_run(workspace, blow, backend):
    workspace.add(KILLERS)
    run = workspace.start(*WORDS, "estimators=mine.gripping", "jobs=1", f"backend={backend}")
    wait_for(Path("gripping.calls").exists)
    workers = psutil.Process(run.pid).children(recursive=True)
    run.send_signal(blow)
    _, err = run.communicate(timeout=60)
    wait_for(lambda: not any(map(is_alive, workers)), 20)
    if blow == signal.SIGINT:
        assert (run.returncode, "Traceback" in err) == (130, False), err


def test_kills_at_random_moments(workspace):
    began = time.monotonic()
    workspace.command(*SLOW, "output=timed")
    whole = time.monotonic() - began
    moments = random.Random(0)
    for _ in range(6):
        run = workspace.start(*SLOW)
        time.sleep(whole * moments.uniform(0.2, 1))
        os.killpg(run.pid, moments.choice([signal.SIGKILL, signal.SIGTERM, signal.SIGINT]))
        run.communicate(timeout=60)
    assert_recovers(workspace)


@pytest.mark.parametrize("backend", ["joblib", "dask"])
def test_a_killed_worker_is_replaced(workspace, backend):
    workspace.add(KILLERS)
    done = workspace.command(
        *WORDS, "estimators=mine.unlucky", "replications=300", "jobs=2", f"backend={backend}"
    )
    assert (done.returncode, Path("struck").exists()) == (0, True), done.stderr
    workspace.run(estimators="mine.unlucky", replications=300, output="calm")
    assert_same_rows("out", "calm")


@pytest.mark.parametrize("room", [100, 3000, 9000])
def test_a_full_disk(workspace, room):
    import resource

    done = workspace.command(
        *SLOW, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    )
    assert (done.returncode, "No space is left" in done.stderr, "Traceback" in done.stderr) == (
        2,
        True,
        False,
    )
    assert_recovers(workspace)


def test_two_runs_cannot_share_a_folder(workspace):
    first = start_slowly(workspace)
    wait_for(Path("slow.calls").exists)
    first.send_signal(signal.SIGSTOP)
    second = workspace.command(*SLOW, "seed=1")
    first.send_signal(signal.SIGCONT)
    first.communicate(timeout=120)
    assert (first.returncode, second.returncode) == (0, 2)
    assert "Another run is using out" in second.stderr
    assert assert_recovers(workspace) == COUNT + CHECKS


def test_a_signal_loses_few_slow_draws(workspace):
    workspace.edit("return rng.normal(self", "tick('draw'); time.sleep(0.2); return rng.normal(self")
    run = workspace.start(*WORDS, "estimators=mine.mean", "replications=100", "jobs=2")
    wait_for(lambda: Path("mean.calls").exists() and Path("mean.calls").stat().st_size > 30)
    run.terminate()
    run.communicate(timeout=60)
    # Each of two workers loses a task of at most 1.5 seconds, and no task is drawn far ahead of its fits.
    fitted = workspace.calls("mean")
    assert workspace.calls("draw") <= fitted + 2 * 8 + 10
    assert len(simstudy.load("out", partial=True).replications) >= fitted - 2 * 8 - 10


def test_ctrl_c_between_the_starts_of_two_workers_closes_both(workspace, monkeypatch):
    def submit_then_stop(*arguments):
        monkeypatch.setattr(ThreadPoolExecutor, "submit", submit)
        submit(*arguments)
        raise KeyboardInterrupt

    submit = ThreadPoolExecutor.submit
    monkeypatch.setattr(ThreadPoolExecutor, "submit", submit_then_stop)
    monkeypatch.setattr(tempfile, "tempdir", str(workspace.path))
    with pytest.raises(KeyboardInterrupt):
        workspace.run(jobs=2)
    assert not list(Path().glob("simstudy-position-*"))


def test_a_worker_that_is_still_starting_ignores_ctrl_c(workspace):
    # Python runs this file first of all, so the signal comes before any of our code.
    early = "import os, sys\nif '--process-name' in sys.orig_argv: open('sent', 'w'); os.kill(os.getpid(), 2)"
    workspace.write("early/sitecustomize.py", early)
    environment = os.environ | {"PYTHONPATH": "early"}
    run = workspace.command(*WORDS, "estimators=mine.mean", "replications=5", "jobs=1", env=environment)
    assert (run.returncode, "Traceback" in run.stderr, Path("sent").exists()) == (0, False, True), run.stderr
