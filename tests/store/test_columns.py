import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from simstudy.store.columns import Columns, StoredColumn
from simstudy.store.rows import CHUNK, Rows


def test_any_slice_equals_that_of_the_array_across_row_groups(tmp_path):
    rng = np.random.default_rng(0)
    values = np.where(rng.random(100) < 0.2, np.nan, rng.random(100))
    pq.write_table(pa.table({"a": pa.array(values, from_pandas=True)}), tmp_path / "rows", row_group_size=7)
    with pq.ParquetFile(tmp_path / "rows") as file:
        column = StoredColumn(Columns(file, kept=1), "a", range(10, 100))
        for start, stop in np.sort(rng.integers(0, 110, (200, 2))):
            np.testing.assert_array_equal(column[start:stop], values[10:][start:stop])


def test_failures_and_unfilled_columns_are_found_across_chunks():
    count = 2 * CHUNK + 5
    early, late, never = np.full((3, count), np.nan)
    early[3], late[-1] = 1, 2
    rows = Rows.of({"early": early, "late": late, "never": never}, count)
    assert list(rows.values) == ["early", "late"]
    assert list(np.flatnonzero(~rows.failed)) == [3, count - 1]
