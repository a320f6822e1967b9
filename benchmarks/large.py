"""The time and memory of agreement over millions of boxes of Parquet: in one process, and on two Dask workers."""

import re
from pathlib import Path

from benchmarks.files import command, on_disk, write_parquet
from benchmarks.timing import duration, heading, megabytes, row
from tests.clusters import running_cluster

# A simulated image has about 85.5 boxes.
IMAGES_A_MILLION = 11_700


def peak_memory():
    """Of the process that calls it."""
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def measured(*arguments):
    taken, peak = command(*arguments, "--format", "opencv")
    return duration(taken), megabytes(peak)


def on_two_workers(path):
    """The workers are new, and the time includes their loading of the engine."""
    with running_cluster() as client:
        figures = measured("agreement", path, "--cluster", client.scheduler.address)
        peaks = max(client.run(peak_memory).values()), client.run_on_scheduler(peak_memory)
        return *figures, *map(megabytes, peaks)


def main():
    heading("Large projects", "Boxes", "How", "Time", "The command's memory", "A worker's", "The scheduler's")
    for millions in 2, 10, 20:
        with on_disk({}) as (folder, _), on_disk({}) as (output, _):
            write_parquet(path := folder / "boxes.parquet", millions * IMAGES_A_MILLION)
            boxes, fusing = f"{millions} million", ("consensus", path, "--to", "parquet", "-o", output / "out.parquet")
            if millions == 10:
                row(boxes, "One process, `--json`", *measured("agreement", path, "--json"), "", "")
                row(boxes, "One process, `consensus --to parquet`", *measured(*fusing), "", "")
            else:
                row(boxes, "One process", *measured("agreement", path), "", "")
                row(boxes, "Two workers", *on_two_workers(path))
