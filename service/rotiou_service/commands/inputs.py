"""The paths of a command, of which some may be the addresses of Label Studio projects."""

import os
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING

from rotiou import InputError
from rotiou_service.commands.terminal import progress_bar
from rotiou_service.exports.sources import Source
from rotiou_service.label_studio.addresses import is_address, project_address

if TYPE_CHECKING:
    from rotiou_service.label_studio.projects import StudioProject


def _connect(path: str, stack: ExitStack) -> "StudioProject":
    # Imported here, so that a command on files does not wait for the HTTP library to load.
    from rotiou_service.label_studio.client import TOKEN_VARIABLE, Client, Patience
    from rotiou_service.label_studio.projects import StudioProject

    address = project_address(path)
    if address is None:  # It is not quoted, as it may hold a password.
        raise InputError(("files",), "An address must be that of a Label Studio project: https://HOST/projects/7")
    client = Client(address.server, os.environ.get(TOKEN_VARIABLE, "").strip(), Patience())
    return StudioProject(stack.enter_context(closing(client)), address)


@contextmanager
def opened_inputs(arguments: Namespace) -> Iterator[tuple[list[str | Source], list["StudioProject"]]]:
    """What to read, with each address fetched; and the projects at those addresses."""
    with ExitStack() as stack:
        studios = {path: _connect(path, stack) for path in arguments.paths if is_address(path)}
        if getattr(arguments, "push", False) and not studios:
            raise InputError(("push",), "Give the address of the project to write to: https://HOST/projects/7")
        if len({studio.address.server for studio in studios.values()}) > 1:
            raise InputError(("files",), "One token is for one server; export the other server's project to a file")
        sources: dict[str, Source] = {}
        for path, studio in studios.items():
            with progress_bar("Fetching", "Fetching") as progress:
                sources[path] = studio.pull(progress)
        yield [sources.get(path, path) for path in arguments.paths], list(studios.values())
