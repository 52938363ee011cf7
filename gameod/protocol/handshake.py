"""Every message that may come on a TLS stream, and an endpoint that reads them."""

from collections.abc import Callable
from random import Random

from gameod.net.endpoint import ConnectionHandler, Endpoint
from gameod.net.handshake import Farewell, Ping, TunnelHello, TunnelledDatagram, without_version
from gameod.net.message import Message, decoder
from gameod.protocol.directory_client import DirectoryEnvelope
from gameod.protocol.friend_host import MirrorGrant, MirrorOffer
from gameod.protocol.gateway_host import GatewayMessage
from gameod.protocol.master_console import ConsoleHello, Talk
from gameod.protocol.master_standby import StandbyHello
from gameod.protocol.mirror_master import AirVote, MasterHello, MasterWelcome
from gameod.protocol.mirror_mirror import MirrorHello, RoomEnded
from gameod.protocol.mirror_player import Expelled, PlayerHello, Welcome
from gameod.protocol.operator_daemon import AdminAnswer, AdminHello
from gameod.protocol.relay_viewer import RelayWelcome, WatchHello

_Transport = Farewell | Ping | TunnelHello | TunnelledDatagram
_Play = PlayerHello | Welcome | Expelled | MirrorHello | RoomEnded
_Broadcast = MasterHello | MasterWelcome | WatchHello | RelayWelcome | ConsoleHello | Talk
_Standby = StandbyHello | AirVote
_Services = DirectoryEnvelope | AdminHello | AdminAnswer | GatewayMessage
_Friends = MirrorOffer | MirrorGrant
HandshakeMessage = _Transport | _Play | _Friends | _Broadcast | _Standby | _Services
_read: Callable[[bytes], Message] = decoder(HandshakeMessage)


def read_handshake(data: bytes) -> Message:
    return _read(without_version(data))


def new_endpoint(
    run: Callable[[float], float], acceptor: ConnectionHandler | None, random: Random, now: float
) -> Endpoint:
    """The endpoint of any gameod node."""
    return Endpoint(
        run, acceptor, random, now, read=read_handshake, largest_message="the match's state"
    )
