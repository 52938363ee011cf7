"""The name under which a spectator's line of chat is shown."""

from gameod.broadcast.viewer.playhead import Playhead
from gameod.net.text import NAME_LIMIT
from gameod.protocol.names import look_alike


def speaker_name(chosen: str, playhead: Playhead) -> str:
    """A spectator chooses any name, and must not pass for one of the players."""
    name = chosen[:NAME_LIMIT]
    players = playhead.nearby.players.values() if playhead.nearby else ()
    if any(look_alike(name, player.name) for player in players):
        return f"spectator {name}"
    return name
