"""The reply of CVAT's REST API for a job's or a task's annotations."""

from collections.abc import Iterator
from typing import Any

from rotiou_service.exports.export import Export
from rotiou_service.exports.format import Format
from rotiou_service.exports.image_names import frame_name
from rotiou_service.exports.outlines import between, ellipse
from rotiou_service.exports.reading import Work
from rotiou_service.exports.values import Json, name_of, number

# Over three days of video. Each frame of a track becomes a box, so a wrong frame number must not fill the memory.
LONGEST_TRACK = 10_000_000


def _recognises(export: Export, document: Any) -> bool:
    return isinstance(document, dict) and "shapes" in document and ("tracks" in document or "tags" in document)


def _add(export: Export, work: Work, shape: Json, owner: Json, id: Any) -> None:
    """`owner` is the shape itself, or its track. Attributes have numbers for names."""
    type, label, rotation = shape["type"], name_of(owner["label_id"]), shape.get("rotation") or 0
    listed = [*(owner.get("attributes") or ()), *(shape.get("attributes") or ())]
    attributes = {name_of(one["spec_id"]): one["value"] for one in listed} | {"occluded": shape.get("occluded") or None}
    rest = label, id, False, None, attributes
    if type == "rectangle":
        left, top, right, bottom = shape["points"]
        export.add(work, "cvat", (left, top, right, bottom, rotation), *rest)
    elif type == "polygon":
        export.add_outline(work, list(shape["points"]), *rest)
    elif type == "ellipse":
        x, y, right, top = map(number, shape["points"])
        export.add_outline(work, ellipse(x, y, right - x, y - top, rotation), *rest)
    elif type == "moving polygon":
        export.add_mask(work, shape["points"], label, id, "polygons between key frames")
    elif type == "mask":
        left, top, right, bottom = map(number, shape["points"][-4:])
        export.add_mask(work, (left, top, right + 1, bottom + 1), label, id)
    else:
        export.skip_type(work, type, id)


def _between_keys(export: Export, key: Json, following: Json) -> Iterator[Json]:
    frames = range(key["frame"] + 1, following["frame"])
    if len(frames) > LONGEST_TRACK:
        raise export.error(f"The track runs for more than {LONGEST_TRACK:,} frames; check its frame numbers")
    is_moving = key.get("points") != following.get("points")
    for frame in frames:
        if key["type"] in ("rectangle", "ellipse"):
            start, end = ([*one["points"], one.get("rotation") or 0] for one in (key, following))
            *points, rotation = between(start, end, (frame - key["frame"]) / (len(frames) + 1))
            yield key | {"frame": frame, "points": points, "rotation": rotation}
        elif key["type"] == "polygon" and is_moving:  # Where CVAT's own way of moving it puts it is not known here.
            points = [*key["points"], *following["points"]]
            bounds = [min(points[0::2]), min(points[1::2]), max(points[0::2]), max(points[1::2])]
            yield key | {"frame": frame, "type": "moving polygon", "points": bounds}
        elif key["type"] == "polygon":
            yield key | {"frame": frame}


def _along_track(export: Export, keys: list[Json], end: int) -> Iterator[Json]:
    keys = sorted(keys, key=lambda key: key["frame"])
    for key, following in zip(keys, [*keys[1:], None], strict=False):
        if not key.get("outside"):
            if following is None:
                export.reading.note(
                    f"{export.file} has tracks that never end, and does not say where the job does; they were "
                    f"continued to frame {end - 1}, the last that any export mentions."
                )
            yield key
            yield from _between_keys(export, key, following or key | {"frame": end})


def _frames_of_video(export: Export, first: int) -> range:
    """Which frame of the video each of the reply's stands for. Only an XML export of the same job can say."""
    jobs = [other.kept["cvat_frames"] for other in export.reading.exports if "cvat_frames" in other.kept]
    if not jobs:
        return range(0)
    frames, is_task = jobs[0]
    # A job's frames count from its task's start, which is taken to be the video's unless they then lie before the job.
    start = frames.start % frames.step
    return range(
        frames.start if is_task or start + first * frames.step < frames.start else start, frames.stop, frames.step
    )


def _read_shapes(export: Export, document: Any, mentioned: list[int]) -> None:
    video, works = _frames_of_video(export, min(mentioned, default=0)), dict[int, Work]()
    end = len(video) or 1 + max(other.kept.get("last_rest_frame", 0) for other in export.reading.exports)

    def on_frame(shape: Json) -> Work:
        place, frame = export.place, video.start + video.step * int(shape["frame"])
        if frame not in works:
            export.place = f"frame {frame}"
            works[frame], export.place = export.start(frame_name(frame), frame=frame), place
        return works[frame]

    for at, shape in enumerate(document["shapes"], 1):
        export.place = f"shape {at}"
        if not shape.get("outside"):
            _add(export, on_frame(shape), shape, shape, shape.get("id") or at)
    for tag in document.get("tags") or ():
        on_frame(tag)
    for at, track in enumerate(document.get("tracks") or (), 1):
        export.place = id = f"track {track.get('id') or at}"
        for shape in _along_track(export, track["shapes"], end):
            _add(export, on_frame(shape), shape, track, id)


def _read(export: Export, document: Any) -> None:
    """Its frames can be placed only once the other exports are read."""
    keys = [key for track in document.get("tracks") or () for key in track["shapes"]]
    mentioned = [int(shape["frame"]) for shape in (*document["shapes"], *keys)]
    export.kept["last_rest_frame"] = max([export.kept.get("last_rest_frame", 0), *mentioned])
    export.flags.add("occluded")
    export.defer(lambda: _read_shapes(export, document, mentioned))


FORMAT = Format("json", _recognises, _read, lists_images=False)
