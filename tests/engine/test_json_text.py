"""The survey of a text's lists, against the parsed text."""

import json

import pytest

from rotiou import survey_lists

NAMES = "a", "[", "]", ":[", "[1,2]", ",", '"', ": ", "[[1,2,3]]"


def rows_of(value):
    children = value.values() if type(value) is dict else value if type(value) is list else ()
    for child in children:
        if type(value) is list and type(child) is list:
            yield child
        yield from rows_of(child)


def document(rng, width):
    def row():
        numbers = rng.integers(0, 10 ** rng.integers(1, 15), width + rng.choice([0] * 30 + [-1, 1])).tolist()
        return [numbers] if rng.random() < 0.02 else numbers

    def record():
        name = NAMES[rng.integers(len(NAMES))] if rng.random() < 0.2 else "a"
        return {"name": name, "boxes": [row() for _ in range(rng.integers(4))], "labels": [1] * rng.integers(7)}

    return {"images": [record() for _ in range(rng.integers(4))]}


@pytest.mark.parametrize("layout", [{"separators": (",", ":")}, {}, {"indent": 19}])
def test_a_width_is_that_of_every_row(rng, layout):
    found = set()
    for _ in range(1500):
        value = document(rng, rng.integers(1, 9))
        text = json.dumps(value, **layout).encode()
        (brackets, width), rows = survey_lists(text), list(rows_of(value))
        assert brackets == text.count(b"[")
        widths = {len(row) if list not in map(type, row) else 0 for row in rows}
        if width:
            assert widths <= {width}
        elif all(image["name"] == "a" for image in value["images"]):
            assert len(widths) != 1 or widths <= {0, 1}
        found.add(width)
    assert found >= {0, *range(2, 9)}
