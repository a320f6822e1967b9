"""Takes the columns out of a dict, a pandas or Polars frame or an Arrow table, as quickly as each allows."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rotiou.errors import InputError
from rotiou.inputs.arrays import Flags, Ints, Name, as_name, is_list, offsets_of
from rotiou.inputs.conventions import FORMATS
from rotiou.inputs.outlines import Outlines
from rotiou.inputs.rows import checked_rows


def _library(value: Any) -> str:
    """Without importing it."""
    return type(value).__module__.partition(".")[0]


def columns_of(frame: Any) -> dict[str, Any] | None:
    """None for what is no table."""
    if isinstance(frame, Mapping):
        return dict(frame)
    names = getattr(frame, "column_names" if _library(frame) == "pyarrow" else "columns", None)
    if names is None:
        return None
    if len(set(names)) < len(names):
        raise InputError(("images",), "Two columns have one name", "duplicate")
    return {name: frame[name] for name in names}


def _is_null(value: Any) -> bool:
    return value is None or (isinstance(value, float) and value != value) or type(value).__name__ == "NAType"


def listed(column: Any) -> list[Any]:
    """Plain values, with None for each kind of null."""
    if _library(column) == "pyarrow":
        return column.to_pylist(maps_as_pydicts="strict")  # type: ignore[no-any-return]
    values = (
        column.to_list() if hasattr(column, "to_list") else column.tolist() if hasattr(column, "tolist") else column
    )
    if set(map(type, values)) <= {str, int, bool, list, dict, np.ndarray, type(None)}:
        return list(values)
    return [None if _is_null(value) else value for value in values]


def _in_one_piece(column: Any) -> Any:
    """An Arrow array, without a copy if it can be."""
    if not hasattr(column, "chunks"):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def stretch_starts(*columns: Any) -> Ints:
    """The rows that may differ from the one before, in any of these columns."""
    is_same = np.ones(max(len(columns[0]) - 1, 0), np.bool_)
    for column in columns if len(is_same) else ():
        is_same &= _repeats(column)
    return np.flatnonzero(np.concatenate(([True][: len(columns[0])], ~is_same)))


def _repeats(column: Any) -> Flags | bool:
    """Whether each row but the first equals the one before. False where that is as slow to find as its code."""
    if isinstance(column, np.ndarray) and column.dtype.kind in "iuU" and column.ndim == 1:
        return column[1:] == column[:-1]  # type: ignore[no-any-return]
    if _library(column) == "pyarrow" and not column.null_count:
        import pyarrow as pa
        import pyarrow.compute as pc

        if pa.types.is_integer(column.type) or column.type in (pa.string(), pa.large_string()):
            plain = _in_one_piece(column)
            return pc.equal(plain[1:], plain[:-1]).to_numpy(zero_copy_only=False)  # type: ignore[no-any-return]
    return False


def whole_numbers(column: Any) -> Ints | None:
    """A column of NumPy or Arrow that holds signed integers and no null."""
    if _library(column) == "pyarrow":
        import pyarrow as pa

        column = column.to_numpy() if pa.types.is_signed_integer(column.type) and not column.null_count else None
    is_whole = type(column) is np.ndarray and column.dtype.kind == "i" and column.ndim == 1
    return column.astype(np.int64, copy=False) if is_whole else None


def _factorized(column: Any) -> tuple[Ints, list[Any]]:
    if _library(column) == "pandas":
        codes, values = column.factorize()
        return codes.astype(np.int64), values.tolist()
    if _library(column) == "pyarrow":
        import pyarrow as pa

        plain = column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column
        coded = _in_one_piece(plain).dictionary_encode()
        indices = coded.indices.fill_null(-1) if coded.null_count else coded.indices
        return indices.to_numpy().astype(np.int64), coded.dictionary.to_pylist()
    if isinstance(column, np.ndarray) and column.dtype.kind in "iuU" and column.ndim == 1:
        starts = stretch_starts(column)
        codes, values = _factorized(column[starts].tolist())
        return np.repeat(codes, np.diff(starts, append=len(column))), values
    values = listed(column)
    if bool in set(map(type, values)):
        raise TypeError
    places = dict.fromkeys(values, -1)
    distinct = [value for value in places if value is not None]
    places.update(zip(distinct, range(len(distinct)), strict=True))
    return np.fromiter(map(places.__getitem__, values), np.int64, len(values)), distinct


def coded_names(column: Any, name: str, starts: Ints | None = None) -> tuple[Ints, list[Name]]:
    """A code for each row, or -1 for a null, and the names that they index, in the order in which they first occur.

    With the `starts` of stretches, a code for each of those."""
    try:
        codes, values = _factorized(column if starts is None or len(starts) == len(column) else column.take(starts))
        # An Arrow column has one type.
        if {*map(type, values[:1] if _library(column) == "pyarrow" else values)} <= {str, int}:
            return codes, values
        return codes, [as_name(value, ()) for value in values]
    except TypeError, NotImplementedError, InputError:
        for row, value in enumerate(listed(column)):
            if value is not None:
                as_name(value, ("images", name, row))
        raise InputError(("images", name), "Expected strings or integers") from None


def _arrow_rows(column: Any, format: str) -> Any:
    """Lists of numbers, without a Python object for each. None for anything else."""
    import pyarrow as pa

    lists = _in_one_piece(column)
    inner = getattr(lists.type, "value_type", pa.null())
    if format == "geojson" or not (pa.types.is_floating(inner) or pa.types.is_integer(inner)):
        return None
    # Flattening passes over the nulls.
    lengths, numbers = lists.value_lengths().drop_null().to_numpy(), lists.flatten().to_numpy(zero_copy_only=False)
    if not (width := FORMATS[format].width):
        return Outlines.from_flat(numbers, offsets_of(lengths), ())
    return checked_rows(numbers.reshape(-1, width), format, ()) if (lengths == width).all() else None


def box_rows(column: Any, format: str) -> tuple[Any, Flags]:
    """The checked rows of the boxes that are not null, and which those are."""
    drawn = np.ones(len(column), np.bool_)
    try:
        if isinstance(column, Outlines) or (isinstance(column, np.ndarray) and column.ndim > 1):
            return checked_rows(column, format, ()), drawn
        if _library(column) == "pyarrow":
            drawn = np.asarray(column.is_valid()) if column.null_count else drawn
            if (rows := _arrow_rows(column, format)) is not None:
                return rows, drawn
        boxes = listed(column)
        drawn = np.array([box is not None for box in boxes], np.bool_)
        return checked_rows([box for box in boxes if box is not None], format, ()), drawn
    except InputError as error:
        row = [int(np.flatnonzero(drawn)[index]) for index in error.loc[:1] if isinstance(index, int)]
        raise InputError(("images", "box", *row, *error.loc[len(row) :]), error.msg, error.type) from None


def is_column(column: Any) -> bool:
    return is_list(column) or isinstance(column, Outlines) or _library(column) in ("pyarrow", "polars", "pandas")
