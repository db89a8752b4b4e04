import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from simstudy.store.columns import Columns, StoredColumn


def test_any_slice_equals_that_of_the_array_across_row_groups(tmp_path):
    rng = np.random.default_rng(0)
    values = np.where(rng.random(100) < 0.2, np.nan, rng.random(100))
    pq.write_table(pa.table({"a": pa.array(values, from_pandas=True)}), tmp_path / "rows", row_group_size=7)
    with pq.ParquetFile(tmp_path / "rows") as file:
        column = StoredColumn(Columns(file, kept=1), "a", range(10, 100))
        for start, stop in np.sort(rng.integers(0, 110, (200, 2))):
            np.testing.assert_array_equal(column[start:stop], values[10:][start:stop])
