"""Runs a built image with buildah, as its own user and on a read-only root, and checks what it promises.

Needs root, for the mount. `python -m deploy.check_image IMAGE`
"""

import json
import os
import shlex
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import llvmlite.binding

from rotiou_service.api.routes import EXAMPLES
from tests.serving import children_of, running_server

WRITABLE = "import os; print([path for path in ('/', '/tmp', '/var/cache/rotiou') if os.access(path, os.W_OK)])"


def buildah(*arguments):
    return subprocess.check_output(["buildah", *arguments], text=True).strip()


def check(passed, claim):
    print(f"{'ok' if passed else 'FAILED'}: {claim}", flush=True)
    if not passed:
        raise SystemExit(1)


@contextmanager
def container_of(image):
    name = buildah("from", "--pull-never", image)
    try:
        yield buildah("mount", name)
    finally:
        buildah("rm", name)


def inside(root, config, *command, **settings):
    """A command that runs in the container's files. buildah itself cannot make them read-only."""
    environment = [*config["Env"], *(f"ROTIOU_{name.upper()}={value}" for name, value in settings.items())]
    mounts = "mount --bind -o ro $0 $0 && mount --rbind /dev $0/dev && mount -t proc proc $0/proc"
    script = f'{mounts} && exec chroot --userspec={config["User"]} $0 env -i {shlex.join(environment)} "$@"'
    return ["unshare", "--mount", "sh", "-c", script, root, *command]


def serve(root, config, what, **settings):
    start = time.monotonic()
    command = inside(root, config, *config["Entrypoint"], *config["Cmd"], host="127.0.0.1", **settings)
    with running_server(command) as running:
        print(f"{what}, it is ready in {time.monotonic() - start:.1f} s")
        name = running.client.get("/readyz").json()["device_name"]
        check(name == llvmlite.binding.get_host_cpu_name(), f"its kernels are for this CPU, {name}")
        check(Path(f"/proc/{children_of(running.process.pid)[0]}/task").stat().st_uid != 0, "it does not run as root")
        statuses = {running.client.post(path, json=body).status_code for path, body in EXAMPLES.items()}
        statuses |= {running.client.get(path).status_code for path in ("/", "/docs", "/swagger/swagger-ui.css")}
        check(statuses == {200}, "every route and page answers")
        probe = inside(root, config, *config["Healthcheck"]["Test"][1:], port=running.port)
        check(subprocess.run(probe).returncode == 0, "its health check passes")
        os.kill(running.process.pid, signal.SIGTERM)
        check(running.process.wait(25) == 0, "SIGTERM ends it with status 0")
    check(subprocess.run(probe, stderr=subprocess.DEVNULL).returncode != 0, "its health check then fails")


def main(image):
    config = json.loads(buildah("inspect", "--type", "image", image))["Docker"]["config"]
    with container_of(image) as root:
        print(f"size: {subprocess.check_output(['du', '-sm', root], text=True).split()[0]} MiB")
        writable = subprocess.check_output(inside(root, config, "python", "-c", WRITABLE), text=True)
        check(writable.strip() == "[]", "nothing in it can be written")
        serve(root, config, "with its own kernels")
        serve(root, config, "with none, as on another model of CPU", cache_dir="/none")


if __name__ == "__main__":
    main(*sys.argv[1:])
