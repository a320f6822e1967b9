"""Parquet that is read in parts, here or on a cluster, gives what it gives when it is read whole."""

import json
import socket
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import rotiou
from rotiou.review import lazy
from rotiou_service.cli import main
from rotiou_service.exports import ReadOptions, fusing, parts, read_paths, score_project
from rotiou_service.exports.formats import parquet
from tests.clusters import KillsItsWorker, running_cluster

FLAGS = "--format", "opencv", "--target", "0.9", "--max-turn", "3"


def simulated(images=60):
    """Three simulated labelers, with misses, wrong classes, flags, scores, attributes and empty annotations."""
    rng, rows = np.random.default_rng(0), []
    for image in range(images):
        objects = rng.uniform((0, 0, 40, 15, 0), (600, 600, 90, 30, 180), (8, 5))
        classes = ["ship", "tug"] if image < 50 else ["ship", "late"]
        for labeler in "abc" if image % 9 else "ab":
            seen = {"image": f"harbour/{image}.jpg", "labeler": labeler, "image_width": 700, "image_height": 700}
            rows.append(seen)
            for at in np.flatnonzero(rng.random(8) < (0.9 if image % 13 else 0)):
                shape = {"box": objects[at] + rng.normal(0, 1.5, 5), "label": classes[(at + (rng.random() < 0.1)) % 2]}
                shape |= {"ignore": float(rng.random() < 0.03), "score": rng.random()}
                rows.append(seen | shape | {"@state": str(rng.integers(3)) if labeler != "c" and image > 20 else None})
    return pd.DataFrame(rows)


def saved(frame, layout):
    if layout == "a file for each labeler":
        files = {f"{name}.parquet": own.drop(columns="labeler") for name, own in frame.groupby("labeler")}
    elif layout == "a folder":
        Path("all").mkdir()
        files = {f"all/{last}.parquet": own for last, own in frame.groupby(frame["image"].str[-5])}
    elif layout == "a file for each annotation":
        for name in "abc":
            Path(name).mkdir()
        for (name, image), own in frame[frame["box"].notna()].groupby(["labeler", "image"]):
            own[["box", "label"]].to_parquet(f"{name}/{Path(image).stem}.parquet", index=False)
        return list("abc")
    elif layout == "some polygons":
        late = frame["label"] == "late"
        frame.loc[late, "box"] = frame["box"][late].map(
            lambda box: np.tile(box[:2], 3) + np.array([0, 0, 40, 0, 0, 30])
        )
        files = {"all.parquet": frame.assign(format=np.where(late, "polygon", "opencv"), id=frame.index)}
    else:
        files = {"all.parquet": frame.sample(frac=1, random_state=0) if layout == "scattered" else frame}
    for name, own in files.items():
        own.to_parquet(name, index=False, row_group_size=300)
    return ["all"] if layout == "a folder" else list(files)


@pytest.fixture(autouse=True)
def small_parts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(parts, "PART_ROWS", 150)
    monkeypatch.setattr(parquet, "_BATCH", 128)
    monkeypatch.setattr(fusing, "IMAGES_A_TURN", 25)
    monkeypatch.setattr(lazy, "_PIECE", 100)


@pytest.fixture(scope="module")
def client():
    with running_cluster() as client:
        yield client


@pytest.mark.parametrize(
    ("cheap", "firsts"), [([], [0, 15, 30, 45]), ([12, 24, 36, 48], [0, 12, 24, 36, 48]), ([5, 17, 50], [0, 17, 32])]
)
def test_a_part_ends_with_a_row_group_where_one_is_near(cheap, firsts):
    assert parts._first_images(np.full(50, 10), np.array(cheap, np.int64)) == firsts


def outputs(capsys, paths, *flags):
    """The JSON, the summaries, the spreadsheets and the consensus."""
    agreement, consensus = ["agreement", *paths, *FLAGS, *flags], ["consensus", *paths, *FLAGS[:2], *flags]
    commands = [*agreement, "--json", "--csv", "sheets"], agreement, [*agreement, "--include", "none"]
    for command in *commands, *([*consensus, "--to", to, "-o", f"fused.{to}"] for to in ("csv", "geojson", "parquet")):
        assert main(command) == 0
    files = {path: path.read_bytes() for path in (*Path().rglob("*.csv"), Path("fused.geojson"))}
    return capsys.readouterr(), files, pq.read_table("fused.parquet").to_pylist()


@pytest.mark.parametrize(
    ("layout", "flags"),
    [
        ("in order", []),
        ("scattered", ["--min-score", "0.1", "--label-map", "late=tug"]),
        ("a folder", ["--gold", "c"]),
        ("a file for each labeler", ["--missing-files", "empty"]),
        ("a file for each annotation", ["--missing-files", "unseen"]),
        ("some polygons", []),
    ],
)
def test_parts_and_a_cluster_give_the_same_bytes(layout, flags, capsys, monkeypatch, client):
    paths = saved(simulated(), layout)
    whole = outputs(capsys, paths, *flags)
    assert len(json.loads(whole[0].out.splitlines()[0])["conflicts"]) > 100
    assert outputs(capsys, paths, *flags, "--cluster", client.scheduler.address) == whole
    monkeypatch.setattr(parts, "MOST_ROWS_WHOLE", 1000)
    assert len(read_paths(paths, ReadOptions(format="opencv", missing_files="unseen"), in_parts=True).parts.readers) > 5
    assert outputs(capsys, paths, *flags) == whole


