"""`rotiou consensus`."""

import sys
from argparse import Namespace
from pathlib import Path

from rotiou_service.cli import Status
from rotiou_service.commands.outputs import Output
from rotiou_service.commands.terminal import complain, options_of, progress_bar, write_line
from rotiou_service.exports import fuse_project, read_paths
from rotiou_service.exports.formats import WRITERS
from rotiou_service.options import ConsensusOptions, ReadOptions


def run(arguments: Namespace) -> int:
    writer = WRITERS[arguments.to]
    output = Output("output", Path(arguments.output), writer.suffix is None, writer.wrote)
    output.check(arguments.paths)
    with progress_bar("Fusing") as progress:
        project = read_paths(arguments.paths, options_of(arguments, ReadOptions), progress)
        output.check(project.links)
        fused = fuse_project(project, options_of(arguments, ConsensusOptions))
        output.write(fused.content)
    for warning in fused.warnings:
        complain(f"warning: {warning}")
    write_line(f"Wrote {fused.wrote} to {output.path}; {fused.remarks}", sys.stdout)
    return Status.DONE
