"""Label Studio's JSON and JSON-MIN, pages of its API, and the files of its storages."""

from rotiou_service.exports.format import Format
from rotiou_service.exports.formats.label_studio.predictions import WRITER
from rotiou_service.exports.formats.label_studio.records import recognises
from rotiou_service.exports.formats.label_studio.tasks import read

FORMAT = Format("json", recognises, read, True, WRITER)
