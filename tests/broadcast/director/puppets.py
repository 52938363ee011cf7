"""A game that the director has never met, and scripted frames of it."""

import itertools
from typing import NamedTuple

from attrs import frozen

from gameod.broadcast.director.camera import Actor, CameraRig
from gameod.broadcast.director.director import Director
from gameod.broadcast.director.taste import read_taste
from gameod.broadcast.format.frame_store import FrameStore
from gameod.broadcast.format.frames import CHUNK_TICKS, BroadcastFrame, Cut, FrameState
from gameod.game import Game, Pose
from gameod.protocol.codec.game_codec import Codec
from gameod.protocol.mirror_player import Announced, Changes, Placed
from gameod.ui.render.camera import Camera


@frozen
class Puppet:
    """In centimetres, and centimetres a tick."""

    x: int
    y: int
    dx: int = 0
    facing: int = 0


@frozen
class Fence:
    x0: int
    y0: int
    x1: int
    y1: int
    radius: int = 0


class Puppetry(Game):
    rules_type = world_type = body_type = command_type = Puppet
    item_type = Fence
    metre = 100
    start = control = step = None

    def advance(self, body, ticks):
        return Puppet(body.x + body.dx * ticks, body.y, body.dx, body.facing)

    def pose(self, body):
        return Pose(body.x, body.y, body.facing, 50)

    def extent(self, item):
        return item.x0, item.y0, item.x1, item.y1, item.radius


class Event(NamedTuple):
    """At the start of a chunk. With a weight of 0 it is no outcome."""

    chunk: int
    actors: tuple[int, ...]
    weight: int = 0
    fatal: bool = False
    opens: bool = False
    """Whether every puppet is put back at its start, as for a new round."""


class Take(NamedTuple):
    """One shot as it aired."""

    shot: object
    start: int
    end: int
    cues: list


ROW = {player: Puppet(1500 * player, 700 * (player % 3), 3, 40 * player) for player in range(1, 7)}
_PUPPET, _FENCE = Codec(Puppet), Codec(Fence)


class Show:
    def __init__(
        self, events=(), puppets=ROW, fences=(), chunks=150, ahead=135, taste=b"", game=None
    ):
        self.puppets, self.complaints = puppets, []
        self.gone = {e.actors[0]: e.chunk for e in sorted(events, reverse=True) if e.fatal}
        frame_store = _frame_store(events, puppets, fences, chunks + ahead)
        game = Puppetry() if game is None else game
        director = Director(game or None, read_taste(taste), self.complaints.append)
        self.cues = [
            director.cue(frame_store, number, number + 1 + ahead) for number in range(chunks)
        ]
        self.takes, start = [], 0
        for shot, cues in itertools.groupby(self.cues, lambda cue: cue.shot):
            cues = list(cues)
            self.takes.append(Take(shot, start, start + len(cues), cues))
            start += len(cues)

    def take_at(self, chunk):
        return next(take for take in self.takes if take.start <= chunk < take.end)

    def figures(self, position):
        ticks = position * CHUNK_TICKS
        return {
            player: Actor((p.x + p.dx * ticks) / 100, p.y / 100, p.facing, 0.5)
            for player, p in self.puppets.items()
            if position < self.gone.get(player, 1e9)
        }

    def viewpoint(self, position):
        """As a spectator has it who has watched the whole shot."""
        rig = CameraRig()
        for at in [*range(self.take_at(position).start, int(position)), position]:
            cue = self.cues[int(at)]
            viewpoint = rig.viewpoint(cue, at, self.figures(cue.shown(at)))
        return viewpoint


def pixels(viewpoint, figure):
    """Its width on a screen of 960 by 540, or 0 if its middle is off it."""
    camera = Camera.at((960, 540), viewpoint)
    spot = camera.spot((figure.x, figure.y, 0))
    inside = spot and 0 < spot[0] < 960 and 0 < spot[1] < 540
    return 2 * figure.radius * camera.focal / spot[2] if inside else 0


def _frame_store(events, puppets, fences, chunks):
    frame_store, state = FrameStore(), FrameState()
    bodies = {player: Placed(0, 1, 0, False, _PUPPET.encode(p)) for player, p in puppets.items()}
    scenery = dict(enumerate(map(_FENCE.encode, fences)))
    whole = Cut(0, [], Changes(0, "match", b"", {}, bodies, True, scenery, []))
    for number in range(chunks):
        tick, now = number * CHUNK_TICKS, [event for event in events if event.chunk == number]
        news = [Announced("bang", tick, list(e.actors), e.weight, b"{}") for e in now if e.weight]
        gone = {event.actors[0]: None for event in now if event.fatal}
        if any(event.opens for event in now):
            gone = {
                p: Placed(tick, 2, tick, False, _PUPPET.encode(at)) for p, at in puppets.items()
            }
        cut = Cut(tick, [], Changes(tick, None, None, {}, gone, False, {}, news))
        frame_store.frames[number] = state.write(
            BroadcastFrame(tick + CHUNK_TICKS, [cut if number else whole])
        )
    return frame_store
