import csv
from concurrent.futures import ThreadPoolExecutor

from polars_tsp import read_table


def test_threads_read_long_cells_and_leave_the_csv_limit_alone(tmp_path):
    usual = csv.field_size_limit()
    rows = (f"s{row},{'x' * (usual + 1)},{row}.5,2\n" for row in range(12))
    (path := tmp_path / "long.csv").write_text("sample,exons,a,b\n" + "".join(rows))
    with ThreadPoolExecutor(4) as pool:
        assert {frame.shape for frame in pool.map(read_table, [path] * 12)} == {(12, 4)}
    assert csv.field_size_limit() == usual
