"""The master relays that follow one room at this mirror."""

import hmac

from gameod.net.endpoint import Endpoint, TlsConnection
from gameod.net.handshake import Farewell
from gameod.protocol.mirror_master import MasterHello, MasterWelcome, prove_master
from gameod.protocol.mirror_player import MAX_FROM_PLAYER, MirrorList
from gameod.server.masters.feed import MasterSession
from gameod.server.players.player_session import SILENT_SECONDS
from gameod.server.room_content import RoomContent
from gameod.server.settings import ServerSettings
from gameod.versions import version_of

MAX_MASTERS = 16
LINGER_SECONDS = 1.0
"""After a change of arena, so that the old broadcast gets the end of its last round."""


def check_master(connection: TlsConnection, hello: MasterHello, secret: str) -> Farewell | None:
    proof = prove_master(secret, connection.security.binding, dialler=True)
    if secret and hmac.compare_digest(hello.proof, proof):
        return None
    return Farewell("wrong secret: the server and its master relay need one --secret-file")


def check_privacy(
    hello: MasterHello, settings: ServerSettings, room_lock: bytes
) -> Farewell | None:
    """A match that needs a password goes only to a master whose operator has thought of that."""
    if hello.may_air_private or not (settings.password or room_lock):
        return None
    what = "server" if settings.password else "room"
    return Farewell(
        f"this {what} has a password: give the master relay a --password-file of its own, "
        "or --open to let anyone watch"
    )


class MasterSessions(list[MasterSession]):
    """Admits and disconnects master relays. `Feed` sends them the match."""

    def __init__(self, endpoint: Endpoint, settings: ServerSettings, content: RoomContent) -> None:
        self._endpoint, self._settings, self._content = endpoint, settings, content

    def admit(self, connection: TlsConnection, hello: MasterHello, now: float) -> None:
        """It has proved the secret."""
        endpoint, settings = self._endpoint, self._settings
        if len(self) >= MAX_MASTERS:
            reason = f"this mirror has {MAX_MASTERS} master relays"
            endpoint.disconnect(connection, Farewell(reason, final=False))
            return
        proof = prove_master(settings.secret, connection.security.binding, dialler=False)
        welcome = MasterWelcome(
            proof=proof,
            mirror=settings.name,
            game=settings.game_name,
            scene=self._content.scene,
            version=version_of(settings.game),
        )
        endpoint.send(connection, welcome)
        link = endpoint.link(connection, MAX_FROM_PLAYER, now)
        self.append(MasterSession(hello, link, connection.security.host))
        self._content.open(connection, link, eager=False, now=now)

    def review(self, mirror_list: MirrorList, now: float) -> None:
        for master in list(self):
            if master.gone or now - master.link.acked_at > SILENT_SECONDS:
                self.disconnect(master, Farewell("the connection timed out", final=False))
            elif not self._content.outdated(master.link):
                master.current_at = now
            elif now - master.current_at > LINGER_SECONDS:
                self.disconnect(master, Farewell("the arena has changed", final=False))
            if master in self and master.mirror_list != mirror_list:
                master.mirror_list = mirror_list
                master.link.send_message(mirror_list)

    def disconnect(self, master: MasterSession, farewell: Farewell) -> None:
        self._endpoint.disconnect(master.link, farewell)
        self._content.close(master.link)
        self.remove(master)
