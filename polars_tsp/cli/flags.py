"""The flags that several commands share. Their names are the library's keywords."""

import json
from dataclasses import asdict, dataclass
from typing import Annotated, Any, TypeAlias

import typer

from polars_tsp.errors import OptionError
from polars_tsp.io import Layout, Loaded, load
from polars_tsp.pipeline.request import split_names
from polars_tsp.relief import Ties
from polars_tsp.search.picking import TieBreak
from polars_tsp.study.options import Depth
from polars_tsp.study.target import Task


def flag(help: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(*names, help=help, metavar=metavar)


def names_of(given: list[str] | None) -> list[str] | None:
    """Lists are typed with commas, by repeating the flag, or both."""
    return [name for text in given or () for name in split_names(text)] or None


Features: TypeAlias = Annotated[list[str] | None, flag("Use only these columns.", "NAMES")]
OutFile: TypeAlias = Annotated[
    str | None, flag("A .tsv, .csv, .parquet or .arrow file. By default, standard output.", "FILE")
]
OutFolder: TypeAlias = Annotated[str, flag("The folder for the results.", "DIR")]
K: TypeAlias = Annotated[int, flag("How many pairs to list.", "N", "--k", "-k")]
Seed: TypeAlias = Annotated[int | None, flag("As for R's set.seed. By default, a fresh one.", "N")]
Disjoint: TypeAlias = Annotated[bool, flag("Use each feature in one pair at most.")]
BothOrders: TypeAlias = Annotated[bool, flag("Also try b >= a, which differs where values tie.")]
TieBreakFlag: TypeAlias = Annotated[TieBreak, flag("What orders pairs of equal score.")]
Scale: TypeAlias = Annotated[bool, flag("Standardise each feature first.", None, "--scale")]
Sep: TypeAlias = Annotated[str, flag("What joins the two names of a pair.", "TEXT")]
TaskFlag: TypeAlias = Annotated[Task | None, flag("Where the target's values leave it open.")]
DepthFlag: TypeAlias = Annotated[
    Depth, flag("If sequencing depth differs by class: stop, thin the raw counts, or go on.")
]


@dataclass(frozen=True)
class Reading:
    """The table, and how to read it."""

    table: Annotated[
        str, typer.Argument(metavar="TABLE", help="CSV, TSV (or .gz), Parquet, Arrow or xlsx.")
    ]
    target: Annotated[str | None, flag("The column of classes or amounts.", "NAME")] = None
    id: Annotated[str | None, flag("The column of sample ids, if it is not found.", "NAME")] = None
    features_in_rows: Annotated[
        bool, flag("Each row is a gene, and each column a sample.", None, "--features-in-rows")
    ] = False
    labels: Annotated[str | None, flag("A sample sheet, joined by id.", "FILE")] = None
    exclude: Annotated[list[str] | None, flag("Columns to leave out: age,sex.", "NAMES")] = None
    classes: Annotated[list[str] | None, flag("Keep only these classes.", "NAMES")] = None
    strata: Annotated[str | None, flag("The column of batches.", "NAME")] = None
    sheet: Annotated[str | None, flag("The sheet of a workbook.", "NAME")] = None
    separator: Annotated[str | None, flag("One character, or a word such as tab.", "MARK")] = None
    decimal: Annotated[str | None, flag("The decimal mark.", "MARK")] = None

    @property
    def options(self) -> dict[str, Any]:
        options = {name: value for name, value in asdict(self).items() if name != "table"}
        return options | {"exclude": names_of(self.exclude), "classes": names_of(self.classes)}

    @property
    def layout(self) -> Layout:
        return Layout(**self.options)

    @property
    def inputs(self) -> list[str | None]:
        return [self.table, self.labels]

    def load(self) -> Loaded:
        return load(self.table, self.layout)


@dataclass(frozen=True)
class Running:
    threads: Annotated[int | None, flag("By default, all cores. Results never differ.", "N")] = None
    progress: Annotated[bool | None, flag("By default, shown on a terminal.")] = None


@dataclass(frozen=True)
class Relief:
    """CORElearn's options. One that is not given keeps CORElearn's default."""

    estimator: Annotated[
        str | None, flag("By default ReliefFexpRank, or RReliefFexpRank.", "NAME")
    ] = None
    ties: Annotated[Ties, flag("How neighbours tied at the last place count.")] = "corelearn"
    relief_iterations: Annotated[int | None, flag("Rows to sample, or 0 for all.", "N")] = None
    k_nearest_equal: Annotated[int | None, flag("Neighbours of equal weight.", "N")] = None
    k_nearest_exp_rank: Annotated[int | None, flag("Neighbours of falling weight.", "N")] = None
    quotient_exp_rank_distance: Annotated[float | None, flag("How slowly it falls.", "X")] = None
    num_attr_proportion_equal: Annotated[
        float | None, flag("The share of a feature's range that counts as equal.", "X")
    ] = None
    num_attr_proportion_different: Annotated[
        float | None, flag("The share that counts as different.", "X")
    ] = None
    cost_matrix: Annotated[str | None, flag("A row a true class: [[0,1],[5,0]].", "JSON")] = None
    attr_evaluation_instances: Annotated[int | None, flag("The most rows to use.", "N")] = None
    binary_evaluation: Annotated[bool | None, flag("Score the best split in two.")] = None
    discretization_sample: Annotated[int | None, flag("The cut points to try.", "N")] = None
    binary_evaluate_numeric_attributes: Annotated[
        bool | None, flag("MyopicReliefF cuts a numeric feature in two.")
    ] = None
    min_node_weight_est: Annotated[float | None, flag("The fewest rows beside a cut.", "X")] = None
    discretization_lookahead: Annotated[int | None, flag("Further cuts to try.", "N")] = None

    @property
    def options(self) -> dict[str, Any]:
        given = {name: value for name, value in asdict(self).items() if value is not None}
        if self.cost_matrix is not None:
            try:
                given["cost_matrix"] = json.loads(self.cost_matrix)
            except json.JSONDecodeError:
                raise OptionError(
                    f"cost_matrix must look like [[0,1],[5,0]], not {self.cost_matrix!r}."
                ) from None
        return given
