from functools import cache

import pytest

from tests.report import shapes


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """The results of one of the shapes, run once."""
    return cache(lambda name: shapes.run(tmp_path_factory.mktemp(name), **shapes.SHAPES[name]))
