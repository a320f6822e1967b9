"""Prints each dependency of pyproject.toml pinned to the lowest version that it accepts."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
for requirement in project["dependencies"] + project["optional-dependencies"]["parquet"]:
    print("==".join(re.match(r"([\w-]+)>=([\d.]+)", requirement).groups()))
