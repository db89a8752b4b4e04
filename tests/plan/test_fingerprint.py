import subprocess
import sys

import pytest

from simstudy.plan import code_versions
from simstudy.plan.fingerprint import fingerprint
from simstudy.plan.loading import import_target, users_code

SOURCE = '''
import enum, functools, logging, re, threading
from collections import namedtuple
from dataclasses import dataclass, field

import numba
import numpy as np
import pandas as pd
from scipy import stats
from scipy.stats import norm

import helpers
from tools.inner import deep

CONSTANT = 101
TABLE = {"a": np.array([102.0])}
FRAME = pd.DataFrame({"a": [103]})
WORDS = {"one", "two", "104"}
LAW = stats.gamma(105)
PATTERN = re.compile("106")
LOG, LOCK = logging.getLogger("x"), threading.Lock()
Pair = namedtuple("Pair", "a b", defaults=[107])
UNUSED = 901


class Kind(enum.Enum):
    ONE = 108


class Base:
    __slots__ = ()

    @staticmethod
    def inherited():
        return 109


@dataclass(frozen=True)
class Settings(Base):
    width: int = 110
    more: list = field(default_factory=lambda: [111])

    @property
    def wide(self):
        return 112


@functools.lru_cache
def cached():
    return 113


@numba.njit
def compiled():
    return 114


def closure(value):
    return lambda: value


def recursive(n, default=115):
    return recursive(n - 1) if n else 116


BOUND = functools.partial(closure(117), 118)
VECTORIZED = np.vectorize(lambda v: v + 119)


def unrelated():
    return 902


def estimator(x):
    """903"""
    import late  # 904

    return [
        (CONSTANT, TABLE, FRAME, WORDS, LAW, PATTERN, LOG, LOCK, Pair, Kind, Settings),
        (norm, np.random.normal),
        (cached, compiled, recursive, BOUND, VECTORIZED, helpers.shrink, deep, late.VALUE, [120 for _ in x]),
    ]
'''
FILES = {
    "subject.py": SOURCE,
    "helpers.py": "def shrink(x): return x * 121",
    "late.py": "VALUE = 122",
    "tools/__init__.py": "",
    "tools/inner.py": "FACTOR = 123\ndef deep(): return FACTOR",
}


def current(workspace, path="subject.estimator"):
    with users_code([workspace.path], reread=True):
        return fingerprint(import_target(path, [workspace.path]))


@pytest.fixture
def before(workspace):
    for name, text in FILES.items():
        workspace.write(name, text)
    found = current(workspace)
    assert found.uncacheable_reason is None
    return found.digest


@pytest.mark.parametrize("number", range(101, 124))
def test_an_edit_to_anything_that_it_uses_is_seen(workspace, before, number):
    (name,) = [name for name, text in FILES.items() if str(number) in text]
    workspace.edit(str(number), "200", name)
    assert current(workspace).digest != before


@pytest.mark.parametrize(
    ("old", "new"), [*((str(number), "200") for number in range(901, 905)), ("\n\n", "\n\n\n")]
)
def test_comments_layout_and_unrelated_code_change_nothing(workspace, before, old, new):
    workspace.edit(old, new, "subject.py")
    assert current(workspace).digest == before


def test_it_is_the_same_in_another_process(workspace, before):
    code = "import subject, simstudy.plan.fingerprint as f; print(f.fingerprint(subject.estimator).digest)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == before


@pytest.mark.parametrize(
    "source",
    [
        "import importlib\ndef f(x): return importlib.import_module(x).g()",
        "STREAM = (i for i in range(9))\ndef f(x): return next(STREAM)",
    ],
)
def test_what_cannot_be_seen_is_never_the_same_twice(workspace, source):
    workspace.write("opaque.py", source)
    first, second = current(workspace, "opaque.f"), current(workspace, "opaque.f")
    assert first.uncacheable_reason
    assert first.digest != second.digest


def test_a_name_looked_up_at_run_time_is_covered(workspace):
    workspace.write("lookup.py", "K = 1\ndef f(x): return globals()['K']")
    before = current(workspace, "lookup.f")
    workspace.edit("K = 1", "K = 2", "lookup.py")
    assert current(workspace, "lookup.f").digest != before.digest


def test_a_change_to_the_built_in_methods_is_seen(workspace, monkeypatch):
    workspace.write("wrapper.py", "import estimators\ndef f(x, y): return estimators.ee1(x, y)")
    before = [current(workspace, path).digest for path in ("wrapper.f", "estimators.ee1")]
    monkeypatch.setattr(code_versions, "METHODS_VERSION", -1)
    assert not {current(workspace, path).digest for path in ("wrapper.f", "estimators.ee1")} & set(before)
