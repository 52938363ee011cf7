"""Puts the race's steering, scene, instruments and sound together."""

import math
from collections.abc import Mapping, Sequence
from typing import ClassVar

from gameod.drawing import Camera, Renderer, Sparks
from gameod.game import TICK_RATE, Outcome
from gameod.games.racing.course import LiveRace
from gameod.games.racing.state import METRE, Car, Drive, Phase, Race
from gameod.games.racing.view import announcer, dashboard, ground, scene, steering
from gameod.games.racing.view.colours import race_colours
from gameod.games.racing.view.follow import Follower, circling
from gameod.games.racing.view.layout import EMPTY_ARENA, Layout
from gameod.games.racing.view.minimap import Minimap
from gameod.games.racing.view.sounds import Soundtrack
from gameod.painter import (
    MUTED,
    WHITE,
    Canvas,
    Colour,
    Controls,
    Frame,
    Lobby,
    Painter,
    Spans,
    mix,
)


class RacePainter(Painter):
    tagline = "Lay walls. Cut them off. Be the last one driving."
    actions = steering.ACTIONS
    hints: ClassVar[Mapping[str, Sequence[str]]] = {
        "steer": ("left", "right"),
        "90°": ("hard_left", "hard_right"),
        "speed": ("faster", "slower"),
        "glance": ("glance_left", "glance_right", "glance_back"),
        "camera": ("camera_farther", "camera_nearer"),
    }
    views = ("chase", "top")
    hosting_rules = ("min_people=1",)
    statistics: ClassVar[Mapping[str, tuple[str, int | None]]] = {
        "Takedowns": ("crash", 1),
        "Crashes": ("crash", 0),
        "Rounds won": ("round_end", None),
        "Matches won": ("match_end", None),
    }

    def __init__(self) -> None:
        self._steering, self._layout, self._follower = steering.Steering(), Layout(), Follower()
        self._renderer, self._sparks, self._minimap = Renderer(), Sparks(), Minimap()
        self._soundtrack, self._announcer = Soundtrack(), announcer.Announcer()

    def commands(self, controls: Controls, tick: int, body: Car | None) -> list[Drive]:
        return self._steering.commands(controls, tick, body)

    def draw(self, canvas: Canvas, frame: Frame) -> None:
        layout, follower, rim = self._layout, self._follower, _rim_colour(frame)
        layout.update(frame)
        follower.update(frame, layout)
        self._throw_sparks(frame)
        racing = frame.nearby.world.phase is not Phase.LOBBY
        size = canvas.surface.get_size()
        if frame.view == "top" and racing:
            camera = follower.top(size, layout.size)
            draw_list = scene.top(camera, layout, rim, frame.content)
        else:
            camera = follower.chase(size)
            close_up = follower.player in layout.racers or follower.lingering
            focus = (*follower.focus, 0.6) if close_up else None
            draw_list = scene.chase(camera, layout, rim, frame.content, focus)
        ground.add_zone(draw_list, frame.nearby.world, layout.zone_colour)
        ground.add_obstacles(draw_list, frame.nearby.world)
        self._sparks.add_to(draw_list)
        self._renderer.draw(canvas, frame.content, draw_list)
        frame.speaker.listen(follower.focus[0], follower.focus[1], camera.yaw)
        self._soundtrack.play(frame, layout.racers)
        if not racing or frame.is_backdrop:
            return
        if frame.viewpoint:
            self._draw_for_spectator(canvas, frame, camera, rim)
        else:
            dashboard.draw_tags(canvas, frame, layout, camera)
            self._minimap.draw(canvas, layout, follower.player, rim)
            if follower.player in layout.racers:
                dashboard.draw_speed(canvas, layout.racers[follower.player])
            self._announcer.draw(canvas, frame, follower.player)

    def report(self, outcome: Outcome, frame: Frame) -> Spans:
        if outcome.type == "zone":
            holder = outcome.details["holder"], frame.colours[outcome.actors[0]]
            return holder, ("took the zone", MUTED)
        return announcer.crash_report(outcome, frame) if outcome.type == "crash" else ()

    def colours(self, nearby: LiveRace) -> Mapping[int, Colour]:
        return race_colours(nearby)

    def is_out(self, frame: Frame) -> bool:
        race: Race = frame.nearby.world
        if race.phase is not Phase.RACING or self._announcer.telling_cause:
            return False
        players = frame.nearby.players
        return all(players[driver].skill for driver in frame.picture.bodies if driver in players)

    def lobby(self, frame: Frame) -> Lobby | None:
        race: Race = frame.nearby.world
        if race.phase is not Phase.LOBBY:
            return None
        if race.due is not None:
            seconds = max(1, math.ceil((race.due - frame.picture.tick) / TICK_RATE))
            note = f"The match starts in {seconds}"
        elif len(frame.nearby.players) < race.rules.min_players:
            note = f"A race needs {race.rules.min_players} players"
        else:
            note = "Waiting for players to be ready"
        viewpoint = circling(race.size / METRE or EMPTY_ARENA, frame.picture.tick / TICK_RATE)
        if race.champion is None:
            return Lobby("Lobby", note, viewpoint=viewpoint)
        title = announcer.victory(frame, race.champion)
        return Lobby(title, note, rematch=True, viewpoint=viewpoint)

    def _draw_for_spectator(
        self, canvas: Canvas, frame: Frame, camera: Camera, rim: Colour
    ) -> None:
        """No dial, and no map over what is one already."""
        dashboard.draw_tags(canvas, frame, self._layout, camera)
        if frame.followed or camera.pitch > -90:
            self._minimap.draw(canvas, self._layout, self._follower.player, rim)
        self._announcer.draw(canvas, frame, None)

    def _throw_sparks(self, frame: Frame) -> None:
        if self._layout.leapt:
            self._sparks = Sparks()
        self._sparks.advance(frame.seconds)
        tick = frame.picture.tick
        slow = frame.viewpoint and int(tick) <= int(tick - self._layout.ticks)
        for racer in () if slow else self._layout.racers.values():
            if racer.stopped or abs(racer.swing) > 25:
                self._sparks.spray(racer.x, racer.y, racer.colour, 5, 8)
        for outcome in frame.outcomes:
            if outcome.type == "crash":
                x, y = outcome.details["at"]
                self._sparks.explode(x, y, frame.colours[outcome.actors[0]])
                jolt = 0.7 / (1 + math.dist((x, y), self._follower.focus) / 8)
                self._follower.shake = max(self._follower.shake, jolt)


def _rim_colour(frame: Frame) -> Colour:
    race: Race = frame.nearby.world
    if race.phase is Phase.LOBBY or frame.picture.tick < race.closing - announcer.WARNING_TICKS:
        return scene.RIM
    return mix(scene.CLOSING_RIM, WHITE, 0.15 + 0.15 * math.sin(frame.picture.tick / 6))
