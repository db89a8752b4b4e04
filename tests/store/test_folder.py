import json
import random
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import simstudy
from simstudy.errors import FolderError
from simstudy.store.files import file_digest
from tests.workspace import assert_same_rows

STUDY = {"sizes": [5, 6, 7], "estimators": ["mine.mean", "mine.noisy"]}


def contents(folder):
    return {path: path.read_bytes() for path in sorted(Path(folder).rglob("*")) if path.is_file()}


@pytest.mark.parametrize("name", ["notes.txt", "summary.csv", "figures/figure1.png", "simstudy.json"])
def test_someone_elses_folder_is_left_as_it_is(workspace, name):
    workspace.write(f"out/{name}", "[1]")
    before = contents("out")
    with pytest.raises(FolderError, match="Choose"):
        workspace.run()
    assert contents("out") == before


@pytest.mark.parametrize("text", ["my notes", '{"format": 1}'])
def test_a_file_named_like_the_index_does_not_make_a_folder_ours(workspace, text):
    workspace.write("out/simstudy.json", text)
    before = contents("out")
    with pytest.raises(FolderError, match="holds other files"):
        workspace.run()
    assert contents("out") == before


def test_any_one_file_may_be_cut_short_or_lost(workspace):
    calm = workspace.run(**STUDY, output="calm")
    workspace.run(**STUDY)
    places = random.Random(0)
    for path, data in contents("out").items():
        path.write_bytes(data[: places.randrange(len(data) + 1)])
        for _ in range(2):
            results = workspace.run(**STUDY)
            assert_same_rows(results.replications, calm.replications)
            assert Path("out/summary.csv").read_bytes() == Path("calm/summary.csv").read_bytes()
            path.unlink(missing_ok=True)


def test_a_flipped_bit_costs_only_its_own_file(workspace):
    workspace.run(sizes=[5])
    (first,) = Path("out/work/fits").iterdir()
    before = workspace.rows(**STUDY)
    workspace.calls("mean")
    sound = first.read_bytes()
    for place in (0, len(sound) // 2, len(sound) - 1):
        for path in Path("out/work/fits").iterdir():
            if pq.read_table(path).num_rows == 30:
                data = bytearray(path.read_bytes())
                data[min(place, len(data) - 1)] ^= 1
                path.write_bytes(data)
        assert_same_rows(workspace.rows(**STUDY), before)
        assert workspace.calls("mean") == 2 + 30 + 1
        for path in Path("out/work/fits").iterdir():
            if file_digest(path) != path.stem:
                path.unlink()


def test_overwritten_rows_are_refused_when_opened_and_repaired_by_a_run(workspace):
    before = workspace.rows(**STUDY)
    path = Path("out/replications.parquet")
    path.write_bytes(path.read_bytes().replace(before["estimate"].to_numpy()[3].tobytes(), bytes(8)))
    with pytest.raises(FolderError, match="damaged"):
        _ = simstudy.load("out").replications
    workspace.calls("mean")
    assert_same_rows(workspace.rows(**STUDY), before)
    assert workspace.calls("mean") == 3  # one is verified in each cell


def test_damaged_rows_are_named_when_opened(workspace):
    workspace.run()
    Path("out/replications.parquet").write_bytes(b"PAR1")
    with pytest.raises(FolderError, match="Run the study again"):
        _ = simstudy.load("out").replications


def test_a_newer_format_is_refused_and_left_as_it_is(workspace):
    workspace.run()
    Path("out/simstudy.json").write_text(json.dumps({"format": 99}))
    before = contents("out")
    for action in (workspace.run, lambda: simstudy.load("out")):
        with pytest.raises(FolderError, match=r"format 99.*Upgrade simstudy"):
            action()
    assert contents("out") == before


def test_opening_and_reporting_import_no_user_code_and_unpickle_nothing(workspace):
    workspace.run(**STUDY)
    workspace.write("mine.py", "raise SystemExit('imported')")
    code = """
import sys
from simstudy.cli.main import main
sys.addaudithook(lambda event, _: sys.exit("unpickled") if event == "pickle.find_class" else None)
import simstudy
results = simstudy.load("out")
assert len(results.replications) == 180 and len(results.compare("mean", "noisy"))
sys.exit(main(["report", "out"]))
"""
    subprocess.run([sys.executable, "-c", code], check=True)
    assert Path("out/report.html").exists()
