"""Puts the brawl's controls, camera, scene, HUD and sound together."""

import math
from collections.abc import Mapping, Sequence
from typing import ClassVar

from gameod.drawing import Renderer, Viewpoint
from gameod.game import TICK_RATE, Outcome
from gameod.games.brawl.ruins.plan import METRE, SIDE, Gift
from gameod.games.brawl.state import Bout, Fighter, Fire, Order, Phase, Standing
from gameod.games.brawl.view import hud, input_reader, scene
from gameod.games.brawl.view.cast import Cast
from gameod.games.brawl.view.gunfire import Gunfire
from gameod.games.brawl.view.player_camera import PlayerCamera
from gameod.games.brawl.view.radar import draw_radar
from gameod.games.brawl.view.shapes import GIFT_COLOURS
from gameod.games.brawl.view.sounds import Soundtrack
from gameod.games.brawl.view.weapon import HeldWeapon
from gameod.painter import MUTED, TEXT, Canvas, Controls, Frame, Lobby, Painter, Spans

_MIDDLE = SIDE / 2 / METRE
OVER_THE_RUINS = Viewpoint((_MIDDLE, _MIDDLE - 30, 12), 90, -16, 55, (_MIDDLE, _MIDDLE), 60)


class BrawlPainter(Painter):
    tagline = "Find the beacon. Hold it. Fell whoever comes."
    actions = input_reader.ACTIONS
    hints: ClassVar[Mapping[str, Sequence[str]]] = {
        "walk": ("forward", "step_left", "backward", "step_right"),
        "turn": ("turn_left", "turn_right"),
        "blaster": ("blaster",),
        "lance": ("lance",),
    }
    mouse_look = True
    views = ("eyes",)
    hosting_rules = ("min_people=1",)
    hosting_bots = 5
    statistics: ClassVar[Mapping[str, tuple[str, int]]] = {
        "Frags": ("frag", 0),
        "Falls": ("frag", 1),
        "Beacon": ("point", 0),
        "Pickups": ("pickup", 0),
    }

    def __init__(self) -> None:
        self._input, self._cast = input_reader.InputReader(), Cast()
        self._player_camera = PlayerCamera()
        self._renderer, self._gunfire, self._hud = Renderer(), Gunfire(), hud.Hud()
        self._weapon, self._soundtrack = HeldWeapon(), Soundtrack()
        self._shots: list[Fire] = []

    def commands(self, controls: Controls, tick: int, body: Fighter | None) -> list[Order]:
        before = self._input.sensitivity
        orders = self._input.orders(controls, tick, body)
        if self._input.sensitivity != before:
            self._hud.announce([(f"Mouse speed {self._input.sensitivity:.0%}", TEXT)])
        if body and self._input.fire:
            self._shots.append(self._cast.fire(self._input.fire, body, tick))
        return orders

    def take_actions(self) -> list[Fire]:
        shots, self._shots = self._shots, []
        return shots

    def draw(self, canvas: Canvas, frame: Frame) -> None:
        bout: Bout = frame.nearby.world
        cast, player_camera, gunfire = self._cast, self._player_camera, self._gunfire
        cast.update(frame)
        camera = player_camera.camera(canvas.surface.get_size(), frame, cast, self._input)
        gunfire.update(frame, cast, camera, player_camera.inside)
        self._hud.update(frame, cast)
        draw_list = scene.describe(camera, frame, cast, player_camera)
        gunfire.add_to(draw_list, cast.now)
        if me := player_camera.inside:
            charged = frame.picture.tick < bout.standings.get(frame.me or 0, Standing()).charged
            colour = GIFT_COLOURS[Gift.CHARGE] if charged else me.colour
            self._weapon.add_to(draw_list, cast, me, colour, frame.seconds)
        self._renderer.draw(canvas, frame.content, draw_list)
        x, y, _ = player_camera.subject or camera.position.tolist()
        self._soundtrack.play(frame, cast, (x, y), camera.yaw)
        if frame.is_backdrop:
            return
        if bout.phase is Phase.FIGHT:
            hud.draw_names(canvas, frame, cast, camera)
            hud.draw_fallen(canvas, frame, player_camera.killer)
            self._hud.draw(canvas, frame, camera, me)
            draw_radar(canvas, frame, cast, camera)
        else:
            hud.dim(canvas)

    def report(self, outcome: Outcome, frame: Frame) -> Spans:
        details, colours = outcome.details, [frame.colours[actor] for actor in outcome.actors]
        if outcome.type == "frag":
            verb = "lanced" if details["weapon"] == "lance" else "blasted"
            return (details["player"], colours[0]), (verb, MUTED), (details["victim"], colours[1])
        if outcome.type == "pickup" and details["gift"] == "charge":
            return (details["player"], colours[0]), ("has double damage", MUTED)
        return ()

    def lobby(self, frame: Frame) -> Lobby | None:
        bout: Bout = frame.nearby.world
        if bout.phase is not Phase.LOBBY:
            return None
        note = "Waiting for players to be ready"
        if bout.due is not None:
            seconds = max(1, math.ceil((bout.due - frame.picture.tick) / TICK_RATE))
            note = f"The match starts in {seconds}"
        if not bout.standings:
            return Lobby("Lobby", note, viewpoint=OVER_THE_RUINS)
        title = "A draw" if bout.champion is None else "The winner has left"
        if champion := frame.nearby.players.get(bout.champion or 0):
            title = "You win!" if bout.champion == frame.me else f"{champion.name} wins"
        return Lobby(title, note, rematch=True, viewpoint=OVER_THE_RUINS)
