"""Each reader, the report and the writers, from the command line and over HTTP, beside a bare parse of the files."""

import json
import re
import statistics
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.load import with_added_memory
from benchmarks.timing import duration, heading, megabytes, ranked, row, seconds_of, verdict
from rotiou import collector_paused
from tests.exports import saving
from tests.serving import running_server

ROTIOU = Path(sys.executable).with_name("rotiou")
HARBOUR = sorted((Path(__file__).parents[1] / "examples" / "harbour").iterdir())
# Three simulated labelers draw about 22 boxes on an image.
IMAGES = 5, 500, 5000
SETTLED = saving.SETTLED | {"missing_files": "empty"}
FLAGS = [part for name, value in SETTLED.items() for part in (f"--{name.replace('_', '-')}", value)]
PARSERS = {".json": json.loads, ".xml": ElementTree.fromstring, ".txt": bytes.split}
PARSERS |= {".geojson": json.loads, ".csv": bytes.split}
# A child's peak memory starts from its parent's, so a small process stands between.
MEASURE = """import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, 1024 * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""
JSON_LOAD = """import json, sys, time
start = time.perf_counter()
documents = [json.load(open(path, "rb")) for path in sys.argv[1:]]
print(time.perf_counter() - start)"""


def python(script, *arguments):
    return [float(word) for word in subprocess.check_output([sys.executable, "-c", script, *arguments]).split()]


def command(*arguments, runs=1):
    """The median time and the peak memory."""
    return statistics.median_low(python(MEASURE, ROTIOU, *arguments) for _ in range(runs))


@collector_paused()
def parse(folder):
    for path in folder.rglob("*.*"):
        PARSERS[path.suffix](path.read_bytes())


@contextmanager
def on_disk(files):
    with tempfile.TemporaryDirectory() as scratch:
        yield Path(scratch), saving.write(Path(scratch), files)


def from_command_line(start_up, kind, images, *arguments):
    """The floor is the time to score the small example, with a bare parse."""
    with on_disk(saving.saved(saving.simulate(3, images), kind)) as (folder, paths), on_disk({}) as (output, _):
        arguments = *(part.format(output / "out") for part in arguments), *FLAGS, *paths
        taken, peak = command(*arguments)
        return taken, start_up + seconds_of(partial(parse, folder)), peak


def uploaded(running, kind, images, accept):
    """Each labeler's files are one zip. The floor is a health check, with a bare parse."""
    project = saving.simulate(3, images)
    zips = [
        ("files", (f"{name}.zip", saving.zipped(saving.saved({name: work}, kind)))) for name, work in project.items()
    ]

    def call():
        running.client.post("/agreement/files", files=zips, data=SETTLED, headers={"accept": accept}).raise_for_status()

    with on_disk(saving.saved(project, kind)) as (folder, _):
        taken, added = with_added_memory(running, partial(seconds_of, call))
        return taken, seconds_of(lambda: (running.client.get("/healthz"), parse(folder))), added


def write_parquet(path, images):
    """Three simulated labelers draw each of 30 objects an image, with jitter, misses and wrong classes."""
    rng, writer = np.random.default_rng(0), None
    for first in range(0, images, 5000):
        count = min(5000, images - first)
        objects = rng.uniform((0, 0, 20, 20, 0), (1024, 1024, 100, 100, 180), (count, 1, 30, 5))
        boxes = objects + rng.normal(0, 1.5, (count, 3, 30, 5))
        labels = (rng.integers(5, size=(count, 1, 30)) + (rng.random((count, 3, 30)) < 0.02)) % 5
        drawn = rng.random((count, 3, 30)) < 0.95
        image, labeler, _ = np.nonzero(drawn)
        columns = {
            "image": pa.array([f"image-{first + at}" for at in range(count)]).take(image),
            "labeler": pa.array(["simulated-a", "simulated-b", "simulated-c"]).take(labeler),
            "box": pa.FixedSizeListArray.from_arrays(boxes[drawn].ravel(), 5),
            "label": pa.array(["ship", "tug", "barge", "ferry", "yacht"]).take(labels[drawn]),
        }
        table = pa.table(columns)
        writer = writer or pq.ParquetWriter(path, table.schema)
        writer.write_table(table)
    writer.close()


def ten_million_boxes():
    with on_disk({}) as (folder, _):
        write_parquet(folder / "boxes.parquet", 117_000)
        taken, peak = command("agreement", folder / "boxes.parquet", "--format", "opencv")
    row(
        "Ten million boxes of Parquet",
        duration(taken),
        verdict(taken <= 20, "20 s"),
        verdict(peak <= 1e9, megabytes(peak)),
    )


def targets():
    """Returns the time of a small job."""
    heading("Command line", "Command", "Time", "At most", "Peak memory")
    jobs = ("`rotiou --help`", ["--help"], 0.3), ("The small example", ["agreement", *HARBOUR], 2)
    for name, arguments, most in jobs:
        small, peak = command(*arguments, runs=5)
        row(name, duration(small), verdict(small <= most, duration(most)), megabytes(peak))
    # Without indentation, as Label Studio writes it.
    texts = saving.saved(saving.simulate(3, 46_400), saving.label_studio)
    with on_disk({name: re.sub(r"\n *", "", text) for name, text in texts.items()}) as (_, paths):
        (taken, peak), (loading,) = command("agreement", *paths), python(JSON_LOAD, *paths)
    limit = f"{duration(2 * loading + small)}: twice `json.load`, plus the small example"
    row(
        "A million boxes of Label Studio",
        duration(taken),
        verdict(taken <= 2 * loading + small, limit),
        verdict(peak <= 600e6, megabytes(peak)),
    )
    ten_million_boxes()
    return small


def main():
    start_up, kinds = targets(), [*saving.KINDS, saving.icdar]
    jobs = {f"agreement, {kind.__name__}": (kind, "agreement") for kind in kinds}
    jobs["report, label_studio"] = saving.label_studio, "agreement", "--report", "{}"
    for to in "label_studio", "cvat":
        jobs[f"consensus, to {to}"] = saving.label_studio, "consensus", "--to", to, "-o", "{}"
    measured = (
        (name, [from_command_line(start_up, job[0], n, *job[1:]) for n in IMAGES]) for name, job in jobs.items()
    )
    ranked("Survey of the command line", measured)
    jobs = {f"agreement, {kind.__name__}": (kind, "application/json") for kind in kinds}
    jobs["report, label_studio"] = saving.label_studio, "text/html"
    with running_server(workers=1) as running:
        measured = (
            (name, [uploaded(running, kind, n, accept) for n in IMAGES]) for name, (kind, accept) in jobs.items()
        )
        ranked("Survey of uploads", measured)
