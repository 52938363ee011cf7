"""What a human director asks for, and the cue that follows from it at any chunk."""

import bisect
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from gameod.broadcast.format.cues import CameraShot, Clip, Cue
from gameod.broadcast.format.images import MAX_IMAGE, MAX_SIDE, is_fit, name_of
from gameod.net.message import Message
from gameod.net.text import checked_chat

MAX_ORDERS = 256
MAX_ACTORS = 4
REPLAY_REACH = 150
"""How many chunks a replay may go back. Spectators draw it from the frames that they have kept."""

Number = Annotated[int, Meta(ge=0, le=2**32)]
Length = Annotated[int, Meta(ge=1, le=300)]


class CutTo(Message, frozen=True, tag="take"):
    """Cut to a camera, and stay on it. It also ends a replay."""

    chunk: Number
    shot: CameraShot


class ReplayOrder(Message, frozen=True, tag="replay"):
    """Show a clip for so many chunks."""

    chunk: Number
    shot: CameraShot
    clip: Clip
    chunks: Length


class Caption(Message, frozen=True, tag="caption"):
    """Lay a line of text over the picture."""

    chunk: Number
    text: str
    """Nothing removes the last."""
    chunks: Length


class ImageOrder(Message, frozen=True, tag="overlay"):
    """Lay an image over the picture."""

    chunk: Number
    file: bytes
    """Shown until the next. Nothing removes the last."""


class HandBack(Message, frozen=True, tag="back"):
    """Ends all the others, and leaves the show to the automatic director."""

    chunk: Number


Order = CutTo | ReplayOrder | Caption | ImageOrder | HandBack


def end_of(order: Order) -> int:
    return order.chunk + (order.chunks if isinstance(order, ReplayOrder | Caption) else 0)


def checked(order: Order) -> Order:
    """Raises ValueError with a line for the user."""
    if isinstance(order, CutTo | ReplayOrder) and len(order.shot.actors) > MAX_ACTORS:
        raise ValueError(f"a shot has at most {MAX_ACTORS} actors")
    if isinstance(order, ReplayOrder):
        start, speed = order.clip.start, order.clip.speed
        ends = start // 100, (start + speed * order.chunks) // 100
        if ends[0] > order.chunk or speed > 100 or min(ends) < order.chunk - REPLAY_REACH:
            raise ValueError("a replay must be of the last 30 s, and no faster than the match")
    if isinstance(order, ImageOrder) and order.file and not is_fit(order.file):
        limits = f"{MAX_IMAGE // 1000} KB and {MAX_SIDE} pixels"
        raise ValueError(f"an image must be a PNG or a WebP within {limits}")
    if isinstance(order, Caption) and order.text:
        return replace(order, text=checked_chat(order.text))
    return order


class Rundown:
    """The orders in force and those to come. The master has one, and each console a copy."""

    def __init__(self) -> None:
        self.orders: list[Order] = []

    def add(self, order: Order) -> None:
        bisect.insort(self.orders, order, key=lambda each: each.chunk)

    def remove(self, order: Order) -> None:
        """Of equal ones, the last to be added."""
        places = [place for place, each in enumerate(self.orders) if each == order]
        for place in places[-1:]:
            del self.orders[place]

    def forget(self, before: int) -> None:
        """Drop those that no longer bear on any chunk from there on."""
        kept = list(self.in_force(before).values())
        self.orders = [o for o in self.orders if o.chunk > before or any(o is k for k in kept)]

    def in_force(self, number: int) -> dict[type, Order]:
        """The last of each kind, even if its time is over."""
        held: dict[type, Order] = {}
        for order in self.orders:
            if order.chunk > number:
                break
            if isinstance(order, HandBack):
                held.clear()
                continue
            if isinstance(order, CutTo):
                held.pop(ReplayOrder, None)
            held[type(order)] = order
        return held

    def cue(self, number: int, automatic: Cue) -> Cue:
        held, cue = self.in_force(number), automatic
        cut_to, replay, caption = map(held.get, (CutTo, ReplayOrder, Caption))
        if isinstance(replay, ReplayOrder) and number < end_of(replay):
            cue = Cue(replay.chunk, replay.shot, replay.clip)
        elif isinstance(cut_to, CutTo):
            cue = Cue(end_of(replay or cut_to), cut_to.shot)
        if isinstance(caption, Caption) and caption.text and number < end_of(caption):
            cue = replace(cue, caption=caption.text)
        return replace(cue, image=name_of(file)) if (file := self.image(number)) else cue

    def image(self, number: int) -> bytes:
        overlay = self.in_force(number).get(ImageOrder)
        return overlay.file if isinstance(overlay, ImageOrder) else b""
