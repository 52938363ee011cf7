"""The fighters in scope, as they are drawn, and what they have just done."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from attrs import define, evolve

from gameod.drawing import ease, shortest_turn
from gameod.game import Track
from gameod.games.brawl.ruins.plan import METRE
from gameod.games.brawl.shots import rewound, shoot
from gameod.games.brawl.state import REWIND, SPEED, WEAPONS, Fighter, Fire, Shot, Sighting
from gameod.painter import Colour, Frame

WRECK_SECONDS = 2.6
FLASH_SECONDS = 0.18
ECHO_SECONDS = 1.0
"""Within this, a shot of the player's has come back from the server."""
STEP_METRES = 3.4
"""Of a left and a right step together."""
LEAST_PACE = 0.1
"""A slower movement is only a correction, and has no heading."""


@define
class DrawnFighter:
    """In metres and degrees."""

    body: Fighter
    colour: Colour
    x: float
    y: float
    yaw: float
    heading: float = 0
    """The way that it last moved."""
    walked: float = 0
    pace: float = 0
    """From 0 to 1."""
    flash: float = 0
    """Falls from 1 to 0 after a hit."""
    reload: int = 0

    @property
    def phase(self) -> float:
        return self.walked / STEP_METRES * math.tau


class Wreck(NamedTuple):
    """A fighter that has been fragged, and when."""

    actor: DrawnFighter
    since: float


class Cast:
    """Fighters enter and leave the scope at any time, so only an outcome tells of a death."""

    def __init__(self) -> None:
        self.now = 0.0
        self.actors: dict[int, DrawnFighter] = {}
        self.shots: list[tuple[int, Shot]] = []
        """Those first seen in this frame, with who fired them."""
        self.wrecks: list[Wreck] = []
        self._recent: dict[int, tuple[float, DrawnFighter]] = {}
        self._tracks: Mapping[int, Track[Fighter]] = {}
        self._predicted: list[Shot] = []
        self._predicting_until = 0.0
        self._loaded_at = 0

    def update(self, frame: Frame) -> None:
        self.now += frame.seconds
        before, self.actors, self.shots = self.actors, {}, []
        for player, shown in frame.picture.bodies.items():
            body, x, y = shown.body, shown.x / METRE, shown.y / METRE
            actor = before.get(player)
            if not actor or actor.body.life != body.life:
                actor = DrawnFighter(body, frame.colours[player], x, y, body.yaw / 10)
            self._note_shots(player, actor, body, frame)
            moved = math.hypot(x - actor.x, y - actor.y)
            pace = min(moved * METRE / SPEED / max(frame.seconds * 60, 1e-3), 1)
            if pace > LEAST_PACE:
                heading = math.degrees(math.atan2(y - actor.y, x - actor.x))
                actor.heading += shortest_turn(actor.heading, heading) * ease(frame.seconds, 0.08)
            actor.body, actor.x, actor.y, actor.walked = body, x, y, actor.walked + moved
            actor.pace += (pace - actor.pace) * ease(frame.seconds, 0.1)
            actor.yaw += shortest_turn(actor.yaw, body.yaw / 10) * ease(frame.seconds, 0.05)
            actor.flash = max(actor.flash - frame.seconds / FLASH_SECONDS, 0)
            self.actors[player], self._recent[player] = actor, (self.now, actor)
        self._tracks, self._predicted = frame.nearby.tracks, []
        self._recent = {p: seen for p, seen in self._recent.items() if self.now - seen[0] < 0.5}
        self.wrecks = [wreck for wreck in self.wrecks if self.now - wreck.since < WRECK_SECONDS]
        for outcome in frame.outcomes:
            if outcome.type in ("hit", "frag") and (victim := self.last_seen(outcome.actors[1])):
                victim.flash = 1
                if outcome.type == "frag":
                    self.wrecks.append(Wreck(victim, self.now))

    def _note_shots(self, player: int, actor: DrawnFighter, body: Fighter, frame: Frame) -> None:
        """The player's own show at once, and not again when the body brings them back."""
        own = player == frame.me and self.now < self._predicting_until
        fired = actor.body.shot.number if actor.body.shot else 0
        if own:
            self.shots += ((player, shot) for shot in self._predicted)
            actor.reload = max(self._loaded_at - round(frame.picture.tick), 0)
            return
        actor.reload = body.reload
        if body.shot and 0 < body.shot.number - fired <= 2:  # more is a jump in a recording
            self.shots.append((player, body.shot))

    def fire(self, fire: Fire, shooter: Fighter, tick: int) -> Fire:
        """Show the player's shot, and return it with whom it hits as they were last drawn."""
        drawn = {
            player: evolve(actor.body, x=round(actor.x * METRE), y=round(actor.y * METRE))
            for player, actor in self.actors.items()
        }
        shot = shoot(shooter, fire, drawn.values())
        self._predicted.append(shot)
        self._predicting_until = self.now + ECHO_SECONDS
        self._loaded_at = tick + WEAPONS[fire.weapon].reload
        for player, body in drawn.items():
            if body.life == shot.victim and player in self._tracks:
                return evolve(fire, mark=_sighting(player, self._tracks[player], body, tick))
        return fire

    def last_seen(self, player: int) -> DrawnFighter | None:
        """Someone in scope now, or a moment ago: an outcome may come after the body has gone."""
        return self._recent[player][1] if player in self._recent else None


def _sighting(player: int, track: Track[Fighter], drawn: Fighter, now: int) -> Sighting:
    """The one that puts a fighter nearest to where smoothing has drawn it."""
    oldest = now - REWIND
    newest = max(oldest, min(track.states[-1][0], now))

    def error(sighting: Sighting) -> float:
        body = rewound(track, sighting, now)
        return math.hypot(body.x - drawn.x, body.y - drawn.y)

    sightings = (
        Sighting(player, heard, seen)
        for heard in range(newest, oldest - 1, -2)
        for seen in range(now, heard - 1, -1)
    )
    return min(sightings, key=error)
