import json
from pathlib import Path

import pytest

from polars_tsp.stats.r_random import RStream

RECORDS = json.loads((Path(__file__).parent / "recorded/corelearn/rng.json").read_text())


@pytest.mark.parametrize("record", RECORDS, ids=lambda record: str(record["seed"]))
def test_stream_is_rs(record):
    uniforms = RStream(record["seed"]).uniforms(1300).tolist()
    assert uniforms[:10] == record["runif_first_10"]
    assert uniforms[1290:] == record["runif_1291_to_1300"]
    for sample in record["samples"]:
        stream = RStream(record["seed"])
        assert (stream.shuffles([sample["n"]], 1)[0, :100] + 1).tolist() == sample["head"]
        assert stream.uniform() == sample["next_runif"]
        assert RStream(record["seed"]).index(sample["n"]) + 1 == sample["head"][0]
