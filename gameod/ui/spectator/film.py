"""Draws scenes of a recording picture by picture, at full detail, however long each takes."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np
import pygame

from gameod.broadcast.format.cues import Cue
from gameod.broadcast.format.frames import CHUNK_SECONDS
from gameod.broadcast.format.speech import CHUNK_SAMPLES, MAX_BACK, speech_of
from gameod.broadcast.viewer.highlights import Highlight
from gameod.broadcast.viewer.playhead import Playhead
from gameod.broadcast.viewer.recording_player import RecordingPlayer
from gameod.ui.painter import Frame
from gameod.ui.render.camera import Floats
from gameod.ui.render.displays import Offscreen
from gameod.ui.render.world import Content
from gameod.ui.sketch_painter import painter_of
from gameod.ui.spectator import cards
from gameod.ui.spectator.broadcast_picture import BroadcastPicture
from gameod.ui.spectator.graphics import draw_graphics
from gameod.ui.spectator.mixdown import Mixdown
from gameod.ui.spectator.voice import samples
from gameod.ui.toolkit.canvas import Canvas
from gameod.ui.toolkit.palette import NIGHT, TEXT
from gameod.ui.toolkit.waves import RATE
from gameod.ui.toolkit.widgets import dim

BLOCK, RUN_IN = 50, 2
"""The chunks of commentary decoded at a time, and those before them that settle the decoder."""
MOST_DRAFTS = 200
ALONE, UNDER_VOICE = 0.6, 0.25
"""The volume of the game's sounds."""


class Film:
    """Its methods raise ValueError, with a line for the user, if the recording cannot be shown."""

    def __init__(
        self,
        recording_player: RecordingPlayer,
        scenes: Sequence[Highlight],
        screen: Offscreen,
        fps: int,
        game_sounds: bool = True,
    ) -> None:
        recording_player.survey()
        self.size, self.fps = screen.size, fps
        self._recording_player, self._scenes, self._screen = recording_player, scenes, screen
        self._places = [(place, scene) for scene in scenes for place in scene.chunks]
        self.length = math.ceil(round(len(self._places) * CHUNK_SECONDS * fps, 6))
        """In pictures."""
        self._broadcast_picture: tuple[object, BroadcastPicture] | None = None
        played = (place for place, scene in self._places if not scene.card)
        self.has_voice = any(speech_of(place, self._voice) for place in played)
        self.has_sound = game_sounds or self.has_voice
        self._mixdown = Mixdown()
        self._mixdown.volume = game_sounds * (UNDER_VOICE if self.has_voice else ALONE)

    def picture(self, number: int) -> pygame.Surface:
        """The surface is drawn on again by the next call."""
        index, fraction = divmod(number / self.fps / CHUNK_SECONDS + 1e-6, 1)
        (place, scene), recording_player = self._places[int(index)], self._recording_player
        if scene.card:
            place, fraction = scene.chunks.start, 0
        recording_player.seek((place + fraction) * CHUNK_SECONDS)
        if recording_player.problem or not (playhead := recording_player.playhead()):
            raise ValueError(recording_player.problem or "the recording is empty")
        if not self._broadcast_picture or self._broadcast_picture[0] is not playhead:
            painter, content = painter_of(playhead.game)(), Content(recording_player.content)
            content.pace.is_offline = True
            self._broadcast_picture = playhead, BroadcastPicture(painter, content, self._mixdown)
        _, broadcast_picture = self._broadcast_picture
        since = int(playhead.position) - place + scene.chunks.start
        cue = Cue(since, scene.shot) if scene.shot else playhead.cue(playhead.position)
        broadcast_picture.content.pace.capacity = 1
        broadcast_picture.is_backdrop = bool(scene.card)
        for _ in range(MOST_DRAFTS):
            canvas = self._screen.canvas()
            canvas.surface.fill(NIGHT)
            frame = broadcast_picture.draw(canvas, playhead, cue, 1 / self.fps)
            if not broadcast_picture.content.decoding:
                break
        if frame:
            self._draw_over(canvas, broadcast_picture, playhead, frame, scene)
        return self._screen.picture() or self.picture(number)

    def _draw_over(
        self,
        canvas: Canvas,
        picture: BroadcastPicture,
        playhead: Playhead,
        frame: Frame,
        scene: Highlight,
    ) -> None:
        title, outcomes = self._recording_player.title, self._recording_player.outcomes_so_far()
        if scene.card:
            dim(canvas, opacity=170)
            heading = title or playhead.game.title or "The match"
            if scene.card == "title":
                cards.draw_title(canvas, frame, heading, "Highlights")
            else:
                cards.draw_closing(canvas, picture.painter, frame, outcomes, heading)
        else:
            status = [(title[:40], TEXT)] if title else []
            is_replay = bool(picture.cue and picture.cue.clip)
            draw_graphics(
                canvas,
                picture.painter,
                frame,
                playhead,
                status,
                is_replay,
                title=title,
                outcomes=outcomes,
            )
        picture.draw_logo(canvas, playhead)

    def sound(self) -> Iterator[Floats]:
        """Pairs of samples for each picture in turn. Take each after its picture is drawn."""
        blocks, voice = self._commentary() if self.has_voice else iter(()), np.zeros(0)
        for number in range(self.length):
            count = (number + 1) * RATE // self.fps - number * RATE // self.fps
            while len(voice) < count:
                voice = np.append(voice, next(blocks, np.zeros(count)))
            yield np.clip(self._mixdown.take(count) + voice[:count, None], -1, 1)
            voice = voice[count:]

    def _commentary(self) -> Iterator[Floats]:
        """In blocks, at the rate of the game's sounds."""
        each = round(RATE * CHUNK_SECONDS)
        for chunks, _, card in self._scenes:
            if card:
                yield np.zeros(len(chunks) * each)
                continue
            for start, stop in itertools.pairwise([*chunks[::BLOCK], chunks.stop]):
                sound = samples(map(self._voice, range(start - RUN_IN, stop + 1 + MAX_BACK)))
                times = (RUN_IN + np.arange((stop - start) * each) / each) * CHUNK_SAMPLES
                yield np.interp(times, np.arange(len(sound)), sound) / 2**15

    def _voice(self, place: int) -> bytes:
        layers = self._recording_player.layers.get(place)
        return layers.voice if layers else b""
