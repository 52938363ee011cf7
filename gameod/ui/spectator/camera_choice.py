"""Chooses a spectator's picture: the director's, a player, a free camera, or the overview."""

from functools import partial

import pygame

from gameod.broadcast.format.cues import CameraShot, Cue, Framing
from gameod.broadcast.viewer.playhead import Playhead
from gameod.ui.hud import MARGIN, ranked
from gameod.ui.painter import Frame
from gameod.ui.spectator.broadcast_picture import BroadcastPicture
from gameod.ui.spectator.cameras import FreeCamera, OverviewCamera
from gameod.ui.spectator.keys import Mode
from gameod.ui.toolkit.canvas import Canvas, Spans
from gameod.ui.toolkit.controls import Controls
from gameod.ui.toolkit.palette import ACCENT, GOLD, MUTED

INSET = 256, 144
LINGER = 8
"""The chunks for which the camera stays where the followed player was last."""


class CameraChoice:
    def __init__(self, broadcast_picture: BroadcastPicture, controls: Controls) -> None:
        self.mode, self.view = Mode.DIRECTED, broadcast_picture.view
        self.frame: Frame | None = None
        """The last that filled the screen."""
        self.replay = False
        """Whether that was of a replay."""
        self.free_camera: FreeCamera | None = None
        self.player: int | None = None
        self._main, self._controls = broadcast_picture, controls
        self._inset = BroadcastPicture(
            type(broadcast_picture.painter)(),
            broadcast_picture.content,
            None,
            broadcast_picture.colours,
        )
        self._overview: OverviewCamera | None = None
        self._since = self._seen = self._shot_span = 0.0

    def choose(self, mode: Mode) -> None:
        if not (self.frame and self.frame.viewpoint) or mode is self.mode:
            return
        if mode is Mode.FOLLOW:
            subject = next(iter(self.frame.followed), self.player)
            if subject is None:
                self.step(1)
            else:
                self.follow(subject)
            return
        self.mode, self._overview = mode, None
        self.free_camera = FreeCamera(self.frame.viewpoint) if mode is Mode.FLY else None

    def follow(self, player: int) -> None:
        self.mode, self.player, self.free_camera = Mode.FOLLOW, player, None
        self._since = self._seen = float("inf")

    def step(self, way: int) -> None:
        """Follow the next player down the scores, or up, who has a body."""
        if not (frame := self.frame):
            return
        order = ranked(frame, frame.scores)[::way]
        subject = self.player if self.mode is Mode.FOLLOW else next(iter(frame.followed), None)
        after = order.index(subject) + 1 if subject in order else 0
        order = order[after:] + order[:after]
        for player in [*(each for each in order if each in frame.picture.bodies), *order][:1]:
            self.follow(player)

    def draw(self, canvas: Canvas, playhead: Playhead, seconds: float, busy: float) -> Frame | None:
        main, nearby, self.replay = self._main, playhead.nearby, False
        main.view = self._inset.view = self.view
        if not nearby:
            return None
        if self.free_camera:
            self.free_camera.steer(self._controls, seconds)
            self.frame = main.shoot(canvas, playhead, self.free_camera.viewpoint, (), seconds, busy)
        elif self.mode is Mode.OVERVIEW:
            flat = "top" in main.painter.views
            main.view = "top" if flat else self.view
            self._overview = self._overview or OverviewCamera(
                playhead.game, flat, self._shot_span * flat
            )
            aspect = (canvas.width - 2 * INSET[0]) / canvas.height + 0.2
            aim = partial(self._overview.viewpoint, nearby, aspect=aspect, seconds=seconds)
            self.frame = main.shoot(canvas, playhead, aim, (), seconds, busy)
            self._draw_inset(canvas, playhead, seconds)
        else:
            cue = self._own_cue(playhead) or playhead.cue(playhead.position)
            self.frame = main.draw(canvas, playhead, cue, seconds, busy)
            if self.frame and self.frame.viewpoint:
                self._shot_span = self.frame.viewpoint.span
            self.replay = bool(main.cue and main.cue.clip)
        main.draw_logo(canvas, playhead)
        return self.frame

    def legend(self) -> Spans:
        """What is being shown, unless it is the director's picture or needs no saying."""
        if self.mode is not Mode.FOLLOW or not self.frame or self.player is None:
            return ()
        known = self.frame.nearby.players.get(self.player)
        name = known.name if known else "That player", self.frame.colours[self.player]
        if self.player in self.frame.picture.bodies and not self.replay:
            return ("Following", MUTED), name
        return name, ("is out for now", MUTED)

    def _own_cue(self, playhead: Playhead) -> Cue | None:
        if self.mode is not Mode.FOLLOW or self.player is None or not playhead.nearby:
            return None
        if self.player in playhead.nearby.tracks:
            self._seen = playhead.position
        if not 0 <= playhead.position - self._seen < LINGER:
            return None
        self._since = min(self._since, playhead.position)
        return Cue(int(self._since), CameraShot(Framing.CHASE, (self.player,)))

    def _draw_inset(self, canvas: Canvas, playhead: Playhead, seconds: float) -> None:
        x, y = canvas.width - MARGIN - INSET[0], canvas.height - 152 - INSET[1]
        box = canvas.pixels((x, y, *INSET))
        self._inset.draw(canvas.part(box), playhead, playhead.cue(playhead.position), seconds, None)
        pygame.draw.rect(canvas.surface, ACCENT, box, canvas.stroke(1))
        replay = self._inset.cue and self._inset.cue.clip
        canvas.label([("REPLAY", GOLD) if replay else ("Director", ACCENT)], (x, y - 10), 11)
