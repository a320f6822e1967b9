"""Rows of text: known layouts, headers, the option `columns`, encodings, and Parquet."""

import io

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rotiou import InputError, LimitError
from rotiou_service.exports import score_project
from tests.exports.saving import SQUARE, annotations, counts, only, read, zipped

COMMAS = SQUARE.replace(" ", ",")
TABS = SQUARE.replace(" ", "\t")
FRACTIONS = "0.1 0.1 0.5 0.1 0.5 0.5 0.1 0.5"
HEXAGON = "10,10,30,5,50,10,50,50,30,55,10,50"


@pytest.mark.parametrize(
    ("name", "line", "columns", "wanted"),
    [
        ("a.txt", f"{SQUARE} storage tank 0.8", None, {"labels": ["storage tank"], "scores": [0.8]}),
        ("a.txt", f"{SQUARE} Boeing 737 1", None, {"labels": ["Boeing 737"], "ignore": [True]}),
        ("a.txt", f"{SQUARE} Ship", None, {"labels": ["Ship"]}),
        ("a.txt", TABS, None, {"labels": ["text"]}),
        ("a.txt", f"{TABS}\tship", None, {"labels": ["ship"]}),
        ("a.txt", f"{TABS}\tShip\t1", None, {"labels": ["Ship"], "ignore": [True]}),
        ("a.txt", f"{TABS}\tEXIT", "icdar", {"labels": ["text"], "attributes": [{"text": "EXIT"}]}),
        ("a.txt", f"{COMMAS},ship,1", None, {"labels": ["ship"], "ignore": [True]}),
        ("a.txt", f"3 {FRACTIONS} 0.9 17", None, {"labels": ["3"], "scores": [0.9], "ids": ["track 17"]}),
        ("a.txt", f"3 {FRACTIONS} 0.9 1", None, {"scores": [0.9], "ids": ["track 1"]}),
        ("a.txt", f"3,{FRACTIONS.replace(' ', ',')}", None, {"labels": ["3"]}),
        ("a.txt", f"3 {FRACTIONS.replace('.', ',')}", None, {"labels": ["3"]}),
        ("Task1_ship.txt", f"a 0.25 {SQUARE}", None, {"labels": ["ship"], "scores": [0.25]}),
        ("gt_a.txt", f"{COMMAS},1,000", None, {"attributes": [{"text": "1,000"}]}),
        ("gt_a.txt", f'{COMMAS},say "hi", twice', None, {"attributes": [{"text": 'say "hi", twice'}]}),
        ("gt_a.txt", f"{COMMAS},Latin,a,b", None, {"attributes": [{"script": "Latin", "text": "a,b"}]}),
        ("gt_a.txt", f'{COMMAS},1,"blurred"', None, {"ignore": [True]}),
        ("res_a.txt", f"{COMMAS},0.75", None, {"scores": [0.75], "labels": ["text"]}),
        ("a.txt", f"7 red {SQUARE} x", "id,@colour,points,_", {"ids": ["7"], "attributes": [{"colour": "red"}]}),
        ("a.txt", f"0.5 big ship {SQUARE}", "score class x1 y1 x2 y2 x3 y3 x4 y4", {"labels": ["big ship"]}),
    ],
)
def test_what_stands_beside_a_quad(name, line, columns, wanted):
    project = read({name: line}, columns=columns, image_size="100x100")
    assert {column: only(project)[column] for column in wanted} == wanted
    assert project.table.image_ids == ["a"]
    np.testing.assert_allclose(only(project)["boxes"], [list(map(float, SQUARE.split()))])


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("0 0.25 0.2 0.3 0.2 30", {"columns": "yolo_degrees"}),
        ("ship 25 40 30 40 -30", {"columns": "class,cx,cy,w,h,angle_deg_ccw"}),
        (f"10 20 30 40 {np.pi / 6}", {"columns": "left,top,w,h,angle_rad"}),
        (
            "File Name;XMin;YMin;XMax;YMax;Rotation\r\na.jpg;10,0;20,0;40,0;60,0;30,0\r\n;;;;;\r\n",
            {"angle_unit": "deg"},
        ),
        ('Boxes of May\n\nimage,box,\na.jpg,"[25, 40, 30, 40, 30]",\n', {"format": "opencv"}),
        ("image\tbox\na\t[25. 40. 30. 40. -30.]", {"format": "cxcywha", "angle_unit": "deg", "clockwise": False}),
    ],
)
def test_one_turned_box_in_many_layouts(text, options):
    np.testing.assert_allclose(
        only(read({"a.csv": text}, image_size="100x200", **options))["boxes"], [[25, 40, 30, 40, 30]]
    )


