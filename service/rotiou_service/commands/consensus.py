"""`rotiou consensus`."""

import sys
from argparse import Namespace
from pathlib import Path

from rotiou import InputError
from rotiou_service.cli import Status
from rotiou_service.commands.cluster import cluster_client
from rotiou_service.commands.inputs import fetched_inputs, push_consensus_to
from rotiou_service.commands.outputs import Output
from rotiou_service.commands.terminal import complain, options_of, progress_bar, write_line
from rotiou_service.exports import fuse_project, read_paths
from rotiou_service.exports.formats import WRITERS
from rotiou_service.options import ConsensusOptions, ReadOptions


def _output(arguments: Namespace) -> Output | None:
    if arguments.push and arguments.to is None and arguments.output is None:
        return None
    for flag in "to", "output":
        if getattr(arguments, flag) is None:
            raise InputError((flag,), "Give both --to KIND and -o OUT, or --push alone")
    writer = WRITERS[arguments.to]
    output = Output("output", Path(arguments.output), writer.suffix is None, writer.wrote)
    output.check(arguments.paths)
    return output


def run(arguments: Namespace) -> int:
    output, options = _output(arguments), options_of(arguments, ConsensusOptions)
    inputs, studios = fetched_inputs(arguments)
    with cluster_client(arguments.cluster) as client, progress_bar("Fusing") as progress:
        project = read_paths(inputs, options_of(arguments, ReadOptions), progress, in_parts=True, client=client)
        if output:
            output.check(project.links)
            fused = fuse_project(project, options)
            output.write(fused.content)
    for warning in fused.warnings if output else project.warnings():
        complain(f"warning: {warning}")
    if output:
        write_line(f"Wrote {fused.wrote} to {output.path}; {fused.remarks}", sys.stdout)
    if arguments.push:
        push_consensus_to(studios, project, options)
    return Status.DONE
