"""A real Dask scheduler and workers, on loopback, that cannot see the user's files."""

import json
import subprocess
import sys
import threading

import pytest

from simstudy.errors import ConfigError
from tests.workspace import assert_same_rows, wait_for

OWN = """
import functools
import helpers

@functools.lru_cache
def factor():
    return helpers.FACTOR

def scaled(x):
    from tools.late import OFFSET
    return x.mean() * factor() + OFFSET

def looked_up(x):
    return eval("factor()") * x[0]

def slow(x):
    import time
    time.sleep(0.01)
    return x[0]
"""


@pytest.fixture
def cluster(tmp_path_factory):
    far = tmp_path_factory.mktemp("far")
    common = ["--host", "127.0.0.1", "--scheduler-file", "scheduler.json", "--no-dashboard"]
    common += ["--dashboard-address", "127.0.0.1:0"]

    def start(program, *words):
        command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *common, *words]
        return subprocess.Popen(command, cwd=far, stderr=subprocess.DEVNULL)

    processes = [
        start("scheduler", "--port", "0"),
        *(start("worker", "--no-nanny", "--nthreads", "2") for _ in "ab"),
    ]
    try:
        file = far / "scheduler.json"
        wait_for(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        yield {"name": "dask", "address": json.loads(file.read_text())["address"]}, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_joblibs_rows_follows_edits_and_survives_a_killed_worker(workspace, cluster):
    backend, workers = cluster
    for name, text in {"own.py": OWN, "helpers.py": "FACTOR = 2", "tools/late.py": "OFFSET = 1"}.items():
        workspace.write(name, text)

    def compare(**study):
        on_cluster = workspace.rows(**study, backend=backend)
        assert on_cluster["error"].isna().all()
        assert_same_rows(on_cluster, workspace.rows(**study, jobs=2, output="joblib"))

    compare(scenario={"_target_": "binormal", "mu": 1}, sizes=20, estimators=["EE2", "SFE", "bootstrap"])
    compare(estimators=["own.scaled", "mine.noisy"])
    workspace.edit("2", "3", "helpers.py")
    compare(estimators=["own.scaled", "own.looked_up"])
    threading.Timer(1, workers[0].kill).start()
    compare(estimators=["own.slow"], replications=300)


def test_a_malformed_address_is_named(workspace):
    with pytest.raises(ConfigError, match=r"Check backend\.address"):
        workspace.run(backend={"name": "dask", "address": "nonsense://127.0.0.1"})


def test_an_adaptive_cluster_grows(workspace):
    import distributed

    workspace.add("def waiting(x):\n    time.sleep(0.02)\n    return x[0]")
    options = {"processes": False, "protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None}
    options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=0, threads_per_worker=1, **options) as cluster:
        adaptive = cluster.adapt(minimum=0, maximum=3, interval="200ms")
        backend = {"name": "dask", "address": cluster.scheduler_address}
        rows = workspace.rows(estimators="mine.waiting", replications=400, backend=backend)
        sizes = [change["n"] for _, change in adaptive.log if change["status"] == "up"]
    assert (max(sizes) > 1, rows["estimate"].count()) == (True, 400)


@pytest.mark.parametrize(("backend", "method"), [("joblib", "spawn"), ("dask", None)])
def test_an_estimator_may_have_a_pool_of_its_own(workspace, backend, method):
    workspace.add(f"""
        import multiprocessing

        def square(value):
            return value * value

        def pooled(x):
            with multiprocessing.get_context({method!r}).Pool(1) as pool:
                return np.mean(pool.map(square, x))

        def direct(x):
            return np.mean(square(x))
    """)
    rows = workspace.rows(estimators=["mine.pooled", "mine.direct"], replications=2, jobs=2, backend=backend)
    estimates = rows.pivot(index="replication", columns="estimator", values="estimate")
    assert estimates["pooled"].tolist() == estimates["direct"].tolist()
