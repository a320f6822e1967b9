"""Parses each file of a path or upload, and hands it to the format that recognises it."""

import csv
import re
from collections.abc import Callable
from types import TracebackType
from typing import Any

import orjson
import yaml
from lxml import etree

from rotiou import InputError, LimitError
from rotiou_service.exports import strays
from rotiou_service.exports.documents import DeclaresEntities, Xml, as_utf8, long_list_on_disk, parse_json
from rotiou_service.exports.export import Export
from rotiou_service.exports.files import File, split_suffix
from rotiou_service.exports.format import Syntax
from rotiou_service.exports.formats import FORMATS
from rotiou_service.exports.image_names import is_picture
from rotiou_service.exports.option_values import for_export
from rotiou_service.exports.other_tools import other_tool
from rotiou_service.exports.reading import Reading
from rotiou_service.exports.rows.advice import advice
from rotiou_service.exports.rows.columns import LAYOUTS
from rotiou_service.exports.rows.reader import TEXT_PREFIX, start_label_file
from rotiou_service.exports.rows.text import Text
from rotiou_service.exports.sources import Source
from rotiou_service.exports.values import file_error
from rotiou_service.options import option

_SYNTAXES: dict[str, Syntax] = {".json": "json", ".geojson": "json", ".xml": "xml", ".parquet": "parquet"}
_SYNTAXES |= dict.fromkeys((".txt", ".csv", ".tsv", ".gt"), "text")
_BY_SYNTAX = {syntax: [kind for kind in FORMATS if FORMATS[kind].syntax == syntax] for syntax in _SYNTAXES.values()}
_JSON_LINES = ".jsonl", ".ndjson", ".manifest"
_EMPTY, _STRAY, _UNKNOWN = "empty", "stray", "unknown"


def _explained(export: Export, error: BaseException | None) -> InputError | None:
    """Readers take a file to be laid out as its tool writes it. Where it is not, this says where they stopped."""
    encoding = for_export(export.reading.options, "encoding", export.name) or "UTF-8"
    not_text = (
        f"The file is not text in {encoding}. Save it as UTF-8, or name its encoding: set {option('encoding')} to "
        f"{export.name}=gbk, {export.name}=cp1252 or the like. An encoding alone holds for every export"
    )
    if isinstance(error, InputError | LimitError):
        return None
    is_bad_xml_text = isinstance(error, etree.XMLSyntaxError) and re.search("encod|UTF-8", str(error))
    if isinstance(error, UnicodeError) or is_bad_xml_text:
        return file_error(export.file, "", not_text, "ambiguous")
    if isinstance(error, orjson.JSONDecodeError):
        if "UTF-8" in error.msg:
            return file_error(export.file, "", not_text, "ambiguous")
        return file_error(export.file, f"line {error.lineno}", f"This is not valid JSON: {error.msg}")
    if isinstance(error, etree.XMLSyntaxError):
        cause = "it is nested too deeply" if "depth" in str(error) else re.sub(r" \(<string>.*", "", str(error))
        return file_error(export.file, "", f"This is not valid XML: {cause:.200}")
    if isinstance(error, DeclaresEntities):
        return export.error("The XML declares entities, which no annotation tool does; remove its DOCTYPE")
    if isinstance(error, csv.Error | yaml.YAMLError):
        return export.error(
            f"This cannot be read as {export.kind or 'rows of text'}: {' '.join(str(error).split()):.200}"
        )
    if isinstance(error, LookupError | TypeError | ValueError | AttributeError | ArithmeticError | RecursionError):
        cause = f"the field {error} is missing" if isinstance(error, KeyError) else "a value has the wrong form"
        return export.error(f"This cannot be read as {export.kind or 'an export'}: {cause:.200}")
    return None


