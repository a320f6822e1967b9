"""The paths of a command that are addresses of Label Studio projects: fetching them, and `--push`.

The client is imported only for an address, so that a command on files does not wait for the HTTP library to load.
"""

import os
import sys
from argparse import Namespace
from dataclasses import replace
from typing import TYPE_CHECKING

from rotiou import Agreement, InputError
from rotiou_service.commands.terminal import complain, progress_bar, write_line
from rotiou_service.exports import Project
from rotiou_service.exports.formats.label_studio.predictions import predictions_for_tasks
from rotiou_service.exports.fusing import draw_consensus
from rotiou_service.exports.sources import Source
from rotiou_service.label_studio.addresses import TOKEN_VARIABLE, is_address, project_address
from rotiou_service.options import ConsensusOptions

if TYPE_CHECKING:
    from rotiou_service.label_studio.projects import StudioProject


def _studio_at(path: str) -> StudioProject:
    from rotiou_service.label_studio.client import Client, Patience
    from rotiou_service.label_studio.projects import StudioProject

    address = project_address(path)
    if address is None:  # It is not quoted, as it may hold a password.
        raise InputError(("files",), "An address must be that of a Label Studio project: https://HOST/projects/7")
    return StudioProject(Client(address.server, os.environ.get(TOKEN_VARIABLE, "").strip(), Patience()), address)


def fetched_inputs(arguments: Namespace) -> tuple[list[str | Source], list[StudioProject]]:
    """What to read, with each address fetched; and the projects at those addresses."""
    studios = {path: _studio_at(path) for path in arguments.paths if is_address(path)}
    if getattr(arguments, "push", False) and not studios:
        raise InputError(("push",), "Give the address of the project to write to: https://HOST/projects/7")
    if len({studio.address.server for studio in studios.values()}) > 1:
        raise InputError(("files",), "One token is for one server; export the other server's project to a file")
    sources: dict[str, Source] = {}
    for path, studio in studios.items():
        with progress_bar("Fetching", first="Fetching") as progress:
            sources[path] = studio.pull(progress)
    return [sources.get(path, path) for path in arguments.paths], list(studios.values())


def push_agreement_to(studios: list[StudioProject], report: Agreement, project: Project) -> None:
    from rotiou_service.label_studio.column import agreement_by_task
    from rotiou_service.label_studio.pushing import push_agreement

    for studio in studios:
        by_task = agreement_by_task(report, project, str(studio.address))
        with progress_bar("Pushing", first="Pushing") as progress:
            summary = push_agreement(studio, by_task, progress)
        write_line(summary, sys.stderr)  # Standard output may be JSON.


def push_consensus_to(studios: list[StudioProject], project: Project, options: ConsensusOptions) -> None:
    from rotiou_service.label_studio.pushing import push_consensus

    writing, fused, remarks = draw_consensus(project, replace(options, to="label_studio"))
    write_line(f"Fused {fused}; {remarks}", sys.stdout)
    tags_by_file = {work.file: work.tags for picture in writing.pictures for work in picture.works if work.tags}
    for studio in studios:
        if str(studio.address) not in tags_by_file:
            raise InputError(("push",), f"{studio.address} has no annotated pictures; a video takes no consensus")
    by_project = [predictions_for_tasks(writing, tags_by_file[str(studio.address)]) for studio in studios]
    for warning in writing.warnings:
        complain(f"warning: {warning}")
    for studio, predictions in zip(studios, by_project, strict=True):
        with progress_bar("Pushing", first="Pushing") as progress:
            summary = push_consensus(studio, predictions, progress)
        write_line(summary, sys.stdout)
