from base64 import b64decode

import pytest

from rotiou_service.report import pictures
from tests.pages.projects import write_files


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["deep/down/a.PNG"], {"a": "deep/down/a.PNG", "b": "missing"}),
        (["a.png"], {"upload\\3\\a.jpg": "a.png"}),
        (["17.jpg", "v1.2.jpg", "v1.jpg"], {17: "17.jpg", "v1.2": "v1.2.jpg"}),
        (["cafe\u0301.jpg"], {"caf\u00e9": "cafe\u0301.jpg"}),
        (["a.jpg", "a.txt", "__MACOSX/._a.jpg"], {"a": "a.jpg"}),
        (["upload/3/0a1b2c3d-a.jpg", "20240101-b.jpg"], {"a": "upload/3/0a1b2c3d-a.jpg", "b": "missing"}),
        (["a.jpg", "a.png"], {"a": "ambiguous"}),
        (["a.jpg", "a.png"], {"a.png": "a.png"}),
        (["day/a.jpg", "night/a.jpg"], {"a": "ambiguous"}),
        (["day/a.jpg", "night/a.jpg"], {"day/a": "day/a.jpg", "x/night/a.png": "night/a.jpg"}),
        (["day/a.jpg"], {"night/a": "ambiguous", "day/a": "day/a.jpg"}),
        (["a.jpg"], {"day/a": "ambiguous", "night/a": "ambiguous"}),
        (["in/b.jpg"], {"../a.jpg": "missing", "": "missing"}),
    ],
)
def test_a_picture_goes_only_to_the_image_that_names_it(tmp_path, files, expected):
    (tmp_path / "a.jpg").write_bytes(b"outside the folder")
    folder = write_files(tmp_path / "pictures", dict.fromkeys(files, b""))
    wanted = [found if found in ("missing", "ambiguous") else folder / found for found in expected.values()]
    assert pictures.find_pictures(list(expected), folder) == wanted


def test_the_worst_images_get_their_pictures_within_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(pictures, "PICTURE_BYTES", 10)
    write_files(tmp_path, {"z.jpg": b"123456", "y.png": b"123456", "x.tif": b"1", "w.png": b"1234"})
    first, second, third, fourth = pictures.embed_pictures(["w", "x", "y", "z"], [3, 2, 1, 0], tmp_path)["sources"]
    assert b64decode(first.removeprefix("data:image/jpeg;base64,")) == b"123456"
    assert (second, third) == ("over_limit", "unsupported")
    assert b64decode(fourth.removeprefix("data:image/png;base64,")) == b"1234"


def test_a_folder_that_is_not_there_is_an_error(tmp_path):
    with pytest.raises(NotADirectoryError, match="nowhere: expected a folder of pictures"):
        pictures.embed_pictures(["a"], [0], tmp_path / "nowhere")
