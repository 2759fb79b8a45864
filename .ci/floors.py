"""Print pip constraints that hold each dependency of users at the lowest version we declare."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
extras = project["optional-dependencies"]
for_users = [extras[name] for name in extras.keys() - {"bench", "dev"}]
for requirement in sorted(set(project["dependencies"]).union(*for_users)):
    floor = re.match(r"([\w-]+)>=([\d.]+)", requirement)
    if floor is None:
        raise SystemExit(f"{requirement} declares no lowest version.")
    print("==".join(floor.groups()))
