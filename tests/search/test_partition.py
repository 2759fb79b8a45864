from hypothesis import given
from hypothesis import strategies as st

from polars_tsp.search.partition import partition_pairs, shard_offsets


@given(st.integers(2, 60), st.integers(1, 9), st.integers(1, 200))
def test_shards_cover_each_pair_once_and_evenly(n_columns, n_shards, area):
    shards = [
        [
            (i, i + offset)
            for block in partition_pairs(
                n_columns, shard_offsets(n_columns, shard, n_shards), widest=4, area=area
            )
            for i in range(*block[:2])
            for offset in range(*block[2:])
            if i + offset < n_columns
        ]
        for shard in range(n_shards)
    ]
    met = sorted(pair for shard in shards for pair in shard)
    assert met == [(i, j) for i in range(n_columns) for j in range(i + 1, n_columns)]
    assert max(map(len, shards)) - min(map(len, shards)) <= 2 * n_columns