@pytest.mark.parametrize(
    ("name", "line"), [("a.txt", f"{HEXAGON},a, b"), ("a.txt", HEXAGON), ("gt_a.txt", f"{HEXAGON},7")]
)
def test_curved_text(name, line):
    project = read({name: f"{COMMAS},###\n{line}"})
    assert [len(box) for box in only(project)["boxes"]] == [8, 12]
    assert only(project)["ignore"] == [True, False]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"{SQUARE} ship 0\n1 2 3", "line 2: .*3 fields"),
        (f"{SQUARE} ship 0\n1 2 x 4 5 6 7 8 ship 0", "line 2: .*expected a number, got 'x'"),
        (f"{SQUARE} ship 0.9 0.4", "line 1: .*--columns"),
        (f"{SQUARE} ship 31 0\n{SQUARE} ship 32 0", "ends in a number"),
        ("".join(f"{SQUARE} word{at}\n" for at in range(30)), "transcripts"),
        (f"{TABS}\tGenaxis Theatre\n{TABS}\t[06]", "classes or transcripts"),
        (f"{TABS}\t###\n{TABS}\texit\n{TABS}\texit", "classes or transcripts"),
        ("".join(f"{SQUARE} {word}\n" for word in ("EXIT", "Gate", "Sale!", "to", "###")), "classes or transcripts"),
        ("image;cx;cy;w;h\na;1.234;200;30;40", "thousands"),
        ("1.189;350;1185;327;1246;316;1249;340", "thousands"),
        ("image,class,cx,cy,w,h\na,ship,10,20,30,40\nTotal,,10,20,30,40", "line 3: .*totals"),
        (f"{SQUARE} 0.87", "--columns"),
        (f"3 {SQUARE}", "class_first"),
        (f"3,{COMMAS}", "classes or transcripts"),
        (f"0 {FRACTIONS}\n0 10 10 50 50", "line 2: .*not fractions"),
        ("0 0.5 0.5 0.2 0.2 0.45 0.45 2 0.55 0.55 2\n" * 3, "key points"),
        ("image,x,y,w,h\na,1,2,3,4", "centre or its corner"),
        ("image,cx,cy,w,h,angle\na,1,2,3,4,5", "--angle-unit"),
        ("image,cx,cy,w,h,yaw\na,1,2,3,4,5", "known as 'yaw'.*image,cx,cy,w,h,@yaw"),
        ("image;cx;cy;w;h\na;1,234;2,000;3;4", "line 2: .*'1,234'"),
        ('image,box\na,"[1,2,3,4]"', "--format"),
        ("image,cx,cy,w,h\n,1,2,3,4", "line 2: .*its image"),
    ],
)
def test_what_is_not_accounted_for_is_refused(text, words):
    with pytest.raises(InputError, match=words):
        read({"a.txt": text})


@pytest.mark.parametrize("columns", ["nonsense", "class,cx,cy,w", "class,class,cx,cy,w,h", "b=dota"])
def test_bad_columns_are_named(columns):
    with pytest.raises(InputError) as refusal:
        read({"a.txt": f"{SQUARE} ship"}, columns=columns)
    assert refusal.value.loc == ("columns",)


