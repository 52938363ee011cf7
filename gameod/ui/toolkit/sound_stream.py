"""A lasting sound, given piece by piece to one channel of pygame's mixer."""

from collections import deque

import pygame

KEPT_PIECES = 4
"""The channel may still refer to the two that a new piece replaces."""


class SoundStream:
    """Pieces are 16-bit samples, interleaved. The mixer must be open.

    It keeps the last pieces. If a channel has the only reference to one, pygame-ce can free it in
    the audio thread and in ours at once, which crashes the process.
    """

    def __init__(self, channel: int) -> None:
        self._number = channel
        self._pieces: deque[pygame.mixer.Sound] = deque(maxlen=KEPT_PIECES)

    @property
    def is_playing(self) -> bool:
        return self._channel().get_busy()

    @property
    def has_queued(self) -> bool:
        """A piece that is queued just as the channel runs dry stays so until `play`."""
        return self._channel().get_queue() is not None

    def play(self, samples: bytes) -> None:
        """In place of what sounds, and of what is queued."""
        self._channel().play(self._piece(samples))

    def queue(self, samples: bytes) -> None:
        self._channel().queue(self._piece(samples))

    def stop(self) -> None:
        self.play(bytes(4))  # the channel's own `stop` would begin what is queued

    def _channel(self) -> pygame.mixer.Channel:
        return pygame.mixer.Channel(self._number)

    def _piece(self, samples: bytes) -> pygame.mixer.Sound:
        self._pieces.append(pygame.mixer.Sound(buffer=samples))
        return self._pieces[-1]
