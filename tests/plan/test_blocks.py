import pytest

from simstudy.plan.blocks import Blocks


@pytest.mark.parametrize("size", [1, 30, 1000, 1001, 9000, 60_000, 2_000_000])
def test_blocks_tile_the_replications_and_shrink_for_huge_samples(size):
    blocks = Blocks.for_sample_size(size)
    start = 0
    while start < 1000:
        block = blocks.around(start)
        assert block.start == start
        assert {blocks.around(replication) for replication in block} == {block}
        assert len(block) == 1 or len(block) * size <= 250_000
        start = block.stop
