"""From a file to a folder of results: the one code path of the command line and the workflow.

`request`, `reading`, `learning` and `results` serve both. The workflow takes each stage as a job
of its own, for which it adds `config`, `jobs`, `sizing` and `store`.
"""

from polars_tsp._core.installation import PACKAGE

_HOME = PACKAGE if (PACKAGE / "workflow").is_dir() else PACKAGE.parent  # A wheel, or a clone.

SNAKEFILE = str(_HOME / "workflow" / "Snakefile")
"""For the `module` statement of another workflow."""
