"""One picture of a broadcast, drawn by the game's painter, with what the director lays over it."""

import math
from collections.abc import Callable, Mapping, Sequence

from attrs import evolve
from msgspec.structs import replace

from gameod.broadcast.director.camera import Actor, CameraRig
from gameod.broadcast.format.cues import Clip, Cue
from gameod.broadcast.format.frames import CHUNK_SECONDS
from gameod.broadcast.viewer.fallback_shots import FallbackShots
from gameod.broadcast.viewer.playhead import Playhead
from gameod.game import TICK_RATE
from gameod.space.viewpoint import Viewpoint
from gameod.ui.painter import Frame, Painter
from gameod.ui.render.world import Content
from gameod.ui.spectator.slides import Slides
from gameod.ui.toolkit.canvas import CENTRE, Canvas, Spans
from gameod.ui.toolkit.controls import Controls
from gameod.ui.toolkit.palette import GOLD, NIGHT, TEXT, Colours
from gameod.ui.toolkit.sound import Speaker

Aim = Callable[[Mapping[int, Actor]], Viewpoint]

JUMP = 8
"""A longer step, in chunks, shows none of the outcomes on its way."""
LOUD_SPEED = 2.5
"""Faster than this, the game makes no sound."""
CAPTION_CHUNKS = 12
CAPTION_WIDTH = 440


