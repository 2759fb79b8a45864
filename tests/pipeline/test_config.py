import inspect
import re
from pathlib import Path

import pytest
from snakemake.cli import parse_config

from polars_tsp import OptionError, read_table, screen
from polars_tsp.datasets import GOLUB_PATH
from polars_tsp.pipeline import Request
from polars_tsp.pipeline.config import CONFIG, SCHEMA, read_config

OWN_KEYS = {"input", "outdir", "shards", "signature", "top_k"}


def library_defaults():
    parameters = inspect.signature(screen).parameters | inspect.signature(read_table).parameters
    others = ("frame", "path", "threads", "progress", "options")
    return {name: each.default for name, each in parameters.items() if name not in others}


def typed(*arguments):
    return read_config(CONFIG | parse_config(arguments), arguments)


def test_the_manual_has_every_key():
    page = (Path(__file__).parents[2] / "docs" / "workflow.md").read_text("utf-8")
    assert set(SCHEMA["properties"]) <= set(re.findall(r"`(\w+)`", page))


def test_no_config_means_golub():
    config = typed()
    assert (config["input"], config["target"]) == (str(GOLUB_PATH), "class")


def test_an_input_needs_a_target():
    with pytest.raises(OptionError, match="Give `target`"):
        Request.of("table.csv", typed("input=table.csv"))


@pytest.mark.parametrize(
    ("argument", "key", "value"),
    [
        ("target=2020", "target", "2020"),
        ("target=007", "target", "007"),
        ("target=1.10", "target", "1.10"),
        ("target=true", "target", "true"),
        ("target={x}", "target", "{x}"),
        ("target=dose: high", "target", "dose: high"),
        ("target=it's #1", "target", "it's #1"),
        ("target='2020'", "target", "2020"),
        ("classes=[0,1]", "classes", ["0", "1"]),
        ("classes=0,1", "classes", ["0", "1"]),
        ("exclude=01", "exclude", ["01"]),
        ("cost_matrix=[[0,1],[2.5,0]]", "cost_matrix", [[0, 1], [2.5, 0]]),
        ("nperm=1e3", "nperm", 1000),
        ("disjoint=false", "disjoint", False),
        ("top_k=3", "k", 3),
        ("seed=null", "seed", None),
        ("seed=", "seed", None),
    ],
)
def test_values_mean_what_was_typed(argument, key, value):
    assert typed(argument).get(key) == value


def test_numbers_in_a_config_file_can_be_names():
    config = read_config({"target": 2020, "classes": [0, 1], "exclude": "age"})
    assert (config["target"], config["classes"], config["exclude"]) == ("2020", ["0", "1"], ["age"])


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("npem=3", "no config key 'npem'. Did you mean 'nperm'"),
        ("nperm=many", "'nperm' needs a whole number, not 'many'"),
        ("nperm=2.5", "'nperm' needs a whole number, not 2.5"),
        ("scale=2", "'scale' needs true or false"),
        ("shards=0", "'shards' is out of range"),
        ("outdir=s3://bucket", "is a URL"),
    ],
)
def test_mistakes_are_named(argument, message):
    with pytest.raises(OptionError, match=message):
        typed(argument)
