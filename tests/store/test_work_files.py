"""A long run joins its small files, and no row is lost or changed by that."""

from pathlib import Path

import pytest

from simstudy.runner import task
from simstudy.store import work_files
from simstudy.store.work_files import WorkFiles
from tests.workspace import assert_same_rows

CODE = """
def varied(x):
    if x[0] > 1:
        raise ValueError("too high")
    return {"estimate": x.mean(), "extra": {"sign": "plus"} if x[1] > 0 else {"count": 1}}

def gap(estimate, truth): return abs(estimate - truth)
"""
STUDY = {"estimators": ["mine.varied", "mine.mean"], "metrics": ["mine.gap"], "replications": 13}


@pytest.fixture
def one_fit_a_task(workspace, monkeypatch):
    workspace.add(CODE)
    workspace.run(**STUDY, output="calm")
    monkeypatch.setattr(task, "TASK_SECONDS", 0)
    monkeypatch.setattr(work_files, "JOINED_FILES", 3)
    return workspace


def test_joined_files_hold_the_same_rows(one_fit_a_task, capsys):
    one_fit_a_task.run(**STUDY)
    assert len(list(Path("out/work/fits").iterdir())) == 2 + 2 + 2  # 26 is 222 in base 3
    assert_same_rows("out", "calm")
    Path("out/replications.parquet").unlink()
    one_fit_a_task.run(**STUDY)
    assert "Nothing to compute" in capsys.readouterr().err
    assert_same_rows("out", "calm")


def test_a_stop_before_the_small_files_are_deleted_costs_nothing(one_fit_a_task, monkeypatch):
    unlink = Path.unlink

    def stop(path, **options):
        if path.parent.name == "metrics" and not path.name.startswith("."):
            raise KeyboardInterrupt
        unlink(path, **options)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "unlink", stop)
        one_fit_a_task.run(**STUDY)
    one_fit_a_task.run(**STUDY)
    assert_same_rows("out", "calm")


def test_another_process_finds_rows_that_have_moved_and_damage_stays_known(workspace, monkeypatch):
    monkeypatch.setattr(work_files, "JOINED_FILES", 3)
    tables = []
    for seed in range(3):
        workspace.run(seed=seed, output=f"seed{seed}")
        (path,) = Path(f"seed{seed}/work/fits").iterdir()
        parquet = work_files._open_sound(path)
        tables.append(parquet.read().replace_schema_metadata(parquet.metadata.metadata))
    writer, reader = WorkFiles(Path("work")), WorkFiles(Path("work"))
    (first,), (second,) = writer.write(tables[0]), writer.write(tables[1])
    reader.scan()
    Path(second.file).write_bytes(Path(second.file).read_bytes().replace(b"mean", b"moan"))
    (third,) = writer.write(tables[2])
    assert not Path(first.file).exists()
    assert reader.read(first, ["estimate"]) == tables[0].select(["estimate"])
    assert {each.id for each in WorkFiles(Path("work")).scan()[0]} == {first.id, third.id}
