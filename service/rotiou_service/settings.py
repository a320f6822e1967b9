"""The ROTIOU_* settings."""

import os
import re
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Annotated, Literal

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic_core import PydanticCustomError

from rotiou_service.label_studio.addresses import SERVER, TOKEN_VARIABLE

_PREFIX = "ROTIOU_"
# Kubernetes defines these for any Service whose name starts with "rotiou".
_SERVICE_LINK = re.compile(r"\w*_(SERVICE_(HOST|PORT)\w*=.*|PORT_\d+_(TCP|UDP)\w*=.*|PORT=(tcp|udp)://.*)")
_ORIGIN = r"(\*|https?://[^/,\s]+)"
MIB = 1 << 20
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, hide_input_in_errors=True)

    host: Annotated[str, Field(min_length=1)] = "127.0.0.1"
    """The address to listen on. The image sets `0.0.0.0`."""
    port: Annotated[int, Field(ge=1, le=65535)] = 8000
    """The port to listen on."""
    metrics_port: Annotated[int | None, Field(ge=1, le=65535)] = None
    """A second port, on which `/metrics` needs no key. Keep it off the public network."""
    workers: PositiveInt | None = None
    """Processes that take requests. By default one for each core within the CPU quota, up to 8; or 1 with `cuda`."""
    threads: PositiveInt | None = None
    """Threads for one large call. By default one for each core within the CPU quota."""
    device: Literal["cpu", "cuda"] = "cpu"
    """`cpu` or `cuda`."""
    cuda_min_pairs: NonNegativeInt = 250_000
    """With `cuda`, calls of fewer pairs than this stay on the CPU."""
    cache_dir: str | None = None
    """Where compiled kernels are kept. By default `~/.cache/rotiou`."""
    api_key: Annotated[str | None, Field(pattern=r"^[!-~]+$", repr=False)] = None
    """If set, POST routes and `/metrics` need `Authorization: Bearer KEY`. Printable ASCII without spaces."""
    cors_origins: Annotated[str, Field(pattern=rf"^({_ORIGIN}(\s*,\s*{_ORIGIN})*)?$")] = ""
    """Origins that may call from a browser, separated by commas, such as `https://label.example`."""
    max_body_bytes: PositiveInt = 64 * MIB
    """The largest body, and the most that gzip or an upload's zip files may unpack to."""
    max_values: PositiveInt = 4096 * 4096
    """The most values in a reply, a whole `/batch` together. Overlaps held while matching count too."""
    max_boxes: PositiveInt = 1_000_000
    """The most boxes in a request."""
    max_batch_items: PositiveInt = 10_000
    """The most items in a `/batch`."""
    max_work: PositiveInt = 400_000_000
    """The most work for a request. One step is the IoU of two rectangles, or something of like cost."""
    queue_bytes: PositiveInt = 256 * MIB
    """For each worker, the bytes of bodies and unsent replies beyond which it answers 429."""
    queue_work: PositiveInt = 1_000_000_000
    """For each of a worker's two queues, the estimated work beyond which it answers 429."""
    inline_bytes: NonNegativeInt = 64 * 1024
    """A request up to this size that needs little work is run at once, with no queue."""
    batching: bool = True
    """Whether waiting requests for aligned pairs are merged into one engine call."""
    client_timeout: Seconds = 30
    """Seconds that a client may take over its headers, or may stall while it sends its body or reads its reply."""
    min_client_rate: PositiveInt = 4096
    """Bytes a second. A client that falls `ROTIOU_CLIENT_TIMEOUT` seconds behind this pace counts as stalled."""
    shutdown_timeout: Seconds = 20
    """Seconds that accepted requests get to finish after SIGTERM."""
    access_log: bool = True
    """Whether each request is logged."""
    label_studio_api_key: Annotated[str | None, Field(pattern=r"^[!-~]+$", repr=False)] = None
    """The token of `ROTIOU_LABEL_STUDIO_URL`, personal or legacy. By default `LABEL_STUDIO_API_KEY`."""
    label_studio_url: Annotated[str | None, Field(pattern=rf"^{SERVER}/?$")] = None
    """The address of a Label Studio server, such as `https://label.example`. It turns on `/hooks/label-studio`."""
    label_studio_queue: PositiveInt = 1000
    """For each worker, the waiting updates of that hook beyond which it answers 429."""

    @field_validator("label_studio_url")
    @classmethod
    def _hook_has_its_keys(cls, url: str | None, earlier: ValidationInfo) -> str | None:
        if url and not (earlier.data.get("label_studio_api_key") and earlier.data.get("api_key")):
            message = "The hook also needs {token}, and {key} so that it is not open to all"
            raise PydanticCustomError("missing", message, {"token": TOKEN_VARIABLE, "key": f"{_PREFIX}API_KEY"})
        return url


class SettingsError(ValueError):
    pass


def _explain(name: str, kind: str, message: str) -> str:
    if kind == "extra_forbidden":
        similar = get_close_matches(name, Settings.model_fields, 1)
        message = "There is no such setting" + (f"; did you mean {_PREFIX}{similar[0].upper()}?" if similar else "")
    elif kind == "string_pattern_mismatch":
        message = f"Not a valid value. {Settings.model_fields[name].description}"
    return f"{_PREFIX}{name.upper()}: {message}"


def read_settings(environment: Mapping[str, str] = os.environ, **overrides: object) -> Settings:
    """A misspelt name is an error too: a key or a limit that silently does not apply is worse than no start."""
    given: dict[str, object] = {
        name.removeprefix(_PREFIX).lower(): value
        for name, value in environment.items()
        if name.startswith(_PREFIX) and not _SERVICE_LINK.fullmatch(f"{name}={value}")
    }
    if "label_studio_url" in given and (token := environment.get(TOKEN_VARIABLE, "").strip()):
        given.setdefault("label_studio_api_key", token)
    try:
        return Settings.model_validate(given | {name: value for name, value in overrides.items() if value is not None})
    except ValidationError as error:
        problems = (_explain(str(one["loc"][0]), one["type"], one["msg"]) for one in error.errors())
        raise SettingsError("\n".join(problems)) from None
