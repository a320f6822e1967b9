import csv
import io

import pytest

from rotiou_service.exports import score_project, spreadsheets
from tests.exports.saving import read, result

SHIP, BUOY = ("ship", 300, 200, 120, 40, 30), ("=1+1", 700, 300, 20, 20, 0)
USERS = "Zoë", "@b;=cmd", "-c"


@pytest.fixture(scope="module")
def sheets():
    drawn = [result(SHIP, "s"), result(BUOY, "b")], [result(SHIP), result(BUOY, "b2")], [result(SHIP)]
    answers = [{"completed_by": user, "result": results} for user, results in zip(USERS, drawn, strict=True)]
    project = read({"p.json": [{"id": 41, "data": {"image": "+a.jpg"}, "annotations": answers}]})
    return spreadsheets(score_project(project), project)


def rows(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def test_a_conflict_has_its_task_and_its_place(sheets):
    (conflict,) = rows(sheets["conflicts.csv"])
    assert [conflict[name] for name in ("task", "type", "labeler")] == ["41", "missing_annotation", "'-c"]
    assert (float(conflict["x"]), float(conflict["y"])) == pytest.approx((700, 300))
    assert [(one["labeler"], one["missing_annotation"]) for one in rows(sheets["labelers.csv"])] == [
        ("'-c", "1"),
        ("'@b;=cmd", "0"),
        ("Zoë", "0"),
    ]


def test_excel_sees_utf8_and_no_formula(sheets):
    assert [one["class"] for one in rows(sheets["classes.csv"])] == ["'=1+1", "ship"]
    for content in sheets.values():
        assert content.startswith(b"\xef\xbb\xbf")
        assert not [cell for row in rows(content) for cell in row.values() if cell.startswith(tuple("=+-@"))]
