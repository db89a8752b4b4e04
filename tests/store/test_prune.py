from pathlib import Path

import pyarrow.parquet as pq

from simstudy.cli.main import main
from tests.workspace import assert_same_rows

METRICS = """
def gap(estimate, truth):
    return abs(estimate - truth)

def square(estimate, truth):
    return (estimate - truth) ** 2
"""


def stored_rows(kind):
    return sum(pq.read_metadata(path).num_rows for path in Path("out/work", kind).iterdir())


def test_only_what_the_last_study_uses_is_left(workspace, capsys):
    workspace.add(METRICS)
    workspace.run(sizes=[5, 6], estimators=["mine.median", "mine.mean"], metrics=["mine.gap", "mine.square"])
    last = {"sizes": 6, "metrics": "mine.square", "replications": 20}
    rows = workspace.rows(**last)
    assert main(["prune", "out"]) == 0
    listing = capsys.readouterr().out
    assert "60 fits of the estimator median" in listing and "120 values of the metric gap" in listing
    assert (stored_rows("fits"), stored_rows("metrics")) == (120, 240)

    assert main(["prune", "out", "--yes"]) == 0
    assert (stored_rows("fits"), stored_rows("metrics")) == (30, 30)
    Path("out/replications.parquet").unlink()
    assert_same_rows(workspace.rows(**last), rows)
    assert "Nothing to compute" in capsys.readouterr().err
    assert main(["prune", "out"]) == 0
    assert "Nothing to prune" in capsys.readouterr().out


def test_unmerged_shards_are_not_pruned(workspace, capsys):
    workspace.run()
    workspace.run(seed=1, shard="1/2")
    assert main(["prune", "out", "--yes"]) == 2
    assert stored_rows("fits") == 45
