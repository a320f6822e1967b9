"""Keeps compiled kernels on disk, each under a digest of everything that went into it.

Numba's own cache notices only edits to a kernel's own file, refuses a read-only folder and fails on a damaged file.
"""

import hashlib
import os
import pickle
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite.binding
import numba
import numpy as np
from numba.core import caching, serialize
from numba.core.runtime import rtsys

_ENGINE = Path(__file__).parent.parent
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


@cache
def _file_digest(path: str | Path) -> str:
    return _digest(Path(path).read_bytes())


def _folder() -> Path:
    """One for each combination of Python, Numba, the CPU and the options of the compiler."""
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    root = Path(os.environ.get("ROTIOU_CACHE_DIR") or Path(user_cache, "rotiou"))
    names = "CPU_NAME", "CPU_FEATURES", "ENABLE_AVX", "OPT", "LOOP_VECTORIZE", "BOUNDSCHECK"
    options = [repr(getattr(numba.config, name)) for name in names]
    compiler = "cache", "compiling", "indices", "linking", "pointers"
    ours = [_file_digest(Path(__file__).with_stem(name)) for name in compiler]
    versions = sys.version, numba.__version__, np.__version__
    return root / _digest(versions, llvmlite.binding.get_host_cpu_name(), options, ours)


CACHE_FOLDER = _folder()


def warm_marker() -> Path | None:
    """A file to create once every kernel of this engine is cached. None if the cache cannot be written."""
    with suppress(OSError):
        CACHE_FOLDER.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=CACHE_FOLDER):
            return CACHE_FOLDER / f"warm-{_digest(*map(_file_digest, sorted(_ENGINE.rglob('*.py'))))}"
    return None


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


@cache
def _used_by(function: FunctionType) -> list[tuple[str, Any]]:
    """The globals, members of our modules and closed-over values that a function names, and its records' types."""
    names, scope = sorted(set(_names_in(function.__code__))), function.__globals__
    used = [(name, scope[name]) for name in names if name in scope]
    for _, module in list(used):
        if isinstance(module, ModuleType) and module.__name__.startswith("rotiou."):
            used += [(name, vars(module)[name]) for name in names if name in vars(module)]
    used += zip(function.__code__.co_freevars, (cell.cell_contents for cell in function.__closure__ or ()), strict=True)
    return [*used, *function.__annotations__.items()]


def _ingredients(name: str, value: Any, seen: set[Any]) -> Iterator[object]:
    """The files of the functions that `value` reaches, and the constants that the compiler freezes into them."""
    value = getattr(value, "py_func", None) or getattr(value, "_defn", None) or value
    if isinstance(value, FunctionType | type):
        if value in seen or not value.__module__.startswith("rotiou."):
            return
        seen.add(value)
        if isinstance(value, type):
            yield value.__module__, value.__qualname__, getattr(value, "_fields", None)
            members = list(value.__annotations__.items())
        else:
            yield value.__qualname__, _file_digest(value.__code__.co_filename)
            members = _used_by(value)
        for member in members:
            yield from _ingredients(*member, seen)
    elif isinstance(value, tuple):
        for item in value:
            yield from _ingredients(name, item, seen)
    elif isinstance(value, np.ndarray):
        yield name, value.shape, value.dtype.str, hashlib.sha256(value.tobytes()).digest()
    elif isinstance(value, np.dtype):
        yield name, str(value)
    elif isinstance(value, int | float | str | np.generic | None):
        yield name, value


class _Files:
    """A file for each signature of one function. A file that is cut or altered counts as missing."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def _path(self, key: Any) -> Path:
        # Worked out here, because a function may name globals that are defined after it.
        digest = _digest(str(key), *_ingredients("", self._function, set()))
        return CACHE_FOLDER / f"{self._function.__qualname__.rpartition('.')[2]}-{digest}"

    def load(self, key: Any) -> Any:
        with suppress(OSError):
            content = self._path(key).read_bytes()
            if hashlib.sha256(content[_CHECKSUM_BYTES:]).digest() == content[:_CHECKSUM_BYTES]:
                return pickle.loads(content[_CHECKSUM_BYTES:])
        return None

    def save(self, key: Any, compiled: Any) -> None:
        content, path = serialize.dumps(compiled), self._path(key)
        partial = path.with_name(f".{path.name}-{os.urandom(6).hex()}")
        try:
            CACHE_FOLDER.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(hashlib.sha256(content).digest() + content)
            partial.replace(path)
        except OSError:
            with suppress(OSError):
                partial.unlink()


class _NoLocator:
    """Numba insists on one. `_Files` knows the folder, and copes if it cannot be written."""

    @classmethod
    def from_function(cls, function: Any, path: str) -> _NoLocator:
        return cls()

    def _nothing(self) -> str:
        return ""

    ensure_cache_path = get_cache_path = get_source_stamp = get_disambiguator = _nothing


def _index_key(_: Any, signature: Any, codegen: Any) -> Any:
    # Numba would add a pickle of the closure, which differs between runs.
    return signature, codegen.magic_tuple()


def _load_overload(self: Any, signature: Any, context: Any) -> Any:
    # Numba would first import all that it can compile, and SciPy too. That takes longer than loading every kernel.
    rtsys.initialize(context)
    return self._load_overload(signature, context)


@cache
def _cache_class(base: Any) -> Any:
    implementation = type("Implementation", (base._impl_class,), {"_locator_classes": (_NoLocator,)})
    on_cpu = {"load_overload": _load_overload} if base is caching.FunctionCache else {}
    return type("Cache", (base,), {"_impl_class": implementation, "_index_key": _index_key, **on_cpu})


def with_cache(compiler: Any, function: Callable[..., Any], base: Any = caching.FunctionCache) -> Any:
    """Give a dispatcher our cache. `base` is Numba's own cache class for its target."""
    compiler._cache = _cache_class(base)(function)
    compiler._cache._cache_file = _Files(function)
    return compiler
