"""Each test runs a small package that holds copies of the cache's modules, so that it can edit the source."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import estimators

CALLEE = "from estimators.compiled import jit\n@jit\ndef inner(a):\n    return a + {}\n"
CALLER = """
import numpy as np
from estimators.callee import inner
from estimators.compiled import jit
@jit
def outer(a):
    return inner(a) + len(np.empty(0)) + 1 / (1 / (a - a))
"""
# It prints the result, and how many times numba compiled `outer`.
PROGRAM = """
from estimators.caller import outer
print(outer(1.0), sum(outer._dispatcher.stats.cache_misses.values()))
"""
NO_LOCKS = """
import errno, fcntl
def flock(*arguments):
    raise OSError(errno.{}, "no locks here")
fcntl.flock = flock
"""
OWN_CODE = """
import numba, estimators.caller
estimators.caller.outer(1.0)
assert numba.njit(own := lambda: 1) is own
"""
FULL_DISK = """
import errno, os
def replace(*arguments):
    raise OSError(errno.ENOSPC, "no space left")
os.replace = replace
"""


@pytest.fixture
def folder(tmp_path):
    package = tmp_path / "estimators"
    package.mkdir()
    for name in ("compiled.py", "kernel_cache.py"):
        shutil.copy(Path(estimators.__file__).with_name(name), package)
    for name, source in {"__init__": "", "callee": CALLEE.format(1), "caller": CALLER}.items():
        (package / f"{name}.py").write_text(source)
    return tmp_path


def start(folder, prelude="", **variables):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")} | variables
    command = [sys.executable, "-B", "-c", prelude + PROGRAM]
    return subprocess.Popen(
        command, cwd=folder, env=environment, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )


def finish(process):
    output, messages = process.communicate(timeout=120)
    assert process.returncode == 0, messages
    return output.strip(), messages


def run(folder, prelude="", **variables):
    return finish(start(folder, prelude, **variables))


def test_a_kernel_is_compiled_once_and_again_after_an_edit_to_its_callee(folder):
    output, messages = run(folder)
    assert output == "2.0 1"
    assert "Compiling" in messages
    assert run(folder) == ("2.0 0", "")
    (folder / "estimators" / "callee.py").write_text(CALLEE.format(5))
    assert run(folder)[0] == "6.0 1"


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"], ids=["index", "code"])
def test_a_damaged_file_is_replaced(folder, pattern):
    run(folder)
    (path,) = (folder / "cache").rglob(pattern)
    path.write_bytes(path.read_bytes()[:40])
    assert run(folder)[0] == "2.0 1"
    assert run(folder)[0] == "2.0 0"


def test_an_unwritable_folder_is_named_and_nothing_is_cached_elsewhere(folder):
    (folder / "cache").write_text("a file in the folder's place")
    output, messages = run(folder)
    assert output == "2.0 1"
    assert f"{folder / 'cache'} is not writable" in messages
    assert not list(folder.rglob("*.nbi"))


def test_a_full_disk_costs_only_the_cache(folder):
    assert run(folder, FULL_DISK)[0] == "2.0 1"


def test_of_two_processes_one_compiles(folder):
    processes = [start(folder), start(folder)]
    assert sorted(finish(process)[0] for process in processes) == ["2.0 0", "2.0 1"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no flock")
@pytest.mark.parametrize("code", ["ENOLCK", "ENOTSUP", "ENOSYS"])
def test_the_cache_works_without_locks(folder, code):
    assert [run(folder, NO_LOCKS.format(code))[0] for _ in range(2)] == ["2.0 1", "2.0 0"]


def test_disabling_the_jit_affects_only_the_users_own_code(folder):
    assert run(folder, OWN_CODE, NUMBA_DISABLE_JIT="1")[0] == "2.0 1"
