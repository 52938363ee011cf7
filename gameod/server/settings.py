"""What a server is told at its start."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from attrs import Factory, field, frozen

from gameod.content.delivery.pack_server import PackServer
from gameod.content.pack.file import Pack
from gameod.game import AnyGame
from gameod.net.address import DEFAULT_ROOM, Address
from gameod.net.link.link import Link
from gameod.net.rate_limits import MAX_PER_ADDRESS
from gameod.protocol.events import Affected, Event, Member
from gameod.protocol.mirror_mirror import Ban, BanList, Decision
from gameod.server.accounts import StartCheck
from gameod.server.disk import DEFAULT_GROUP, Disk
from gameod.server.events.event_sender import EventSender
from gameod.server.events.packer import Packer
from gameod.server.events.pruning import POLICIES, Policy
from gameod.server.friends import Friends
from gameod.server.overload import WorkClock
from gameod.server.placement import IDLE_ROOM, Placement
from gameod.server.simulation.settled_timeline import SettledTimeline

FIRST_ARENA = "default"
"""What an operator calls `content`."""


class Observer:
    """Sees what a mirror does, for the simulator's checks and the experiments' counts."""

    def published(self, match: str, me: Member, events: list[Event]) -> None:
        """The mirror's own events of one tick."""

    def affected(self, match: str, event: Affected, effects: list[bytes]) -> None:
        """The effects that this mirror has applied for an event of its own."""

    def packed(self, original: int, kept: int) -> None:
        """A range was pruned from so many events to so many."""

    def merged(self, match: str, me: Member, source: Member, events: list[Event]) -> None:
        """Events that moved the frontier of another mirror's event log."""

    def differed(self, match: str, me: Member, other: Member, fields: list[str]) -> None:
        """Another mirror's settled state has begun to differ from this one's."""

    def faulted(self, error: BaseException) -> None:
        """An exception is about to end a room."""

    def installed(self, decision: Decision) -> None: ...

    def placed(self, match: str, me: Member, timeline: SettledTimeline, players: set[int]) -> None:
        """The tick just settled has spawned or removed these players' bodies, or rehomed them."""

    def settled(self, match: str, me: Member, tick: int, lines: dict[int, bytes]) -> None:
        """New lines of the log by number, up to `tick`, before any other mirror has agreed."""


@frozen(kw_only=True)
class ServerSettings:
    game: AnyGame
    game_name: str
    rules: Any
    name: str
    port: int
    fingerprint: str
    advertise: str = ""
    peers: tuple[Address, ...] = ()
    secret: str = field(default="", repr=False)
    password: str = field(default="", repr=False)
    check_account: StartCheck | None = None
    bots: int = 0
    bot_skill: int = 0
    """1 to 3, or 0 for some of each."""
    max_players: int = 64
    max_per_address: int = MAX_PER_ADDRESS
    policy: Policy = POLICIES["envelope"]
    content: Pack | None = field(default=None, repr=False)
    own_content: bool = False
    """Whether `content` is what the game itself makes."""
    arenas: Mapping[str, Pack] = field(factory=dict, repr=False)
    """Others that an operator may change to."""
    rooms: tuple[str, ...] = ()
    """Those that are always open, beside the main one."""
    max_rooms: int = 64
    """Opened by players."""
    room_bots: int = 0
    open_rules: tuple[str, ...] = ()
    """Those that a player who opens a room may pick."""
    admin_secret: str = field(default="", repr=False)
    bans: Sequence[Ban] = ()
    keep_bans: Callable[[BanList], object] = lambda _: None
    """May raise OSError."""
    wall_clock: Callable[[], int] = lambda: 0
    """Milliseconds since 1970, which only order bans and date saves."""
    disk: Disk | None = None
    """Without one nothing is saved, and profiles last only as long as their room."""
    group: str = DEFAULT_GROUP
    """Tells these mirrors' rooms from those of other groups in a shared store."""
    results: Iterable[dict[str, Any]] = ()
    """Of earlier runs, oldest first."""
    keep_result: Callable[[dict[str, Any]], object] = lambda _: None
    friends: Friends | None = None
    """Set on a host's mirror and its guests', which vote only from three up."""
    resumed: SettledTimeline | None = field(default=None, repr=False)
    """What the main room of a lone mirror goes on with, in place of the game's `start`."""
    placement: Placement | None = None
    worker: int = 0
    """With a `placement`, this process serves only that worker's rooms."""

    work_clock: WorkClock = lambda: 0.0
    """The driver's, by which the load is measured."""
    max_lag_seconds: float = 2.0
    """For how long another mirror's events may come late before this one would cut it."""
    make_event_sender: Callable[[Link, Packer, float], EventSender] = EventSender
    make_pack_server: Callable[[Pack], PackServer] = PackServer
    observer: Observer = Factory(Observer)

    @property
    def permanent_rooms(self) -> list[str]:
        """Those that are always open in this process."""
        if self.placement is None:
            return list(dict.fromkeys((DEFAULT_ROOM, *self.rooms)))
        dealt = self.placement.permanent_rooms
        return [room for room in dealt if dealt[room] == self.worker] or [IDLE_ROOM]

    @property
    def main_room(self) -> str:
        """The one whose links to the other mirrors stand for the whole process."""
        return self.permanent_rooms[0] if self.placement else DEFAULT_ROOM

    def serves(self, room: str) -> bool:
        return self.placement is None or self.placement.worker_of(room) == self.worker
