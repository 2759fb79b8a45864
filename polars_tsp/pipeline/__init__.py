"""From a file to a folder of results: the one code path of the command line and the workflow.

`request`, `reading`, `learning` and `results` serve both. The workflow takes each stage as a job
of its own, for which it adds `config`, `jobs`, `sizing` and `store`.
"""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_HOME = _PACKAGE if (_PACKAGE / "workflow").is_dir() else _PACKAGE.parent  # A wheel, or a clone.

SNAKEFILE = str(_HOME / "workflow" / "Snakefile")
"""For the `module` statement of another workflow."""
