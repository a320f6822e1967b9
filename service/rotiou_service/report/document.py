"""Inlines a report's style, script and data into one page, which may load nothing else."""

import hashlib
import json
import re
from base64 import b64encode
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from string import Template
from typing import Any

_ASSETS = Path(__file__).resolve().parent / "assets"
_STYLES = "../../playground/common/base.css", "report.css", "viewer/viewer.css"
_IMPORT = re.compile(r'^import \{[^}]*\} from "([^"]+)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export ", re.MULTILINE)


def _gather(module: Path, sources: dict[Path, str]) -> None:
    if module not in sources:
        text = module.read_text(encoding="ascii")
        for imported in _IMPORT.findall(text):
            _gather((module.parent / imported).resolve(), sources)
        sources[module] = _EXPORT.sub("", _IMPORT.sub("", text))


@cache
def _script(entry: str) -> str:
    """The module `entry`, after all that it imports. They share one scope, so their top-level names must differ."""
    sources: dict[Path, str] = {}
    _gather(_ASSETS / entry, sources)
    return "\n".join(sources.values())


def _allowed(source: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def write_document(title: str, entry: str, data: Mapping[str, Any]) -> str:
    """`entry` is a module among the assets, which finds `data` in the element of that id. The text is ASCII."""
    # Without "<", no name can end the data's element or open a comment in it.
    text = json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    style, script = "\n".join((_ASSETS / name).read_text(encoding="ascii") for name in _STYLES), _script(entry)
    policy = (
        f"default-src 'none'; script-src {_allowed(script)}; style-src {_allowed(style)}; img-src data:; "
        "base-uri 'none'; form-action 'none'"
    )
    template = Template((_ASSETS / "report.html").read_text(encoding="ascii"))
    return template.substitute(title=title, policy=policy, style=style, script=script, data=text)
