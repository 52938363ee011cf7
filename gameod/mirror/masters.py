"""The master relays that follow one room at this mirror."""

import hmac

from gameod.mirror.feed import Master
from gameod.mirror.guest import SILENT_SECONDS
from gameod.mirror.settings import Settings
from gameod.mirror.supply import Supply
from gameod.versions import version_of
from gameod.wire.admission import Farewell, MasterHello, MasterWelcome, prove
from gameod.wire.play import MAX_FROM_PLAYER, Mirrors
from gameod.wire.switchboard import Call, Switchboard

MAX_MASTERS = 16
LINGER_SECONDS = 1.0
"""After a change of arena, so that the old broadcast gets the end of its last round."""


def doubt_master(call: Call, hello: MasterHello, secret: str) -> Farewell | None:
    proof = prove(secret, call.security.binding, dialler=True, master=True)
    if secret and hmac.compare_digest(hello.proof, proof):
        return None
    return Farewell("wrong secret: the server and its master relay need one --secret-file")


def check_privacy(hello: MasterHello, settings: Settings, room_lock: bytes) -> Farewell | None:
    """A match that needs a password goes only to a master whose operator has thought of that."""
    if hello.may_air_private or not (settings.password or room_lock):
        return None
    what = "server" if settings.password else "room"
    return Farewell(
        f"this {what} has a password: give the master relay a --password-file of its own, "
        "or --open to let anyone watch"
    )


class Masters(list[Master]):
    def __init__(self, board: Switchboard, settings: Settings, supply: Supply) -> None:
        self._board, self._settings, self._supply = board, settings, supply

    def admit(self, call: Call, hello: MasterHello, now: float) -> None:
        """It has proved the secret."""
        board, settings = self._board, self._settings
        if len(self) >= MAX_MASTERS:
            board.hang_up(call, Farewell(f"this mirror has {MAX_MASTERS} master relays", False))
            return
        proof = prove(settings.secret, call.security.binding, dialler=False, master=True)
        welcome = MasterWelcome(
            proof=proof,
            mirror=settings.name,
            game=settings.game_name,
            scene=self._supply.scene,
            version=version_of(settings.game),
        )
        board.say(call, welcome)
        self.append(Master(hello, board.link(call, MAX_FROM_PLAYER, now), call.security.host))
        self._supply.open(call, self[-1].link, False, now)

    def tend(self, advice: Mirrors, now: float) -> None:
        for master in list(self):
            if master.gone or now - master.link.acked_at > SILENT_SECONDS:
                self.dismiss(master, Farewell("the connection timed out", final=False))
            elif not self._supply.outdated(master.link):
                master.current_at = now
            elif now - master.current_at > LINGER_SECONDS:
                self.dismiss(master, Farewell("the arena has changed", final=False))
            if master in self and master.told != advice:
                master.told = advice
                master.link.put(advice)

    def dismiss(self, master: Master, farewell: Farewell) -> None:
        self._board.hang_up(master.link, farewell)
        self._supply.close(master.link)
        self.remove(master)