class BroadcastPicture:
    """Give it a painter of its own, and a playhead that has been sought. Raises Malformed.

    Without a `speaker` it is silent. Monitors of one window share `content` and `colours`.
    """

    def __init__(
        self,
        painter: Painter,
        content: Content,
        speaker: Speaker | None = None,
        colours: Colours | None = None,
    ) -> None:
        self.painter, self.content, self.view = painter, content, painter.views[0]
        self.colours = Colours() if colours is None else colours
        self.cue: Cue | None = None
        """The last that `draw` obeyed. It has a clip only if that was shown."""
        self.is_backdrop = False
        """Whether a card is to cover the picture, which then needs no HUD."""
        self.slides, self.logo = Slides(), Slides(is_logo=True)
        self._silence = Speaker()
        self._silence.volume = 0
        self._speaker, self._controls = speaker or self._silence, Controls()
        self._rig, self._fallback_shots = CameraRig(), FallbackShots()
        self._preferences: dict[str, float] = {}
        self._replay: Playhead | None = None
        self._shown = -math.inf

    def draw(
        self,
        canvas: Canvas,
        playhead: Playhead,
        cue: Cue | None,
        seconds: float,
        busy: float | None = 0,
    ) -> Frame | None:
        """What the cue asks for at the playhead; None if there is no picture yet.

        `seconds` have passed since the last picture, whose work took `busy`. That is None for all
        but the first picture of a frame.
        """
        position = playhead.position
        source, cue = self._source(playhead, cue)
        if self.cue and cue.clip != self.cue.clip and not (cue.clip and self.cue.clip):
            self._shown = -math.inf
        self.cue = cue

        def aim(actors: Mapping[int, Actor]) -> Viewpoint:
            return self._rig.viewpoint(cue, position, actors)

        if frame := self.shoot(canvas, source, aim, cue.shot.actors, seconds, busy, directed=True):
            self.slides.draw(canvas, playhead, cue.image)
            if cue.clip:
                _draw_replay_mark(canvas, cue.clip)
            _draw_caption(canvas, cue.caption, self._replayed(source, frame) if cue.clip else ())
        return frame

    def shoot(
        self,
        canvas: Canvas,
        playhead: Playhead,
        aim: Aim,
        followed: Sequence[int],
        seconds: float,
        busy: float | None = 0,
        *,
        directed: bool = False,
    ) -> Frame | None:
        """As `draw`, but the bare picture from a camera of one's own.

        A `directed` one gives way to the camera of a lobby, since a director sees only bodies.
        """
        if not (nearby := playhead.nearby):
            return None
        picture, step = playhead.picture(), playhead.position - self._shown
        passed = playhead.marks(self._shown, playhead.position) if 0 < step < JUMP else ()
        cues = playhead.cues(self._shown, playhead.position) if 0 < step < JUMP else []
        outcomes = [mark.outcome for mark in passed if mark.outcome.weight >= 0]
        # Effects age with the match, so that they are slow in slow motion and stand when it does.
        aged = abs(step) * CHUNK_SECONDS if abs(step) < JUMP else seconds
        speaker = self._speaker if 0 < aged < LOUD_SPEED * seconds else self._silence
        self._shown = playhead.position
        self.colours.assign(nearby.players, chosen=self.painter.colours(nearby))
        if busy is not None:
            self.content.begin_frame(picture.tick / TICK_RATE, busy)
        frame = Frame(
            nearby=nearby,
            picture=picture,
            me=None,
            colours=self.colours,
            controls=self._controls,
            speaker=speaker,
            view=self.view,
            seconds=min(max(aged, 1e-6), 0.1),
            outcomes=outcomes,
            content=self.content,
            viewpoint=aim(playhead.actors(picture)),
            followed=followed,
            scores=playhead.game.scores(nearby.world),
            cues=cues,
            is_backdrop=self.is_backdrop,
            preferences=self._preferences,
        )
        if directed and (lobby := self.painter.lobby(frame)) and lobby.viewpoint:
            frame = evolve(frame, viewpoint=lobby.viewpoint)
        self.painter.draw(canvas, frame)
        self.content.end_frame()
        return frame

    def draw_logo(self, canvas: Canvas, playhead: Playhead) -> None:
        """The broadcaster's, if there is one. It belongs over every camera's picture."""
        if cue := playhead.cue(playhead.position):
            self.logo.draw(canvas, playhead, cue.logo)

    def _source(self, playhead: Playhead, cue: Cue | None) -> tuple[Playhead, Cue]:
        """Whoever lacks the frames of a replay stays live."""
        if not cue:
            return playhead, self._fallback_shots.cue(playhead)
        if not cue.clip:
            return playhead, cue
        if not (self._replay and self._replay.frame_store is playhead.frame_store):
            self._replay = Playhead(playhead.game, playhead.frame_store)
        if playhead.holds(cue.shown(cue.since)) and self._replay.seek(cue.shown(playhead.position)):
            return self._replay, cue
        return playhead, replace(self._fallback_shots.cue(playhead), image=cue.image)

    def _replayed(self, playhead: Playhead, frame: Frame) -> Spans:
        """What has just happened in a replay."""
        marks = playhead.marks(playhead.position - CAPTION_CHUNKS, playhead.position)
        ours = (m.outcome for m in marks if set(m.outcome.actors) & set(frame.followed))
        reports = [self.painter.report(outcome, frame) for outcome in ours if outcome.weight >= 0]
        return next(filter(None, reversed(reports)), ())


def _draw_replay_mark(canvas: Canvas, clip: Clip) -> None:
    canvas.surface.fill(GOLD, canvas.pixels((0, 0, canvas.width + 1, 3)))
    canvas.surface.fill(GOLD, canvas.pixels((0, canvas.height - 3, canvas.width + 1, 4)))
    how = {100: "", 0: "freeze"}.get(clip.speed, f"{clip.speed} % speed")
    x, y = canvas.width / 2, 76
    canvas.panel((x - 60, y - 15, 120, 30), GOLD, 255)
    canvas.text("REPLAY", (x, y), 22, NIGHT, CENTRE, slanted=True)
    if how:
        canvas.label([("reverse" if clip.speed < 0 else how, GOLD)], (x, y + 27), 12, CENTRE)


def _draw_caption(canvas: Canvas, caption: str, otherwise: Spans) -> None:
    lines: list[Spans] = [[(line, TEXT)] for line in canvas.wrap(caption, 20, CAPTION_WIDTH)[:4]]
    for row, spans in enumerate(reversed(lines if caption else [otherwise])):
        if spans:
            canvas.label(spans, (canvas.width / 2, canvas.height - 100 - 33 * row), 20, CENTRE)
