from typing import Any

Images = Any
