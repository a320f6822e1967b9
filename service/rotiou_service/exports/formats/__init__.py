"""One module a format, whose `FORMAT` recognises, reads and perhaps writes it. `options.Kind` lists them."""

from importlib import import_module
from typing import get_args

from rotiou_service.exports.format import Format
from rotiou_service.options import Kind

FORMATS: dict[str, Format] = {kind: import_module(f"{__name__}.{kind}").FORMAT for kind in get_args(Kind)}
WRITERS = {format.writer.name: format.writer for format in FORMATS.values() if format.writer}
