"""The subcommands that read exports."""

import os
import sys
from argparse import Namespace
from dataclasses import fields

from rotiou import DeviceError, InputError
from rotiou_service.collector import collector_paused
from rotiou_service.commands.agreement import run_agreement
from rotiou_service.commands.consensus import run_consensus
from rotiou_service.commands.terminal import complain
from rotiou_service.exports import ReadOptions

_BAD_INPUT, _INTERRUPTED, _PIPE_CLOSED = 2, 130, 141


def _where(error: InputError) -> str:
    first, *rest = error.loc or ("files",)
    if first == "files":
        return ", ".join(map(str, rest))
    return ".".join(map(str, error.loc)) if rest else f"--{str(first).replace('_', '-')}"


@collector_paused()
def run(arguments: Namespace) -> int:
    given = {field.name: getattr(arguments, field.name) for field in fields(ReadOptions) if field.name in arguments}
    command = run_agreement if arguments.command == "agreement" else run_consensus
    try:
        status = command(arguments, ReadOptions(**given))
        sys.stdout.flush()
        return status
    except InputError as error:
        complain(f"{_where(error)}: {error.msg}".removeprefix(": "))
    except BrokenPipeError:  # As after `| head`. Python would try the pipe again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except OSError as error:
        complain(f"{error.filename or 'output'}: {error.strerror}")
    except DeviceError as error:
        complain(str(error))
    except KeyboardInterrupt:
        return _INTERRUPTED
    return _BAD_INPUT
