"""Shards, and merging them."""

import itertools
import random
import shutil
from pathlib import Path

import pandas as pd
import pytest

import simstudy
from simstudy.cli.main import main
from simstudy.errors import ConfigError, FolderError
from simstudy.runner.merge import merge
from simstudy.runner.status import status
from tests.workspace import WORDS, assert_same_rows, wait_for

BLOCKWISE = """
@simstudy.blockwise
def together(x):
    return x @ np.linspace(0, 1, x.shape[1])

def unlucky(x):
    if x[0] > 1:
        raise FileNotFoundError("no scratch file")
    return x[0]
"""
CURVES = {"scenario": {"_target_": "binormal", "mu": [1, 2]}, "sizes": 20, "estimators": ["EE1", "EE2"]}
PLAIN = {"sizes": [5, 9], "estimators": ["mine.noisy", "mine.together", "mine.unlucky"]}


def assert_same_files(first, second):
    assert_same_rows(first, second)
    for name in ("summary.csv", "config.yaml", "curves.parquet"):
        assert Path(first, name).read_bytes() == Path(second, name).read_bytes()


def test_shards_in_any_order_with_one_killed_and_resumed_equal_a_single_run(workspace):
    study = {"estimators": ["mine.slow", "mine.noisy"], "replications": 600}
    workspace.run(**study, output="single")
    workspace.calls("slow")
    Path("pause").touch()
    words = ["estimators=mine.slow,mine.noisy", "replications=600", "jobs=1", "shard=2/3", "output=b"]
    killed = workspace.start(*WORDS, *words)
    wait_for(lambda: any(Path("b").glob("work/fits/[!.]*")) and Path("slow.calls").stat().st_size > 90)
    killed.kill()
    killed.communicate()
    Path("pause").unlink()
    workspace.run(**study, shard="3/3", output="c")
    workspace.run(**study, shard="1/3", output="a")
    with pytest.raises(FolderError, match="Shard 2 of 3 has not finished"):
        merge([Path(part) for part in "abc"], Path("early"))
    workspace.calls("slow")
    workspace.run(**study, shard="2/3", output="b")
    assert 0 < workspace.calls("slow") < 200
    workspace.write("mine.py", "raise SystemExit('imported')")
    for order in map("".join, itertools.permutations("abc")):
        assert main(["merge", *order, "--output", order]) == 0
        assert_same_files(order, "single")
    assert workspace.command("merge", *"abc", "--output", "elsewhere").returncode == 0


@pytest.mark.parametrize(
    ("study", "replications", "count"),
    [(CURVES, 600, 4), (PLAIN, 130, 7), (PLAIN, 3, 5)],
    ids=["curves", "plain, block-wise and failing", "more shards than replications"],
)
def test_shards_share_a_folder(workspace, study, replications, count):
    workspace.add(BLOCKWISE)
    study = study | {"replications": replications}
    single = workspace.run(**study, output="single")
    for number in random.Random(0).sample(range(1, count + 1), count):
        assert workspace.run(**study, shard=f"{number}/{count}") is None
    assert "every shard has finished" in status(Path("out"))
    merged = merge([Path("out")]).results
    assert_same_files("out", "single")
    assert [note.count for note in merged.run.notes()] == [note.count for note in single.run.notes()]
    assert "shard" not in merged.run.manifest.command


def test_shards_split_one_cell_evenly(workspace):
    stored = []
    for number in range(1, 8):
        workspace.run(replications=100, shard=f"{number}/7", output=f"part{number}")
        stored.append(simstudy.load(f"part{number}", partial=True).replications["replication"])
    assert set(map(len, stored)) == {14, 15}
    assert sorted(pd.concat(stored)) == list(range(100))


def test_missing_shards_are_named(workspace):
    for number in (1, 5):
        workspace.run(shard=f"{number}/6")
    with pytest.raises(FolderError, match="Shards 2-4,6 of 6 have not finished"):
        merge([Path("out")])
    assert "Shards not started: 2-4,6" in status(Path("out"))
    with pytest.raises(FolderError, match="has shards that are not merged"):
        simstudy.load("out")


@pytest.mark.parametrize("output", ["out", "other"])
@pytest.mark.parametrize("change", [{"seed": 1}, {"replications": 31}, {}], ids=["seed", "count", "code"])
def test_parts_of_different_studies_are_refused(workspace, change, output):
    workspace.run(shard="1/2")
    if not change:
        workspace.edit("return x.mean()", "return x.mean() + 1")
    workspace.run(shard="2/2", output=output, **change)
    with pytest.raises(FolderError, match="Shard 1 in out ran another study than shard 2"):
        merge([Path("out"), Path(output)], Path("merged"))
    assert not Path("merged").exists()


def test_lost_work_is_not_merged_as_if_whole(workspace):
    for number in (1, 2):
        workspace.run(shard=f"{number}/2", output=f"part{number}")
    shutil.rmtree("part2/work/fits")
    with pytest.raises(
        FolderError, match="lacks 15 fits, such as mean at Shifted shift=0 n=5, replication 15"
    ):
        merge([Path("part1"), Path("part2")], Path("out"))


def test_precision_is_refused_with_the_remedy(workspace):
    with pytest.raises(ConfigError, match="precision=null"):
        workspace.run(shard="1/2", precision=0.1)


def test_shards_that_read_different_files_are_refused(workspace):
    workspace.add(
        "def shifted(x):\n    with open('shift.txt') as file:\n        return x[0] + int(file.read())"
    )
    for number in (1, 2):
        Path("shift.txt").write_text(str(number))
        workspace.run(estimators="mine.shifted", shard=f"{number}/2", output=f"part{number}")
    with pytest.raises(FolderError, match=r"shifted read different versions of .*shift\.txt"):
        merge([Path("part1"), Path("part2")], Path("out"))
