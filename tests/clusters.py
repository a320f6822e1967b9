"""A real Dask cluster on loopback, started as users start one: a scheduler and workers, each a process."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from distributed import Client, WorkerPlugin

LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


class KillsItsWorker(WorkerPlugin):
    """The first worker to start on a second part of a pass dies at once, and leaves `mark`."""

    def __init__(self, mark):
        self.mark, self.started = mark, 0

    def transition(self, key, start, finish, **details):
        self.started += finish == "executing" and "on_part" in key
        if self.started == 2:
            try:
                self.mark.touch(exist_ok=False)
            except FileExistsError:
                return
            os.kill(os.getpid(), signal.SIGKILL)


@contextmanager
def running_cluster(workers=2):
    """Yields a client. The workers have a thread each and a working folder of their own, and none is restarted."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        paths = os.pathsep.join(filter(None, (os.environ.get("PYTHONPATH"), str(Path(__file__).parents[1]))))
        environment = os.environ | {"ROTIOU_THREADS": "1", "PYTHONPATH": paths, "DASK_TEMPORARY_DIRECTORY": str(folder)}

        def start(*arguments):
            command = sys.executable, "-m", "dask", *arguments, *LOOPBACK, "--scheduler-file", "scheduler.json"
            process = subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.DEVNULL)
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        scheduler, described = start("scheduler", "--port", "0"), folder / "scheduler.json"
        for _ in range(workers):
            start("worker", "--nthreads", "1", "--no-nanny")
        while not (described.exists() and described.read_text().endswith("}")):
            assert scheduler.poll() is None, "The scheduler did not start"
            time.sleep(0.05)
        client = stack.enter_context(Client(json.loads(described.read_text())["address"], set_as_default=False))
        client.wait_for_workers(workers, timeout=120)
        yield client
