"""Says at a terminal why a first run takes long."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from numba.core import event

_NOTICE = "rotiou: compiling for this machine, which can take a minute. Later runs do not need to."


class _Announcer(event.Listener):  # type: ignore[misc]
    has_spoken = False

    def on_start(self, _: object) -> None:
        if not self.has_spoken:
            self.has_spoken = True
            from tqdm import tqdm

            tqdm.write(_NOTICE, sys.stderr)  # Above the progress bar, if there is one.

    def on_end(self, _: object) -> None:
        pass


@contextmanager
def compiling_announced() -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    # Numba runs its passes only for what the cache lacks.
    with event.install_listener("numba:run_pass", _Announcer()):
        yield
