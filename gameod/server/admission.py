"""Who a server lets in: players, other mirrors, master relays and operators."""

import functools
import hmac

from msgspec.structs import replace

from gameod.net.endpoint import Endpoint, TlsConnection
from gameod.net.handshake import Farewell, Ping, prove
from gameod.net.message import Malformed, Message
from gameod.net.player_key import check_proof, key_fingerprint, player_id
from gameod.net.rate_limits import MAX_PER_ADDRESS, AddressBuckets, source, too_many
from gameod.net.text import checked_name, checked_room, printable
from gameod.protocol.admin import AdminServer
from gameod.protocol.friend_host import MirrorGrant, MirrorOffer
from gameod.protocol.gateway_host import LeaseRequest
from gameod.protocol.master_console import ConsoleHello
from gameod.protocol.master_standby import StandbyHello
from gameod.protocol.mirror_master import MasterHello
from gameod.protocol.mirror_mirror import MirrorHello
from gameod.protocol.mirror_player import Expelled, PlayerHello
from gameod.protocol.names import skeletons
from gameod.protocol.operator_daemon import AdminHello
from gameod.protocol.relay_viewer import WatchHello
from gameod.server.accounts import AccountChecks, Visitor
from gameod.server.admin.people import check_unreserved, tokens_at
from gameod.server.bans import Bans
from gameod.server.disk import needs_store
from gameod.server.friends import MAX_FRIENDS
from gameod.server.masters.master_sessions import check_master, check_privacy
from gameod.server.masters.votes import Votes
from gameod.server.players.choices import encoded_choices
from gameod.server.players.player_session import seat_token
from gameod.server.rooms import Rooms
from gameod.server.settings import ServerSettings
from gameod.server.store.replicas import STORE_ROOM
from gameod.server.store.store import Store

JOIN_RATE, JOIN_BURST = 1 / 64, 4
"""A second and at once, for each player that an address may have. A final refusal counts too."""
_MISTAKEN_FOR: dict[type[Message], str] = {
    WatchHello: "a relay: join it with `gameod play`",
    StandbyHello: "a master relay",
    ConsoleHello: "a master relay",
    LeaseRequest: "a gateway",
}
"""By a hello that is meant for another kind of daemon."""


