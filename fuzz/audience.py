"""What a window asks of a broadcast, without the drawing."""

import math

from gameod.broadcast.director.camera import CameraRig
from gameod.broadcast.format.images import Images
from gameod.broadcast.format.speech import speech_of, split
from gameod.broadcast.viewer.fallback_shots import FallbackShots
from gameod.broadcast.viewer.playhead import Playhead


class Audience:
    def __init__(self):
        self._rig, self._fallback_shots, self._images = CameraRig(), FallbackShots(), Images()

    def watch(self, playhead):
        """Raises Malformed, as the window's own calls may."""
        if not (playhead and playhead.nearby):
            return
        position = playhead.position
        if layers := playhead.layers(number := math.floor(position)):
            self._images.add(layers.image)
        split(speech_of(number, lambda each: (layers := playhead.layers(each)) and layers.voice))
        cue = playhead.cue(position) or self._fallback_shots.cue(playhead)
        if cue.clip and playhead.holds(cue.shown(cue.since)):
            replay = Playhead(playhead.game, playhead.frame_store)
            playhead = replay if replay.seek(cue.shown(position)) else playhead
        view = self._rig.viewpoint(cue, position, playhead.actors())
        assert all(map(math.isfinite, (*view.position, view.yaw, view.pitch, view.fov)))
