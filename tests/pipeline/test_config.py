from pathlib import Path

import jsonschema
import pytest
import yaml
from snakemake.cli import parse_config

from polars_tsp import OptionError
from polars_tsp.datasets import GOLUB_PATH
from polars_tsp.pipeline.config import schema, validate
from polars_tsp.pipeline.values import build
from tests.pipeline.tables import Novel

SHIPPED = yaml.safe_load((Path(__file__).parents[2] / "config/config.yaml").read_text("utf-8"))


def typed(*arguments):
    return validate(SHIPPED | parse_config(arguments), arguments)


def test_no_config_means_golub():
    request = typed().request
    assert (request.tables, request.screening.target) == ((str(GOLUB_PATH),), "class")


@pytest.mark.parametrize(
    ("argument", "key", "value"),
    [
        ("target=2020", "target", "2020"),
        ("target=007", "target", "007"),
        ("target=1.10", "target", "1.10"),
        ("target=true", "target", "true"),
        ("target=a,b", "target", "a,b"),
        ("target=[a]", "target", "[a]"),
        ("target={x}", "target", "{x}"),
        ("target=dose: high", "target", "dose: high"),
        ("target=it's #1", "target", "it's #1"),
        ("target='2020'", "target", "2020"),
        ("classes=[0,1]", "classes", ("0", "1")),
        ("classes=0,1", "classes", ("0", "1")),
        ("exclude=01", "exclude", ("01",)),
        ("cost_matrix=[[0,1],[2.5,0]]", "cost_matrix", ((0, 1), (2.5, 0))),
        ("nperm=1e3", "nperm", 1000),
        ("disjoint=false", "disjoint", False),
        ("top_k=3", "k", 3),
        ("seed=null", "seed", None),
        ("seed=", "seed", None),
    ],
)
def test_values_mean_what_was_typed(argument, key, value):
    assert typed(argument).request.settings[key] == value


def test_paths_as_windows_writes_them():
    setup = typed(r"input=C:\data\new.csv", "target=y", r"outdir=.\out\1", r"validation=a\b.csv")
    assert (setup.request.inputs, setup.outdir) == (["C:/data/new.csv", "a/b.csv"], Path("out/1"))


@pytest.mark.parametrize("form", ["{},{}", "[{},{}]"])
def test_several_inputs_with_their_sheets_are_strata(form):
    lists = "input=" + form.format("a.csv", "b.csv"), "labels=" + form.format("x.csv", "y.csv")
    request = typed(*lists, "target=[death,visit]", "event=dead", "strata=batch").request
    assert request.inputs == ["a.csv", "b.csv", "x.csv", "y.csv"]
    assert request.screening.strata == request.layout.strata == ("cohort", "batch")
    assert (request.screening.target, request.screening.last_follow_up) == ("death", "visit")


def test_wildcards_fill_the_config():
    config = {"input": "{site}/t.csv", "target": "{site}{x}", "validation": ["{site}.csv"]}
    request = validate(config, wildcards={"site": "A"}).request
    assert (request.inputs, request.layout.target) == (["A/t.csv", "A.csv"], "A{x}")


def test_numbers_in_a_config_file_can_be_names():
    layout = validate({"target": 2020, "classes": [0, 1], "exclude": "age"}).request.layout
    assert (layout.target, layout.classes, layout.exclude) == ("2020", ("0", "1"), ("age",))


def test_an_option_of_any_kind_is_a_key():
    config = {"name": 7, "columns": "age,sex", "switch": "false", "tables": ["a"], "share": "0.5"}
    assert build(Novel, config) == Novel(
        name="7", columns=["age", "sex"], switch=False, tables=["a"], share=0.5
    )


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("npem=3", "no config key 'npem'. Did you mean 'nperm'"),
        ("threads=3", "no config key 'threads'"),
        ("input=table.csv", "Give `target`"),
        ("nperm=many", "nperm must be a whole number .* not 'many'"),
        ("nperm=2.5", "nperm must be a whole number .* not 2.5"),
        ("scale=2", "scale must be True or False"),
        ("shards=0", "shards must be"),
        ("outdir=s3://bucket", "is a URL"),
        ("outdir=out{1}", "misreads braces"),
        ("target=it's $HOME", "Use --configfile"),
    ],
)
def test_mistakes_are_named(argument, message):
    with pytest.raises(OptionError, match=message):
        typed(argument)


@pytest.mark.parametrize(
    ("change", "stages"),
    [
        ("shards=9", set()),
        ("k_nearest_exp_rank=5", {"result"}),
        ("signature=false", {"learn"}),
        ("nperm=30", {"search"}),
        ("seed=3", {"prepare", "search"}),
        ("scale=true", {"prepare"}),
        ("classes=ALL,AML", {"prepare"}),
        ("estimator=RReliefFequalK", {"prepare", "result"}),  # It sets the task.
    ],
)
def test_a_key_is_a_param_of_its_own_stages(change, stages):
    every = ("prepare", "search", "result", "learn")
    assert {s for s in every if typed().options(s) != typed(change).options(s)} == stages


def test_the_schema_takes_a_config_and_refuses_mistakes():
    valid = jsonschema.Draft202012Validator(schema()).is_valid
    assert valid(SHIPPED | {"classes": [0, "b"], "cost_matrix": [[0, 1.5]], "depth": "thin"})
    assert valid({"input": ["a.csv", "b.csv"], "labels": ["x.csv", "y.csv"], "target": ["a", "b"]})
    assert not any(map(valid, [{"npem": 3}, {"nperm": "many"}, {"depth": "deep"}]))
