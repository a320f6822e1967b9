"""The ways in to a table."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np

from rotiou.errors import InputError
from rotiou.inputs.columns import read_columns
from rotiou.inputs.conventions import ConventionFields, as_image_sizes, resolve_unsized
from rotiou.inputs.frames import columns_of
from rotiou.inputs.nested import read_nested
from rotiou.table import Table

Annotations = Any
"""What `as_table` takes. Frames have no type in common."""


def as_table(images: Annotations, **convention: Unpack[ConventionFields]) -> Table:
    """From a list of images, or from one row a shape: a dict of columns, a pandas or Polars frame or an Arrow table.

    Each image is {"id", "annotations", "image_size"?}, and each annotation is {"labeler", "boxes", "labels"?, "ids"?,
    "ignore"?, "scores"?, "attributes"?}. The columns are image, labeler and box, and optionally label, id, ignore,
    score, attributes and image_size. A null box says that the labeler saw the image. A `Table` is returned as it is.
    """
    if isinstance(images, Table):
        for name, value in convention.items():
            if value is not None:
                raise InputError((name,), "A Table knows its own formats; leave this out", "contradiction")
        return images
    resolved, size = resolve_unsized(convention), convention.pop("image_size", None)
    default = None if size is None else as_image_sizes(size, ("image_size",), single=True)
    if type(images) is list or (isinstance(images, Sequence) and not isinstance(images, str)):
        table = read_nested(images, convention, default)
    elif (columns := columns_of(images)) is not None:
        table = read_columns(columns, convention, default)
    else:
        raise InputError(("images",), "Expected a list of images, or a table with one row a shape")
    if resolved.relative and table.image_ids and (table.image_sizes is None or not table.image_sizes.all()):
        first = 0 if table.image_sizes is None else int(np.argmin(table.image_sizes[:, 0]))
        raise resolved.missing_size(("images", first, "image_size") if table.source_rows is None else ("image_size",))
    return table
