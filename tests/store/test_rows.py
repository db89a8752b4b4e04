import numpy as np
import pyarrow as pa

from simstudy.store.rows import ColumnReader, StoredColumn


def test_any_slice_equals_that_of_the_array_across_row_groups():
    rng = np.random.default_rng(0)
    values = np.where(rng.random(100) < 0.2, np.nan, rng.random(100))
    table = pa.table({"a": pa.array(values, from_pandas=True)})
    groups = [table.slice(start, 7) for start in range(0, 100, 7)]
    reader = ColumnReader(map(len, groups), lambda name, index: groups[index][name], kept=1)
    column = StoredColumn(reader, "a", range(10, 100))
    for start, stop in np.sort(rng.integers(0, 110, (200, 2))):
        np.testing.assert_array_equal(column[start:stop], values[10:][start:stop])
