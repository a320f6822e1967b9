"""`python -m benchmarks [NAME...]` prints each benchmark as Markdown tables.

With `--record`, the figures that the docs show also go into results.json, for `python -m benchmarks.publish`.
"""

import importlib
import os
import platform
import sys

import llvmlite.binding
import numba

from benchmarks import publish, timing

NAMES = (
    "accuracy",
    "engine",
    "polygons",
    "agreement",
    "evaluation",
    "scaling",
    "service",
    "guards",
    "unusual",
    "survey",
    "files",
    "large",
)


def machine():
    width = "AVX-512" if llvmlite.binding.get_host_cpu_features().get("avx512f") else "no AVX-512"
    cpu = f"{os.cpu_count()} cores of `{llvmlite.binding.get_host_cpu_name()}` ({width})"
    return f"These figures are from {cpu}, with Python {platform.python_version()} and Numba {numba.__version__}."


if __name__ == "__main__":
    names = [name for name in sys.argv[1:] if name != "--record"]
    if unknown := set(names) - set(NAMES):
        raise SystemExit(f"No benchmark is called {unknown.pop()}; there are {', '.join(NAMES)}")
    # Each panic of the peer is then a line on standard error, and not a page.
    os.environ["RUST_BACKTRACE"] = "0"
    for name in names or NAMES:
        importlib.import_module(f"benchmarks.{name}").main()
    if "--record" in sys.argv:
        publish.record(machine(), timing.PRINTED)
