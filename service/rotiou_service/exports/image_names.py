"""From the way a tool refers to an image to the name by which images pair up."""

import re
from base64 import urlsafe_b64decode
from contextlib import suppress
from urllib.parse import unquote

from rotiou_service.exports.files import clean

_EXTENSIONS = "jpe?g|jfif|png|bmp|gif|tiff?|webp|avif|hei[cf]|jp2|p[bgp]m|svg|dcm"
_EXTENSION = re.compile(rf"\.({_EXTENSIONS})$", re.IGNORECASE)
_ADDRESS = re.compile(r"https?://|/(data|tasks|projects|storage-data)/")
# Label Studio serves stored files from one address, and names the file in the query.
_STORED = re.compile(r"(?:/local-files/?\?d|[?&]filepath|[?&](fileuri))=([^&]*)")
_SIGNATURE = re.compile(
    r"(x-amz-.*|x-goog-.*|awsaccesskeyid|googleaccessid|key-pair-id|policy|expires|sig(nature)?|(access_)?token"
    r"|s[ekprstv]|spr|srt|sk[a-z]+)(=|$)",
    re.IGNORECASE,
)
# Label Studio puts eight hexadecimal digits before an upload's name. A date, a counter and a UUID are no such hash.
_HASHES = re.compile(
    r"(?:(?!(?:19|20)[0-9]{2}[01][0-9][0-3][0-9]|000[0-9]{5}|.{8}(?:-[0-9a-f]{4}){3}-)[0-9a-f]{8}(?:-|__))+(?=.)"
)
_UPLOAD_FOLDER = re.compile(r"(?:^|/)upload/(?:[0-9]+/)?[0-9a-f]{8}-([^/]+)$")
_ROBOFLOW = re.compile(rf"(?:_({_EXTENSIONS}))?\.rf\.[0-9a-z]{{20,32}}(?=$|\.)", re.IGNORECASE)


def frame_name(frame: int) -> str:
    """As CVAT names the frames of a video when it exports them as images."""
    return f"frame_{frame:06d}"


def path_and_query(reference: str) -> tuple[str, str]:
    """Of a web address, the query keeps only what may tell two images apart."""
    if not _ADDRESS.match(reference):
        return clean(reference.strip()), ""
    if stored := _STORED.search(reference):
        path = unquote(stored[2])
        if stored[1]:
            with suppress(ValueError):  # Otherwise it is written as it is.
                path = urlsafe_b64decode(path + "==").decode()
        return clean(path.strip()), ""
    path, _, query = reference.partition("?")
    kept = sorted(part for part in query.split("&") if part and not _SIGNATURE.match(part))
    return clean(unquote(path).strip()), "&".join(kept)


def image_path(reference: str) -> str:
    return path_and_query(reference)[0]


def file_name(path: str) -> str:
    """The name that the picture had before Label Studio or Roboflow added a hash."""
    uploaded = _UPLOAD_FOLDER.search(path) if "upload/" in path else None
    name = uploaded[1] if uploaded else path.rpartition("/")[2]
    if hashes := _HASHES.match(name):
        name = name[hashes.end() :]
    return _ROBOFLOW.sub("", name) or name if ".rf." in name else name


def stored_spellings(name: str) -> set[str]:
    """How Label Studio and Roboflow rewrite a name that has spaces or punctuation."""
    return {re.sub(r"[^-\w.]", "", name.replace(" ", "_")), re.sub(r"[^A-Za-z0-9_]+", "-", name)}


def is_picture(path: str) -> bool:
    return _EXTENSION.search(path) is not None


def without_extension(path: str) -> str:
    """Only a picture's extension goes: the name `tile_0.5` has none."""
    return _EXTENSION.sub("", path)
