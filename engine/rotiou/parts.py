"""A project that is read, scored and let go a part at a time, in this process or on the workers of a Dask cluster."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, pairwise
from typing import Any, Unpack

from rotiou.errors import InputError
from rotiou.inputs.arrays import Ints, Name, offsets_of
from rotiou.inputs.conventions import ConventionFields
from rotiou.inputs.tables import Annotations, as_table
from rotiou.joining import digest_of, joined, without_images
from rotiou.review.shapes import check_shapes
from rotiou.runtime.threads import get_threads
from rotiou.table import Table

# One is read while the other is scored, which takes any further threads.
_PARTS_HELD = 2


def _in_order[Result](
    submit: Callable[[Any], Any], tasks: Sequence[Callable[[], Result]], ahead: int
) -> Iterator[Result]:
    """Only so many are begun `ahead` of the one that is awaited, so that results do not pile up."""
    waiting = iter(tasks)
    futures = deque(map(submit, islice(waiting, ahead)))
    try:
        while futures:
            result = futures.popleft().result()
            futures.extend(map(submit, islice(waiting, 1)))
            yield result
    finally:
        for future in futures:
            future.cancel()


def results_of[Result](tasks: Sequence[Callable[[], Result]], client: Any = None) -> Iterator[Result]:
    """In order. With a Dask client its workers run them, and Dask runs again those of a worker that is lost."""
    if client is None:
        with ThreadPoolExecutor(threads := min(_PARTS_HELD, get_threads())) as pool:
            yield from _in_order(lambda task: pool.submit(copy_context().run, task), tasks, threads)
    else:
        # Not pure: a file may hold something else than it did for an earlier call.
        yield from _in_order(partial(client.submit, pure=False), tasks, 2 * max(2, sum(client.nthreads().values())))


def _as_table(read: Callable[[], Annotations], convention: ConventionFields) -> Table:
    return as_table(read(), **convention)


def _checked_digest(read: Callable[[], Table], index: int) -> Table:
    try:
        check_shapes(table := read())
    except InputError as error:
        if error.loc[:1] != ("images",):
            raise
        raise InputError(("parts", index, *error.loc[1:]), error.msg, error.type) from None
    return digest_of(table)


def _filtered(read: Callable[[], Table], min_score: Any, label_map: Any) -> Table:
    return read().filtered(min_score, label_map)


def _on_part[Result](
    task: Callable[[Table], Result], read: Callable[[], Table], names: Table, images: list[Name]
) -> Result:
    table = joined([names, read()])
    if (table.image_ids, table.labeler_names, table.label_names) != (images, names.labeler_names, names.label_names):
        raise InputError(("parts",), "A part changed between two readings, or differs between two workers")
    return task(table)


@dataclass(frozen=True)
class Parts:
    """What `agreement` and `consensus` take in place of images that are too many to hold. Make one with `Parts.of`."""

    readers: list[Callable[[], Table]]
    digest: Table
    """All the images and annotations, with a few shapes that stand for the rest: see `digest_of`."""
    first_image: Ints
    """Where each part starts among the images, and then the count."""
    client: Any = None

    @classmethod
    def of(
        cls, readers: Sequence[Callable[[], Annotations]], client: Any = None, **convention: Unpack[ConventionFields]
    ) -> Parts:
        """Each reader returns some whole images, in any form that `as_table` takes, and the same at every call.

        They are called now, and again for each pass. With a Dask `client`, they are pickled and called on its workers.
        """
        if not isinstance(readers, Sequence) or not readers or not all(map(callable, readers)):
            raise InputError(("parts",), "Expected a list of one or more functions, each of which returns some images")
        tables: list[Callable[[], Table]] = [partial(_as_table, read, convention) for read in readers]
        digests = results_of([partial(_checked_digest, read, at) for at, read in enumerate(tables)], client)
        return cls.of_digests(tables, list(digests), client)

    @classmethod
    def of_digests(cls, readers: list[Callable[[], Table]], digests: list[Table], client: Any = None) -> Parts:
        """For a caller who has checked each part's shapes, and taken `digest_of` it."""
        if len({table.label_names == [None] for table in digests if len(table.label)}) > 1:
            message = "Some parts have labels and others none; give labels for all boxes, or for none"
            raise InputError(("parts",), message, "missing")
        digest = joined([table for table in digests if table.image_ids] or digests[:1])
        if len(set(digest.image_ids)) < len(digest.image_ids):
            message = f"The image {Counter(digest.image_ids).most_common(1)[0][0]!r:.80} is in several parts"
            raise InputError(("parts",), f"{message}; put all the rows of an image in one", "duplicate")
        return cls(readers, digest, offsets_of([len(table.image_ids) for table in digests]), client)

    def filtered(self, min_score: Any, label_map: Any) -> Parts:
        """As `Table.filtered`."""
        if min_score is None and label_map is None:
            return self
        readers: list[Callable[[], Table]] = [partial(_filtered, read, min_score, label_map) for read in self.readers]
        return replace(self, readers=readers, digest=self.digest.filtered(min_score, label_map))

    def each[Result](self, task: Callable[[Table], Result]) -> Iterator[Result]:
        """The task's result for each part that has images. Its table has the codes and conventions of the whole."""
        names, images = without_images(self.digest), self.digest.image_ids
        spans = zip(self.readers, pairwise(self.first_image.tolist()), strict=True)
        tasks = [
            partial(_on_part, task, read, names, images[start:stop]) for read, (start, stop) in spans if stop > start
        ]
        return results_of(tasks, self.client)