def test_each_export_can_have_its_own_encoding():
    line = f"{SQUARE} 拖船 0"
    files = {"a/1.txt": line.encode("gbk"), "b/1.txt": line, "c/1.txt": line.encode("utf-16")}
    with pytest.raises(InputError, match=r"a/1.txt.*--encoding"):
        read(files)
    assert read(files, encoding="a=gbk").table.label_names == ["拖船"]


def test_a_zip_of_chinese_windows():
    archive = zipped({"abcd.txt": f"{SQUARE} ship"}).replace(b"abcd", "拖船".encode("gbk"))
    with pytest.raises(InputError, match="--encoding"):
        read({"a.zip": archive})
    assert read({"a.zip": archive}, encoding="gbk").table.image_ids == ["拖船"]


BOX, FAR = [25.0, 40, 30, 40, 30], [250.0, 40, 30, 40, 30]
TABLE = {
    "image": ["b.jpg", "a.jpg", "b.jpg", "a.jpg", "b.jpg"],
    "labeler": [1, 1, 2, 2, 1],
    "box": [FAR, BOX, BOX, None, BOX],
    "label": ["tug", "ship", "ship", None, "ship"],
    "id": ["far", "x", "y", None, "z"],
    "ignore": [True, False, None, None, False],
    "score": [0.5, None, 0.25, None, 1.0],
}
STATES = [{"state": "moored"}, None, {"state": "moving"}, None, {"state": "moored"}]
CSV = """image,labeler,box,label,id,ignore,score,attributes
b.jpg,1,"[250,40,30,40,30]",tug,far,TRUE,0.5,"{""state"":
""moored""}"
a.jpg,1,"[25,40,30,40,30]",ship,x,0,,
b.jpg,2,25 40 30 40 30,ship,y,,0.25,"{""state"": ""moving""}"
a.jpg,2
b.jpg,1,"[25,40,30,40,30]",ship,z,false,1,"{""state"": ""moored""}"
"""


def parquet(columns):
    sink = io.BytesIO()
    pq.write_table(pa.table(columns), sink, row_group_size=2)
    return sink.getvalue()


@pytest.mark.parametrize(
    "file",
    [
        {"t.csv": CSV},
        {"t.parquet": parquet(TABLE | {"attributes": STATES})},
        {"t.parquet": parquet(TABLE | {"attributes": pa.array(STATES, pa.map_(pa.string(), pa.string()))})},
        {"t.parquet": parquet(TABLE | {"attributes": STATES, "box": [box and str(box) for box in TABLE["box"]]})},
    ],
    ids=["csv", "struct", "map", "json"],
)
def test_a_table_of_several_labelers(file):
    project = read(file, format="opencv")
    assert counts(project) == {("b", "1"): 2, ("b", "2"): 1, ("a", "1"): 1, ("a", "2"): 0}
    first = annotations(project)["b", "1"]
    assert first["boxes"].tolist() == [FAR, BOX]
    assert [first[name] for name in ("labels", "ids", "ignore")] == [["tug", "ship"], ["far", "z"], [True, False]]
    assert (first["scores"], annotations(project)["a", "1"]["scores"]) == ([0.5, 1], [None])
    report = score_project(project)
    assert (report.matches, report.boxes, report.attributes[0].agreement) == (1, 3, 0)


def test_parquet_with_a_column_for_each_number():
    columns = {"filename": ["a.jpg"] * 2, "xmin": [10, 5], "ymin": [20, 5], "xmax": [40, None], "ymax": [60, 9]}
    project = read({"t.parquet": parquet(columns)})
    assert only(project)["boxes"].tolist() == [[25, 40, 30, 40, 0]]
    assert "not finite" in project.skipped[0].what


def test_bad_and_oversized_parquet():
    with pytest.raises(InputError, match="cannot be read as a table in Parquet"):
        read({"t.parquet": parquet(TABLE)[:-30]})
    with pytest.raises(InputError, match="has 8 numbers, and this box has 5"):
        read({"t.parquet": parquet(TABLE)}, format="quad")
    with pytest.raises(LimitError):
        read({"t.parquet": parquet(TABLE)}, format="opencv", max_boxes=3)
