"""From a file to a folder of results: the one code path of the command line and the workflow.

`request`, `steps` and `results` serve both. The workflow runs each step as a job of its own, for
which it adds `config`, `plan`, `sizing`, `store` and `jobs`.
"""

from polars_tsp.pipeline.request import Request
from polars_tsp.pipeline.results import Results, check_destination
from polars_tsp.pipeline.steps import run

__all__ = ["Request", "Results", "check_destination", "run"]
