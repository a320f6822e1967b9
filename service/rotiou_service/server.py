"""`rotiou serve`: reads the settings, takes the port, and hands over to the supervisor."""

import gc
import os
import signal
import socket
import sys

from rotiou_service.runtime.logs import configure_logging
from rotiou_service.runtime.processes import STOP_SIGNALS
from rotiou_service.settings import SettingsError, read_settings

_BAD_SETTINGS = 2


def _listen(host: str, port: int) -> socket.socket:
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        return socket.create_server(address, family=family, backlog=2048)
    except OSError as error:
        raise SettingsError(f"cannot listen on {host}:{port}: {error.strerror}") from None


def serve(host: str | None = None, port: int | None = None) -> int:
    """Returns the exit status."""
    try:
        settings = read_settings(host=host, port=port)
        listeners = [_listen(settings.host, port) for port in (settings.port, settings.metrics_port) if port]
    except SettingsError as error:
        print(f"rotiou: {error}", file=sys.stderr)
        return _BAD_SETTINGS
    # Nothing here multiplies matrices, and this process must have no threads when it forks.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # The service names the device in each call.
    os.environ.pop("ROTIOU_DEVICE", None)
    configure_logging()
    # A container's first process has no default action.
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: os._exit(0))
    # Imported here, so that a wrong setting is reported at once. Imports leave the collector nothing to find.
    gc.disable()
    from rotiou_service.runtime.supervisor import Supervisor

    gc.freeze()
    gc.enable()
    return Supervisor(settings, listeners).run()
