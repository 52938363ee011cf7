"""What a window asks of a broadcast, without the drawing."""

import math

from gameod.broadcast.images import Images
from gameod.broadcast.speech import speech_of, split
from gameod.client.deck import Deck
from gameod.client.understudy import Understudy
from gameod.director.crane import Crane


class Audience:
    def __init__(self):
        self._crane, self._understudy, self._images = Crane(), Understudy(), Images()

    def watch(self, deck):
        """Raises Malformed, as the window's own calls may."""
        if not (deck and deck.nearby):
            return
        position = deck.position
        if layers := deck.layers(number := math.floor(position)):
            self._images.add(layers.image)
        split(speech_of(number, lambda each: (layers := deck.layers(each)) and layers.voice))
        cue = deck.cue(position) or self._understudy.cue(deck)
        if cue.clip and deck.holds(cue.shown(cue.since)):
            replay = Deck(deck.game, deck.tape)
            deck = replay if replay.seek(cue.shown(position)) else deck
        view = self._crane.viewpoint(cue, position, deck.figures())
        assert all(map(math.isfinite, (*view.position, view.yaw, view.pitch, view.fov)))
