"""Reads a multipart form: files, and the options that dataclasses declare. Nothing touches the disk."""

from typing import Any

from pydantic import ConfigDict, TypeAdapter, with_config
from python_multipart import FormParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header

from rotiou import InputError, LimitError
from rotiou_service.api.calls import Request

_MOST_PARTS = 100_000
_lax = with_config(ConfigDict(allow_inf_nan=False, use_attribute_docstrings=True))
_FILES = {
    "type": "array",
    "items": {"type": "string", "format": "binary"},
    "minItems": 1,
    "description": "Exports or zip files. Each is one labeler, named by its stem, unless it names its own. "
    "Files whose names start with the same folder are one export.",
}


def _read_parts(body: bytes, content_type: str) -> tuple[list[tuple[str, bytes]], dict[str, str]]:
    kind, parameters = parse_options_header(content_type)
    if kind != b"multipart/form-data" or not parameters.get(b"boundary"):
        raise InputError((), "Send multipart/form-data, with each export in a part named files", "content_type")
    if body.count(b"--" + parameters[b"boundary"]) > _MOST_PARTS + 1:
        raise LimitError(f"This upload has more than the limit of {_MOST_PARTS:,} parts; send zip files")
    uploads: list[tuple[str, bytes]] = []
    fields: dict[str, str] = {}
    ended = []

    def on_field(field: Any) -> None:
        name = field.field_name.decode()
        if name in fields or name == "files":
            raise InputError(
                (name,), "Each export needs a file name" if name == "files" else "This field is given twice"
            )
        # Forms send an empty value for a field that was left alone.
        if field.value:
            fields[name] = field.value.decode()

    def on_file(file: Any) -> None:
        if file.field_name != b"files":
            raise InputError((file.field_name.decode(),), "Send each export in a part named files", "extra_forbidden")
        uploads.append((file.file_name.decode(), file.file_object.getvalue()))

    in_memory = {"MAX_MEMORY_FILE_SIZE": float("inf")}
    try:
        parser = FormParser(
            kind.decode(), on_field, on_file, lambda: ended.append(True), parameters[b"boundary"], config=in_memory
        )
        parser.write(body)
    except UnicodeDecodeError:
        raise InputError((), "The names and options of a form must be in UTF-8", "form_invalid") from None
    except InputError:
        raise
    except FormParserError, ValueError:
        raise InputError((), "The body is not valid multipart/form-data", "form_invalid") from None
    if not ended:
        raise InputError((), "The form is cut short: its last boundary is missing", "form_invalid")
    if not uploads:
        raise InputError(("files",), "Send at least one export", "missing")
    return uploads, fields


def _fields(group: TypeAdapter[Any]) -> dict[str, dict[str, Any]]:
    """The schema of each. A form has no null, so an optional field is just its other type."""
    fields = {}
    for name, field in group.json_schema()["properties"].items():
        notes = {key: value for key, value in field.items() if key != "anyOf" and value is not None}
        fields[name] = field.get("anyOf", [{}])[0] | notes
    return fields


class Form:
    """Files, and the fields of some dataclasses of options."""

    def __init__(self, **groups: type) -> None:
        self._groups: dict[str, TypeAdapter[Any]] = {name: TypeAdapter(_lax(group)) for name, group in groups.items()}
        self._fields = {name: field for group in self._groups.values() for name, field in _fields(group).items()}

    def schema(self, example: dict[str, Any]) -> dict[str, Any]:
        """`example` has the files, each a name and a text, and a value for each field that is required."""
        fields = {"files": _FILES | {"x-example-files": example["files"]}}
        for name, field in self._fields.items():
            fields[name] = field | ({"examples": [example[name]]} if name in example else {})
        return {"type": "object", "properties": fields, "required": list(example), "additionalProperties": False}

    def read(self, body: bytes, content_type: str) -> Request:
        """`files`, each a name and its content, and each group's options under the group's name."""
        files, fields = _read_parts(body, content_type)
        for name in fields.keys() - self._fields.keys():
            raise InputError((name,), "Unknown field", "extra_forbidden")
        return {"files": files} | {name: group.validate_python(fields) for name, group in self._groups.items()}
