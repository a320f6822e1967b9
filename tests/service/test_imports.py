"""Who may import what."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import rotiou

ROOT = Path(__file__).parents[2]


def names_used(folder):
    """Each dotted name that a file imports, or reads from `rotiou`, with that file."""
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from ((alias.name, path) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ((f"{node.module}.{alias.name}", path) for alias in node.names)
            elif isinstance(node, ast.Attribute) and getattr(node.value, "id", None) == "rotiou":
                yield f"rotiou.{node.attr}", path


def test_the_engine_never_imports_the_service():
    assert [use for use in names_used("engine") if use[0].startswith(("rotiou_service", "fastapi", "pydantic"))] == []


def test_the_service_uses_only_the_engines_public_names():
    used = {(name.removeprefix("rotiou."), path) for name, path in names_used("service") if name.startswith("rotiou.")}
    assert used
    assert [use for use in used if use[0] not in rotiou.__all__] == []


def test_every_import_is_declared():
    def normal(name):
        return re.match(r"[\w-]+", name)[0].lower().replace("_", "-")

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = (
        name for extra in ("cuda", "torch", "parquet", "cluster") for name in project["optional-dependencies"][extra]
    )
    declared, providers = set(map(normal, (*project["dependencies"], *extras))), packages_distributions()
    imported = {name.partition(".")[0] for folder in ("engine", "service") for name, _ in names_used(folder)}
    foreign = imported - sys.stdlib_module_names - {"rotiou", "rotiou_service"}
    assert [name for name in foreign if declared.isdisjoint(map(normal, providers.get(name, [name])))] == []
