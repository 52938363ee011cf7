"""Reads a glTF file's animations as clips."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Literal

import numpy as np

from gameod.content.codecs.animation.clip_encoder import clip_tracks
from gameod.content.codecs.animation.clip_records import MAX_KEYS
from gameod.content.codecs.animation.rig import PATHS, Keyframes
from gameod.content.codecs.animation.skeleton import Skeleton
from gameod.content.importers.formats.gltf.document import Document, Json
from gameod.content.pack.scene import MAX_CLIPS

INTERPOLATION_NAMES: dict[str, Literal["step", "linear", "cubic"]] = {
    "STEP": "step",
    "LINEAR": "linear",
    "CUBICSPLINE": "cubic",
}
_LONGEST_NAME = 200
"""It leaves room for a number that tells equal names apart."""
_MOST_NAMES = 5


def unique_names(given: Iterable[object], stand_in: str) -> list[str]:
    """A missing name is the stand-in and its index. A repeated one gains a number, from 2."""
    names: dict[str, None] = {}
    repeats: dict[str, int] = {}
    for index, each in enumerate(given):
        text = str(each or "").encode(errors="replace").decode()
        name = stem = text[:_LONGEST_NAME] or f"{stand_in}{index}"
        while name in names:
            repeats[stem] = repeats.get(stem, 1) + 1
            name = f"{stem}.{repeats[stem]}"
        names[name] = None
    return list(names)


def channels(animation: Json) -> Iterator[tuple[int, Json, Json]]:
    """The node, target and sampler of each. One that has no node belongs to an extension."""
    for channel in animation.get("channels", ()):
        target = channel["target"]
        if "node" in target and target["path"] in PATHS:
            yield target["node"], target, animation["samplers"][channel["sampler"]]


def clip_names(document: Document) -> list[str]:
    return unique_names((each.get("name") for each in document.tree.get("animations", ())), "clip")


def note_dropped(document: Document, names: list[str], why: str) -> None:
    if names:
        more = ", ..." if len(names) > _MOST_NAMES else ""
        document.source.dropped.add(f"clips {why} ({', '.join(names[:_MOST_NAMES])}{more})")


def read_clips(
    document: Document, skeleton: Skeleton, node_names: Mapping[int, str]
) -> dict[str, list[Keyframes]]:
    """A clip that is damaged is left out, with a warning."""
    clips, names = {}, clip_names(document)
    for name, animation in zip(
        names[:MAX_CLIPS], document.tree.get("animations", ()), strict=False
    ):
        clip = [
            _keyframes(document, node_names[node], target, sampler)
            for node, target, sampler in channels(animation)
            if target["path"] != "weights" or skeleton.weights_of(node_names[node])
        ]
        try:
            tracks = clip_tracks(skeleton, clip)
        except ValueError as error:
            document.source.warn(f"the clip {name!r} is left out: {error}")
            continue
        if sum(len(track.ticks) for track in tracks if np.ptp(track.keys, 0).any()) > MAX_KEYS:
            document.source.dropped.add(f"a clip's keys beyond the {MAX_KEYS:,} that matter most")
        clips[name] = clip
    note_dropped(document, names[MAX_CLIPS:], f"after the first {MAX_CLIPS}")
    return clips


def _keyframes(document: Document, node: str, target: Json, sampler: Json) -> Keyframes:
    return Keyframes(
        node=node,
        path=target["path"],
        seconds=document.accessor(sampler["input"]),
        values=document.accessor(sampler["output"]),
        interpolation=INTERPOLATION_NAMES[sampler.get("interpolation", "LINEAR")],
    )
