"""The `rotiou` command. A subcommand's code is imported only when it runs, so that `--help` need not load Numba."""

import argparse
import math
import sys
import traceback
from collections.abc import Callable, Sequence
from dataclasses import MISSING, Field, fields
from enum import IntEnum
from typing import Any, Literal, get_args, get_origin

from rotiou_service.options import AgreementOptions, ConsensusOptions, EvaluationOptions, ReadOptions


class Status(IntEnum):
    DONE = 0
    BELOW_LEAST_SCORE = 1
    BAD_INPUT = 2
    LABELER_FAILED = 3
    CRASH = 70  # EX_SOFTWARE
    INTERRUPTED = 130
    PIPE_CLOSED = 141


def _bounded(kind: type, least: float = -math.inf, most: float = math.inf) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            if least <= (value := kind(text)) <= most and math.isfinite(value):
                return value  # type: ignore[no-any-return]
        except ValueError, OverflowError:
            pass
        span = f" from {least:g}" * (least > -math.inf) + f" to {most:g}" * (most < math.inf)
        raise argparse.ArgumentTypeError(f"expected a {'whole ' * (kind is int)}number{span}, got {text!r}")

    return parse


def _flag_settings(field: Field[Any]) -> dict[str, Any]:
    declared, described = field.metadata, field.metadata["description"].replace("`", "").replace("%", "%%")
    kind = field.type if get_origin(field.type) in (None, Literal) else get_args(field.type)[0]
    if kind is bool:
        return {"action": argparse.BooleanOptionalAction if field.default is None else "store_true", "help": described}
    if field.default not in (None, MISSING):
        described += f" Default: {field.default}."
    settings = {"metavar": declared["metavar"], "help": described, "required": field.default is MISSING}
    if get_origin(kind) is Literal:
        listing = f" One of: {', '.join(sorted(get_args(kind)))}." if declared["metavar"] else ""
        return settings | {"choices": get_args(kind), "help": described + listing}
    if kind is int or kind is float:
        return settings | {"type": _bounded(kind, declared.get("ge", -math.inf), declared.get("le", math.inf))}
    return settings


def _add_options(parser: argparse.ArgumentParser, title: str, options: Any, optional: str = "") -> None:
    group = parser.add_argument_group(title)
    for field in fields(options):
        settings: dict[str, Any] = {"default": field.default} | _flag_settings(field)
        if field.name == optional:
            settings |= {"default": None, "required": False}
        group.add_argument(f"--{field.name.replace('_', '-')}", **settings)


def _add_reading(parser: argparse.ArgumentParser) -> None:
    purpose = "An export: a file, a folder, a zip, or a Label Studio project such as https://HOST/projects/7."
    parser.add_argument("paths", nargs="+", metavar="PATH", help=purpose)
    _add_options(parser, "reading exports", ReadOptions)


def _add_reporting(parser: argparse.ArgumentParser, score: str) -> None:
    add = parser.add_argument
    add("--json", action="store_true", help="Print the whole report as JSON instead of a summary.")
    add("--csv", metavar="FOLDER", help="Also write the report as spreadsheets.")
    add("--report", metavar="FILE", help="Also write the report as one HTML file.")
    add("--images", metavar="FOLDER", help="The pictures that the HTML report draws the boxes on.")
    add("--fail-under", type=_bounded(float, 0, 1), metavar="SCORE", help=f"Exit with status 1 if {score} is lower.")


def _add_cluster(parser: argparse.ArgumentParser) -> None:
    purpose = "A Dask scheduler, whose workers then read and score the Parquet files."
    parser.add_argument("--cluster", metavar="ADDRESS", help=purpose)


def _add_evaluate(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s TRUTH DETECTIONS... --protocol P [options]"
    _add_reporting(parser, "some model's mAP, or for icdar its F1,")
    _add_options(parser, "evaluating", EvaluationOptions)
    _add_reading(parser)


def _add_agreement(parser: argparse.ArgumentParser) -> None:
    _add_reporting(parser, "F1")
    add = parser.add_argument
    add("--labeler", metavar="NAME", help="Make the HTML report this labeler's own, with nobody else's figures.")
    add("--fail-on-labeler", action="store_true", help="Exit with status 3 if some labeler fails --target.")
    add("--push", action="store_true", help="Write each task's F1 into the Label Studio project, as a column.")
    _add_cluster(parser)
    _add_options(parser, "scoring", AgreementOptions)
    _add_reading(parser)


def _add_consensus(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s PATH... (--to KIND -o OUT | --push) [options]"
    purpose = "A file, or for dota and yolo_obb a new or empty folder."
    parser.add_argument("-o", "--output", metavar="OUT", help=purpose)
    parser.add_argument("--push", action="store_true", help="Add it to the Label Studio project, as predictions.")
    _add_cluster(parser)
    _add_options(parser, "fusing and writing", ConsensusOptions, optional="to")
    _add_reading(parser)


def _add_serve(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", help="The address to listen on (ROTIOU_HOST, or 127.0.0.1).")
    parser.add_argument("--port", type=int, help="The port to listen on (ROTIOU_PORT, or 8000).")


# Each but `serve` is a module of `commands`, with a function `run`.
_COMMANDS = {
    "agreement": ("Score how well the labelers of some exports agree.", _add_agreement),
    "consensus": ("Fuse the labelers' boxes and write them as one export.", _add_consensus),
    "evaluate": ("Score detectors against the truth, which is the first export.", _add_evaluate),
    "serve": ("Start the HTTP service.", _add_serve),
}


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="rotiou", description="Agreement between labelers of rotated boxes.", suggest_on_error=True
    )
    parser.add_argument("--version", action="store_true", help="Print the version and exit.")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, (purpose, add_arguments) in _COMMANDS.items():
        usage = None if name == "serve" else "%(prog)s PATH... [options]"
        add_arguments(commands.add_parser(name, help=purpose, description=purpose, usage=usage, suggest_on_error=True))
    return parser


def _dispatch(arguments: argparse.Namespace) -> int:
    if arguments.version:
        from importlib.metadata import version

        print(f"rotiou {version('rotiou')}")
        return Status.DONE
    if arguments.command == "serve":
        from rotiou_service.server import serve

        return serve(arguments.host, arguments.port)
    from rotiou_service.commands import run

    return run(arguments)


def main(argv: Sequence[str] | None = None) -> int:
    """Returns the exit status."""
    parser = build_parser()
    arguments = parser.parse_args(argv)
    if arguments.command is None and not arguments.version:
        parser.error(f"name a command: {', '.join(_COMMANDS)}")
    try:
        return _dispatch(arguments)
    except KeyboardInterrupt:
        return Status.INTERRUPTED
    except Exception:  # Python's own status, 1, would read as a low score.
        traceback.print_exc()
        print("rotiou: this is a fault of rotiou or of its machine, not a finding about the labels", file=sys.stderr)
        return Status.CRASH
