"""Writes a folder with a text file for each image."""

import re
from collections.abc import Callable

from rotiou import InputError
from rotiou_service.exports.format import Drawn, Writing


def label_files(writing: Writing, kind: str, line: Callable[[Drawn, str], str]) -> dict[str, bytes]:
    """In the order of the pictures. `line` is given an object and its corners."""
    files = {}
    for picture in writing.pictures:
        path = picture.label_file(kind)
        if not {"", ".", ".."}.isdisjoint(picture.id.split("/")) or re.search("[:\x00-\x1f]", path):
            raise InputError(("to",), f"The image {picture.id!r:.80} cannot name a file in the output folder")
        for one in picture.objects:
            if one.label != " ".join(one.label.split()):
                raise InputError(("to",), f"The class {one.label!r:.80} has white space that text files lose")
        files[path] = "".join(line(one, " ".join(map(repr, one.row))) + "\n" for one in picture.objects).encode()
    if any(one.attributes for picture in writing.pictures for one in picture.objects):
        writing.warnings.append("Attributes and text were left out, as these files have no place for them.")
    return files
