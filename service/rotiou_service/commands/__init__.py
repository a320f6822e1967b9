"""The subcommands that read exports."""

import atexit
import gc
import os
import sys
from argparse import Namespace
from importlib import import_module

from rotiou import DeviceError, InputError, LimitError, collector_paused
from rotiou_service.cli import Status
from rotiou_service.commands.compiling import compiling_announced
from rotiou_service.commands.terminal import complain


def _where(error: InputError) -> str:
    first, *rest = error.loc or ("files",)
    if first == "files":
        return ", ".join(map(str, rest))
    return " ".join(["--" + str(first).replace("_", "-"), *map(str, rest)])


@collector_paused()
def run(arguments: Namespace) -> int:
    # Python would search all that is loaded for cycles as it exits, which can take a second.
    atexit.register(gc.freeze)
    try:
        with compiling_announced():
            status: int = import_module(f"{__name__}.{arguments.command}").run(arguments)
        sys.stdout.flush()
        return status
    except InputError as error:
        complain(f"{_where(error)}: {error.msg}".removeprefix(": "))
    except BrokenPipeError:  # As after `| head`. Python would try the pipe again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return Status.PIPE_CLOSED
    except OSError as error:
        complain(f"{error.filename or 'output'}: {error.strerror}")
    except (DeviceError, LimitError) as error:
        complain(str(error))
    return Status.BAD_INPUT