class Admission:
    """Answers each hello: refuses it, or hands the connection to a room or the admin server."""

    def __init__(self, settings: ServerSettings) -> None:
        self._settings = settings
        skeletons(settings.name)  # or the first player would wait for Unicode's tables
        places = max(settings.max_per_address, MAX_PER_ADDRESS)
        self._joins = AddressBuckets(JOIN_RATE * places, JOIN_BURST * places)

    def connect(
        self,
        endpoint: Endpoint,
        rooms: Rooms,
        bans: Bans,
        admin_server: AdminServer,
        store: Store | None,
    ) -> None:
        self._store = store
        self._endpoint, self._rooms = endpoint, rooms
        self._bans, self._admin_server = bans, admin_server
        self._votes = Votes(endpoint, self._settings)
        check = self._settings.check_account
        self._accounts = AccountChecks(endpoint, check) if check else None

    def tick(self, now: float) -> None:
        if self._accounts:
            self._accounts.tick(now)

    def secured(self, connection: TlsConnection, now: float) -> None:
        """Whoever dialled speaks first."""

    def failed(self, connection: TlsConnection, farewell: Farewell, now: float) -> None:
        """Nothing is kept for a stream before its hello."""

    def message_received(self, connection: TlsConnection, message: Message, now: float) -> None:
        refusal = None
        if self._accounts and connection in self._accounts:
            raise Malformed("a message before the answer to a hello")
        if isinstance(message, Ping):
            self._endpoint.send(connection, message)
        elif elsewhere := self._elsewhere(message):
            refusal = elsewhere
        elif isinstance(message, PlayerHello):
            refusal = self._join(connection, message, now)
        elif isinstance(message, MirrorHello):
            refusal = self._mirror(connection, message, now)
        elif isinstance(message, MasterHello):
            refusal = self._master(connection, message, now)
        elif isinstance(message, AdminHello):
            self._admin_server.hear(connection, message, now)
        elif isinstance(message, MirrorOffer):
            refusal = self._friend(connection, message)
        elif mistaken_for := _MISTAKEN_FOR.get(type(message)):
            refusal = Farewell(f"this is a game server and not {mistaken_for}")
        else:
            raise Malformed("not a hello")
        if refusal:
            self._endpoint.disconnect(connection, refusal)

    def _elsewhere(self, message: Message) -> Farewell | None:
        """A worker sends on whoever wants another's room, or the server as a whole."""
        settings, placement = self._settings, self._settings.placement
        if placement and isinstance(message, PlayerHello | MasterHello):
            return placement.redirect(
                message.room, settings.name, settings.fingerprint, at_port=settings.port
            )
        if placement and isinstance(message, AdminHello):
            return Farewell(f"this is a worker: give its server's port, {placement.front_port}")
        return None

    def _join(self, connection: TlsConnection, hello: PlayerHello, now: float) -> Farewell | None:
        """Bounds guesses at passwords, and the work and the log lines that coming and going make.

        A crowd that retries while a mirror is stopping or has no majority uses nothing up.
        """
        joins = self._joins.of(connection.security.host, now)
        if joins.left(now) < 1:
            self._endpoint.warn(f"refused {source(connection.security.host)}: too many joins", now)
            return Farewell("too many joins from your address: try again in a moment", final=False)
        refusal = self._player(connection, hello, now)
        is_checked = self._accounts and connection in self._accounts
        if connection.route or is_checked or (refusal and refusal.final):
            joins.spend(1)
        return refusal

    def _player(self, connection: TlsConnection, hello: PlayerHello, now: float) -> Farewell | None:
        try:
            hello = replace(hello, name=checked_name(hello.name), room=checked_room(hello.room))
            mirrors = self._settings.name, *self._rooms.main.failover.peers.linked
            check_unreserved(hello.name, mirrors)
        except ValueError as error:
            return Farewell(str(error))
        password, host = self._settings.password, connection.security.host
        if password and not hmac.compare_digest(hello.password.encode(), password.encode()):
            return Farewell("wrong password" if hello.password else "this server needs a password")
        try:
            check_proof(hello.key, hello.proof, connection.security.binding)
            encoded_choices(self._settings.game, hello.choices)
        except ValueError as error:
            return Farewell(f"{error!s:.250}")
        if not self._accounts or self._seated_as(hello):  # a change of mirror needs no new check
            return self._admit(connection, hello, now)
        visitor = Visitor(
            name=hello.name,
            id=player_id(hello.key, hello.name),
            key=key_fingerprint(hello.key),
            room=hello.room,
            address=host,
            token=hello.account_token,
        )
        proceed = functools.partial(self._admit, connection, hello)
        return self._accounts.begin(connection, visitor, proceed, now)

    def _seated_as(self, hello: PlayerHello) -> str | None:
        token = seat_token(hello)
        rooms = (room for room in self._rooms if room.context.name == hello.room)
        return next(filter(None, (room.players.name_of(token) for room in rooms)), None)

    def _admit(self, connection: TlsConnection, hello: PlayerHello, now: float) -> Farewell | None:
        password, host = self._settings.password, connection.security.host
        token, seated_as = seat_token(hello), self._seated_as(hello)
        if reason := self._bans.refusal(seated_as or hello.name, host, key_fingerprint(hello.key)):
            return Expelled(reason)
        if barred := self._barred(hello, now):
            return barred
        address, limit = source(host), self._settings.max_per_address
        if len(tokens_at(self._rooms, host) - {token}) >= limit:
            self._endpoint.warn(f"refused {address}: --max-per-address is {limit}", now)
            return Farewell(too_many("players", limit))
        key = hello.room_password or ("" if password else hello.password)
        rules = () if seated_as else hello.rules  # which the operator may have changed since
        room = self._rooms.for_player(hello.room, key, host, now, rules)
        if isinstance(room, Farewell):
            return room
        room.players.admit(connection, hello, now)
        return None

    def _barred(self, hello: PlayerHello, now: float) -> Farewell | None:
        if not (self._store and needs_store(self._settings.game)):
            return None
        return self._rooms.faults.barred(hello.room, key_fingerprint(hello.key), now)

    def _mirror(self, connection: TlsConnection, hello: MirrorHello, now: float) -> Farewell | None:
        secret, binding = self._settings.secret, connection.security.binding
        proven = secret and hmac.compare_digest(hello.proof, prove(secret, binding, dialler=True))
        room = self._rooms.main  # which refuses any other mirror, so that none is opened for it
        if proven and not room.failover.peers.shared_settings.disagreement(hello, binding):
            if hello.room == STORE_ROOM:
                return self._store_link(connection, hello, now)
            found = self._rooms.for_mirror(hello, now)
            if isinstance(found, Farewell):
                return found
            room = found
        room.failover.peers.answer(connection, hello, now)
        return None

    def _friend(self, connection: TlsConnection, offer: MirrorOffer) -> Farewell | None:
        try:
            check_proof(offer.key, offer.proof, connection.security.binding)
            grant = self._grant_for(key_fingerprint(offer.key))
        except ValueError as error:
            return Farewell(str(error))
        self._endpoint.send(connection, grant)
        self._endpoint.disconnect(connection)
        return None

    def _grant_for(self, key: str) -> MirrorGrant:
        """Raises ValueError. A seat shows that the player knew the password, and is not banned."""
        room = self._rooms.main
        if not self._settings.friends:
            raise ValueError("this server takes no players' mirrors")
        if not any(session.key == key for session in room.players.sessions.values()):
            raise ValueError("only a player of the main room may run a mirror")
        if len(room.failover.peers.linked) >= MAX_FRIENDS:
            raise ValueError(f"the match has its {MAX_FRIENDS} friends' mirrors")
        return self._settings.friends.grant()

    def _store_link(
        self, connection: TlsConnection, hello: MirrorHello, now: float
    ) -> Farewell | None:
        if self._store is None or self._store.replicas.disk.shared:
            return Farewell("this mirror has no disk of its own")
        self._store.replicas.answer(connection, hello, now)
        return None

    def _master(self, connection: TlsConnection, hello: MasterHello, now: float) -> Farewell | None:
        if refusal := check_master(connection, hello, self._settings.secret):
            return refusal
        if hello.claim:
            self._votes.answer(connection, hello.claim, now)
            return None
        if not (room := self._rooms.named(hello.room.lower())):
            return Farewell(f"the room {printable(hello.room, 40)} is not open yet", final=False)
        if refusal := check_privacy(hello, self._settings, room.context.lock):
            return refusal
        room.admit_master(connection, hello, now)
        return None
