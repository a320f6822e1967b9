"""What the commands share: safe text, the progress bar, and their options."""

import sys
import threading
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from rotiou_service.exports.project import Progress

QUIET_SECONDS = 1.0


def printable(text: str) -> str:
    """Names come from other people's files, and must not steer the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def write_line(line: str, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"
    print(printable(line).encode(encoding, "backslashreplace").decode(encoding), file=stream)


def complain(message: str) -> None:
    write_line(f"rotiou: {message}", sys.stderr)


def options_of[Options](arguments: Namespace, kind: type[Options]) -> Options:
    return kind(**{name: getattr(arguments, name) for name in kind.__dataclass_fields__})  # type: ignore[attr-defined]


@contextmanager
def progress_bar(then: str, first: str = "Reading") -> Iterator[Progress | None]:
    """At a terminal, once the work proves long: a bar of the bytes read, and the time spent on what comes `then`."""
    if not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    finished, layout = threading.Event(), "{desc} {percentage:3.0f}%|{bar}| {elapsed}"
    with tqdm(desc=first, total=1, delay=QUIET_SECONDS, leave=False, miniters=0, bar_format=layout) as bar:

        def show(done: int, total: int) -> None:
            if done == total:
                bar.desc, bar.bar_format = then, "{desc} {elapsed}"
            bar.update(done / max(total, 1) - bar.n)

        def tick() -> None:
            while not finished.wait(0.25):
                bar.update(0)

        clock = threading.Thread(target=tick, daemon=True)
        clock.start()
        try:
            yield show
        finally:
            finished.set()
            clock.join()
