from tests.workspace import WORDS, assert_same_rows

STUDY = {"sizes": [4, 100], "precision": 0.02, "replications": 50}


def test_each_cell_stops_soon_after_it_is_precise_enough(workspace):
    summary = workspace.run(**STUDY).summary.query("measure == 'bias'").set_index("n")
    assert (summary["mcse"] < 0.02).all()
    assert summary.loc[100, "attempted"] == 50
    # The SD is 1/2, so 625 replications are needed.
    assert 500 <= summary.loc[4, "attempted"] <= 900


def test_where_it_stops_depends_neither_on_workers_nor_on_what_was_stored(workspace):
    workspace.run(sizes=[4], replications=3000, output="stored")
    assert_same_rows(workspace.rows(**STUDY, output="stored"), workspace.rows(**STUDY, jobs=2))


def test_a_proportion_of_one_is_not_taken_as_exact(workspace):
    workspace.add("def sure(x): return {'lower': -99, 'upper': 99}")
    assert len(workspace.rows(estimators="mine.sure", precision=0.005, replications=10)) >= 200


def test_cells_that_hit_the_cap_are_named(workspace):
    words = [
        "estimators=mine.mean",
        "sizes=4,2500",
        "precision=0.01",
        "replications=20",
        "max_replications=130",
    ]
    out = workspace.command(*WORDS, *words).stdout
    assert "max_replications=130, short of the precision\n  scenario=Shifted shift=0 n=4\n\n" in out
