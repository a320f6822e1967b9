"""`python -m benchmarks [NAME...]` prints each benchmark as Markdown tables."""

import importlib
import os
import sys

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
)

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(NAMES):
        raise SystemExit(f"No benchmark is called {unknown.pop()}; there are {', '.join(NAMES)}")
    # Each panic of the peer is then a line on standard error, and not a page.
    os.environ["RUST_BACKTRACE"] = "0"
    for name in sys.argv[1:] or NAMES:
        importlib.import_module(f"benchmarks.{name}").main()