def with_spare_categories(column):
    return pa.array(pd.Categorical(column.to_pylist(), ["", *sorted(set(column.drop_null().to_pylist()))[::-1], "?"]))


@pytest.mark.parametrize("use_dictionary", [True, False])
@pytest.mark.parametrize("stored", ["string", "large_string", "string_view", with_spare_categories])
def test_names_are_read_alike_however_a_file_stores_them(stored, use_dictionary, monkeypatch):
    monkeypatch.setattr(parts, "MOST_ROWS_WHOLE", 0)
    plain = pa.Table.from_pandas(simulated()[["image", "labeler", "box", "label"]], preserve_index=False)
    names = {name: plain[name] for name in ("image", "labeler", "label")}
    columns = {name: stored(one) if callable(stored) else one.cast(stored) for name, one in names.items()}
    table = pa.table(columns | {"box": plain["box"]})
    pq.write_table(table, "all.parquet", row_group_size=100, use_dictionary=use_dictionary)
    expected = rotiou.agreement(plain, format="opencv")
    for in_parts in False, True:
        report = score_project(read_paths(["all.parquet"], ReadOptions(format="opencv"), in_parts=in_parts))
        assert (report.f1, report.labels, report.pairs) == (expected.f1, expected.labels, expected.pairs)
        assert len(report.images) == len(expected.images) == 60


def test_an_image_is_in_fractions_whichever_part_it_falls_in(monkeypatch):
    monkeypatch.setattr(parts, "PART_ROWS", 2)
    monkeypatch.setattr(parts, "MOST_ROWS_WHOLE", 0)
    rows = [(image, labeler, 0, 0, side, side) for image, side in enumerate((0.5, 1, 0.25)) for labeler in "ab"]
    frame = pd.DataFrame(rows, columns=["image", "labeler", "xmin", "ymin", "xmax", "ymax"])
    frame.to_parquet("all.parquet", row_group_size=2)
    project = read_paths(["all.parquet"], ReadOptions(image_size="400x400"), in_parts=True)
    assert len(project.parts.readers) == 3
    assert [(one.min_size, one.matches) for one in score_project(project).sizes] == [(96, 3)]


def test_a_worker_that_is_killed_midway_changes_nothing(tmp_path):
    paths, options = saved(simulated(), "in order"), ReadOptions(format="opencv")
    with running_cluster() as client:
        client.register_plugin(KillsItsWorker(tmp_path / "killed"))
        report = score_project(read_paths(paths, options, client=client), target=0.9)
        assert ((tmp_path / "killed").exists(), len(client.nthreads())) == (True, 1)
    assert report == score_project(read_paths(paths, options), target=0.9)


def test_the_library_takes_a_client_and_a_reader_for_each_file(client, tmp_path):
    saved(simulated()[["image", "labeler", "box", "label"]], "a folder")
    readers = [partial(pq.read_table, path) for path in sorted(tmp_path.glob("all/*"))]
    project, whole = rotiou.Parts.of(readers, client, format="opencv"), pq.read_table("all")
    assert rotiou.agreement(project) == rotiou.agreement(whole, format="opencv")
    assert rotiou.consensus(project) == rotiou.consensus(whole, format="opencv")


def test_what_workers_skip_and_refuse_is_reported(client, capsys):
    frame = simulated()
    frame.at[5, "box"], frame.at[900, "box"] = np.array([1, 1, np.nan, 1, 0]), np.array([1, 1, -5.0, 1, 0])
    frame.loc[frame["labeler"] == "b", "image_width"] = 800
    frame.loc[1000, "label"] = "Ship"
    command, cluster = ["agreement", *saved(frame, "in order")], ["--cluster", client.scheduler.address]
    for flags, status, words in (FLAGS, 0, ["Skipped boxes", "spelling", "different sizes"]), ((), 2, ["--format"]):
        assert main([*command, *flags]) == status
        whole = capsys.readouterr()
        assert all(word in "".join(whole) for word in words)
        assert (main([*command, *flags, *cluster]), capsys.readouterr()) == (status, whole)


def test_a_file_that_changes_between_passes_is_refused(client):
    project = read_paths(saved(simulated(), "in order"), ReadOptions(format="opencv"), client=client)
    saved(simulated(50), "in order")
    with pytest.raises(rotiou.InputError, match="changed while it was read"):
        score_project(project)


def test_what_a_cluster_cannot_do_is_one_line(client, capsys, monkeypatch):
    paths, cluster = saved(simulated(), "in order"), ["--cluster", client.scheduler.address]
    Path("d.txt").write_text("0 0 4 0 4 4 0 4 ship")
    monkeypatch.setattr("rotiou_service.commands.cluster._PATIENCE_SECONDS", 1)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        for more, words in (
            (["d.txt", *cluster], "reads only Parquet"),
            (["--report", "page.html", *cluster], "needs every box"),
            (["--cluster", f"127.0.0.1:{unanswered.getsockname()[1]}"], "No Dask scheduler answers"),
        ):
            assert main(["agreement", *paths, *more, *FLAGS]) == 2
            error = capsys.readouterr().err
            assert (error.count("\n"), words in error) == (1, True), error
