"""`pygame.time`. The page paces the frames, so there is no `Clock`."""

import time

_BEGAN = time.monotonic()


def get_ticks() -> int:
    return int(1000 * (time.monotonic() - _BEGAN))
