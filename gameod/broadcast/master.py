"""What a master relay does beyond any other: it follows a mirror, and runs the studios."""

from collections.abc import Callable
from random import Random

from gameod.broadcast.packets import Packet, read_programme
from gameod.broadcast.seat import Seat
from gameod.broadcast.settings import RelaySettings
from gameod.broadcast.studio import Studio
from gameod.wire.admission import MasterWelcome
from gameod.wire.switchboard import Call, Switchboard


class Master:
    """`on_air` is told of the studio that is on the air, and of where its content can be had."""

    def __init__(
        self,
        board: Switchboard,
        settings: RelaySettings,
        random: Random,
        on_air: Callable[[Studio, Call | None, float], None],
    ) -> None:
        self._board, self._settings, self._random, self._on_air = board, settings, random, on_air
        self.delay = settings.delay
        self.studios = [Studio(self.delay, settings.password, random, board.now)]
        """The first is on the air. Another game, arena or delay is a new broadcast, which waits."""
        self._source: tuple[Call, MasterWelcome] | None = None
        self.seat = Seat(board, settings, self.studios[0].cutter, self._seated)

    def set_delay(self, seconds: float, now: float) -> None:
        """A longer one leaves a pause in the broadcast, and a shorter one skips ahead."""
        self.delay = seconds
        if self._source:
            self._begin_anew(self._source[1], now)
        else:
            self.studios = [Studio(seconds, self._settings.password, self._random, now)]
            self.seat.cutter = self.studios[0].cutter

    def tick(self, now: float) -> list[Packet]:
        """The packets that air now."""
        self.seat.tick(now)
        packets: list[Packet] = []
        for studio in list(self.studios):
            due = studio.tick(now)
            if due and studio is not self.studios[0]:
                del self.studios[: self.studios.index(studio)]
                self._put_on(now)
            packets = due or packets
        return packets

    def _seated(self, call: Call, welcome: MasterWelcome, now: float) -> None:
        self._source = call, welcome
        if not self.studios[0].programme:
            self._announce(self.studios[0], welcome)
        self._put_on(now)
        last = read_programme(self.studios[-1].programme)
        if (last.game, last.scene) != (welcome.game, welcome.scene[:16]):
            self._begin_anew(welcome, now)

    def _begin_anew(self, welcome: MasterWelcome, now: float) -> None:
        """A studio needs a whole state, which a mirror gives to a master that is far behind."""
        studio, old = (
            Studio(self.delay, self._settings.password, self._random, now),
            self.seat.cutter,
        )
        studio.cutter.match, studio.cutter.tick, studio.cutter.count = old.match, -1, old.count
        self._announce(studio, welcome)
        self.studios.append(studio)
        self.seat.cutter = studio.cutter
        self.seat.ask_again()

    def _announce(self, studio: Studio, welcome: MasterWelcome) -> None:
        title, scene = self._settings.title, welcome.scene[:16]
        studio.programme = studio.signer.programme(welcome.game, title, self.delay, scene)
        if hire := self._settings.director:
            studio.director = hire(welcome.game, lambda text: self._board.note(text, True))

    def _put_on(self, now: float) -> None:
        assert self._source
        studio, (call, welcome) = self.studios[0], self._source
        has_content = read_programme(studio.programme).scene == welcome.scene
        self._on_air(studio, call if has_content else None, now)