class FaultsExplained:
    def __init__(self, export: Export) -> None:
        self.export = export

    def __enter__(self) -> None:
        pass

    def __exit__(self, type: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        if error is not None and (explained := _explained(self.export, error)):
            raise explained from error


def _parse(export: Export, file: File, suffix: str, encoding: str | None) -> tuple[Syntax, Any]:
    if suffix == ".parquet":
        return "parquet", file
    if suffix == ".json" and file.on_disk and not encoding and (records := long_list_on_disk(file.on_disk, file.size)):
        return "json", records
    reading, (data, is_utf8) = export.reading, as_utf8(file.read(), encoding)
    syntax = _SYNTAXES.get(suffix)
    if syntax is None:
        first = data[:1000].lstrip()[:1]
        syntax = "json" if first in (b"[", b"{") else "xml" if first == b"<" else "text"
    if syntax == "json":
        return syntax, parse_json(
            data.lstrip().partition(b"\n")[0] if suffix in _JSON_LINES else data, reading.is_limited
        )
    if syntax == "xml":
        return syntax, Xml(data, is_utf8, reading.is_limited)
    if b"\0" in data[:100]:  # As in UTF-16 without its mark.
        raise UnicodeError
    return syntax, Text(data.decode(), 3 * reading.max_boxes + 1000)


def _unrecognised(export: Export, file: File, syntax: Syntax, document: Any) -> str:
    """A file that may hold shapes is never passed over."""
    if syntax == "json" and (tool := other_tool(document)):
        raise export.error(
            f"This is the format of {tool}, which is not read; export COCO or Pascal VOC instead", "unrecognised"
        )
    if syntax != "text":
        return _UNKNOWN
    if not document.sample:
        return _UNKNOWN if document.titles else _EMPTY
    if all(len(fields) < 4 for _, fields in document.sample) and not document.header:
        return _UNKNOWN
    export.place = f"line {document.sample[0][0]}"
    message = f"Its columns are not those of a known kind, or could be those of several. {advice(export, document)}"
    error = export.error(message, "ambiguous")
    if (document.titles or document.header) and file.path.lower().endswith((".csv", ".tsv")):
        export.kept.setdefault("refusal", error)  # A spreadsheet may be about anything, if there are other files.
        return _UNKNOWN
    raise error


def _read_file(export: Export, file: File, encoding: str | None) -> str:
    """Returns the file's kind, or why it has none."""
    name = file.path.rpartition("/")[2]
    if strays.CLASS_LIST.fullmatch(name):
        strays.read_class_list(export, file)
        return _STRAY
    export.stem, suffix = split_suffix(file.path)
    if strays.is_document(name, file) or (suffix not in _SYNTAXES and is_picture(name)):
        return _STRAY
    if suffix == ".zip":
        return _UNKNOWN
    syntax, document = _parse(export, file, suffix, encoding)
    may_list_names = syntax == "text" and (strays.NAME_LIST.fullmatch(name) or "ImageSets/" in file.path)
    if may_list_names and not any(len(fields) > 3 for _, fields in document.sample):
        return _STRAY
    kind: str | None = export.reading.options.kind
    if kind not in _BY_SYNTAX[syntax] or (syntax == "text" and (export.columns or not document.sample)):
        kind = next((one for one in _BY_SYNTAX[syntax] if FORMATS[one].recognises(export, document)), None)
    if kind is None or suffix in _JSON_LINES:
        return _unrecognised(export, file, syntax, document)
    export.kind = kind
    export.lists_images &= FORMATS[kind].lists_images
    FORMATS[kind].read(export, document)
    return kind


def _read_empty_files(export: Export, files: list[File], kinds: set[str]) -> None:
    """An empty text file is an image on which nothing was drawn, unless it lies among exports of another type."""
    if "label_files" in export.kept or kinds.isdisjoint(FORMATS):
        kind = next((kind for kind in ("icdar", "yolo", "csv") if kind in kinds), "dota")
        for file in files:
            export.file, export.stem, export.kind, export.place = file.name, split_suffix(file.path)[0], kind, ""
            by_name = LAYOUTS["icdar" if TEXT_PREFIX.search(export.stem) else "dota"]
            start_label_file(export, export.kept.get("label_files") or by_name)


def read_source(source: Source, reading: Reading, advance: Callable[[int], None]) -> None:
    """`advance` is told the size of each file once it is read."""
    export = Export(source.labeler, reading, for_export(reading.options, "columns", source.labeler))
    encoding, kinds, empty = for_export(reading.options, "encoding", source.labeler), set(), []
    explained = FaultsExplained(export)
    files = strays.in_reading_order(export, source.files)
    advance(sum(file.size for file in source.files) - sum(file.size for file in files))
    for file in files:
        export.file, export.kind, export.place = file.name, "", ""
        with explained:
            kinds.add(kind := _read_file(export, file, encoding))
        if kind == _EMPTY:
            empty.append(file)
        elif kind == _UNKNOWN and source.is_collection:
            export.skip("files that are no known kind of export", "")
        advance(file.size)
    _read_empty_files(export, empty, kinds)
    export.file, export.place = source.name, ""
    if export.works or not kinds.isdisjoint(FORMATS):
        reading.exports.append(export)
    elif kinds == {_STRAY} and not source.is_collection:
        reading.loose_class_names |= export.class_names
    else:
        message = f"No annotations were recognised here. If it is an export, set {option('kind')} to one of "
        raise export.kept.get("refusal") or export.error(message + ", ".join(sorted(FORMATS)), "unrecognised")


def finish_reading(reading: Reading) -> None:
    for export in reading.exports:
        name = export.file
        for file, kind, step in export.deferred:
            export.file, export.kind, export.place = file, kind, ""
            with FaultsExplained(export):
                step()
        export.file, export.place, export.deferred = name, "", []
        if not export.works:
            reading.note(f"{name} holds no annotations.")
