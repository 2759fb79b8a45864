"""Where the Snakemake workflow is: inside the package in a wheel, beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]

WORKFLOW = (_PACKAGE if (_PACKAGE / "workflow").is_dir() else _PACKAGE.parent) / "workflow"
