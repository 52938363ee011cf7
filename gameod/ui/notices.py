"""What players and spectators are told of their connection, in a window and in a browser alike."""

from gameod.client.picture import Status
from gameod.game import TICK_RATE
from gameod.ui.toolkit.waves import melody

STALE_TICKS = 3 * TICK_RATE // 2
"""An outcome older than this, as after a stall, makes no sound and no effect."""
CHAT_CHIME = melody((1175, 1568), 0.06) * 0.5
HELD = "The referee is holding the match: no new round begins"
PLAYER_BANNERS = {
    Status.CONNECTING: "Joining…",
    Status.WAITING: "Waiting for a majority of the mirrors…",
    Status.MOVING: "Lost the server. Looking for it, or for another mirror…",
}
SPECTATOR_BANNERS = {
    Status.WAITING: "The match is off the air. Waiting for it…",
    Status.MOVING: "Lost the broadcast. Looking for it…",
}
