"""A custom agreement metric for Label Studio Enterprise: the F1 of two annotations' rectangles, polygons and ellipses.

Paste this into the project's quality settings, and set URL to a rotiou service that Label Studio can reach.
It needs only the standard library. The results go to the service as they are, as an export of one task.
"""

import json
import os
import urllib.error
import urllib.request
import uuid

URL = os.environ.get("ROTIOU_URL", "http://localhost:8000")
API_KEY = os.environ.get("ROTIOU_API_KEY")
OPTIONS = {"threshold": 0.5}  # Any of the options of POST /agreement/files.


def _report(task):
    boundary = uuid.uuid4().hex
    parts = [(f'name="{name}"', value) for name, value in OPTIONS.items()]
    parts.append(('name="files"; filename="task.json"', json.dumps([task])))
    body = "".join(f"--{boundary}\r\nContent-Disposition: form-data; {name}\r\n\r\n{text}\r\n" for name, text in parts)
    headers = {"Content-Type": f"multipart/form-data; boundary={boundary}"}
    if API_KEY:
        headers["Authorization"] = f"Bearer {API_KEY}"
    request = urllib.request.Request(f"{URL}/agreement/files", f"{body}--{boundary}--\r\n".encode(), headers)
    try:
        with urllib.request.urlopen(request, timeout=30) as reply:
            return json.load(reply)
    except urllib.error.HTTPError as error:
        with error:
            raise RuntimeError(f"rotiou answered {error.code}: {error.read().decode()}") from None


def agreement(annotation_1, annotation_2, per_label=False):
    """From 0 to 1, or with `per_label` a dict of that by class. Two annotations without shapes agree fully."""
    answers = [
        {"completed_by": user, "result": annotation["result"] if isinstance(annotation, dict) else annotation}
        for user, annotation in enumerate((annotation_1, annotation_2), 1)
    ]
    report = _report({"id": 1, "data": {}, "annotations": answers})
    skipped = [warning for warning in report["warnings"] if warning.startswith("Skipped")]
    if report["f1"] is None and skipped:
        raise RuntimeError(f"rotiou found nothing that it can score. {' '.join(skipped)}")
    if per_label:
        return {one["label"]: one["f1"] for one in report["labels"] if one["f1"] is not None}
    return 1.0 if report["f1"] is None else report["f1"]
