"""File systems and platforms other than this one's, as far as mocks can show them."""

import errno
import os
import subprocess
import sys
import threading
import time
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

import simstudy
from simstudy.errors import FolderError, shell_command
from simstudy.runner import worker_process
from simstudy.runner.status import status
from simstudy.store.folder import claimed
from tests.workspace import assert_same_rows

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX")


@posix_only
def test_a_folder_named_like_a_time(workspace):
    results = workspace.run(output="run-2027-01-04T10:00")
    assert_same_rows(simstudy.load("run-2027-01-04T10:00").replications, results.replications)
    assert len(results.replications) == 30


@posix_only
@pytest.mark.parametrize("code", ["ENOLCK", "ENOTSUP", "ENOSYS"])
def test_a_file_system_without_locks(workspace, monkeypatch, code):
    def flock(*_):
        raise OSError(getattr(errno, code), "no locks here")

    def second_run(progress, rows):
        with pytest.raises(FolderError, match="Another run is using out"):
            claimed(Path("out")).__enter__()
        refused.append(True)

    refused = []
    monkeypatch.setattr("fcntl.flock", flock)
    workspace.run()
    monkeypatch.setattr("simstudy.runner.progress.Progress.advance", second_run)
    assert (len(workspace.rows(replications=40)), refused[0]) == (40, True)


@pytest.mark.filterwarnings("ignore:The study in out was stopped")
@pytest.mark.parametrize("name", ["summary.csv", "replications.parquet"])
def test_a_file_that_is_open_elsewhere_leaves_the_old_results_whole(workspace, monkeypatch, name):
    def refusing(action):
        def refuse(*paths, **options):
            if any(Path(path).name == name for path in paths):
                raise PermissionError(errno.EACCES, "The file is in use", str(paths[0]))
            return action(*paths, **options)

        return refuse

    def published():
        files = (path for path in Path("out").rglob("*") if path.is_file())
        return {path: path.read_bytes() for path in files if "work" not in path.parts}

    old = workspace.rows()
    before = published()
    with monkeypatch.context() as patched:
        for action in ("replace", "rename", "unlink"):
            patched.setattr(os, action, refusing(getattr(os, action)))
        with pytest.raises(FolderError, match=f"Cannot replace .*{name}.*close it"):
            workspace.run(replications=40)
    assert published() == before
    assert_same_rows(simstudy.load("out").replications, old)
    assert "40 of 40 fits are done" in status(Path("out"))
    assert len(workspace.rows(replications=40)) == 40


def test_a_name_that_windows_refuses(workspace, monkeypatch):
    def mkdir(path, *_):
        raise OSError(errno.EINVAL, "The filename, directory name, or volume label syntax is incorrect", path)

    monkeypatch.setattr(os, "mkdir", mkdir)
    with pytest.raises(FolderError, match=r"Cannot write to results.why\?"):
        workspace.run(name="why?", output=None)


@pytest.mark.parametrize(
    ("platform", "expected"),
    [
        ("linux", r"simstudy replay 'my runs\a' n=5 --estimator 'SFE(tolerance=0.1)'"),
        ("win32", r'simstudy replay "my runs\a" n=5 --estimator "SFE(tolerance=0.1)"'),
    ],
)
def test_printed_commands_suit_the_shell(monkeypatch, platform, expected):
    monkeypatch.setattr(sys, "platform", platform)
    words = ["simstudy", "replay", r"my runs\a", "n=5", "--estimator", "SFE(tolerance=0.1)"]
    assert shell_command(words) == expected


def test_a_worker_notices_a_dead_parent_whose_id_it_still_has(monkeypatch):
    """As on Windows, where `os.getppid` never changes."""
    parent = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(0.2)"])
    monkeypatch.setattr(os, "getppid", lambda: parent.pid)
    monkeypatch.setattr(os, "_exit", sys.exit)
    with parent, pytest.raises(SystemExit):
        worker_process._keep_watch(parent.pid, threading.get_ident())


def test_an_intel_mac_gets_a_numba_that_has_a_wheel_for_it():
    listed = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))["project"]
    mac = {"sys_platform": "darwin", "platform_machine": "x86_64"}
    limits = [
        each.specifier
        for each in map(Requirement, listed["dependencies"])
        if each.name == "numba" and (each.marker is None or each.marker.evaluate(mac))
    ]
    assert [all(version in limit for limit in limits) for version in ("0.62.1", "0.63.0")] == [True, False]


def test_every_worker_exists_before_a_scenario_is_tried(workspace, monkeypatch):
    def start_late(worker):
        time.sleep(0.2)
        started.append(worker)

    def try_scenarios(*_):
        raise InterruptedError(len(started))

    started = []
    monkeypatch.setattr(worker_process.WorkerProcess, "start", start_late)
    monkeypatch.setattr("simstudy.runner.run.try_scenarios", try_scenarios)
    with pytest.raises(InterruptedError, match="2"):
        workspace.run(jobs=2)
