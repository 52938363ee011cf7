"""A relay, as a `Node`. The master makes the broadcast, and every other passes on its bytes."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from random import Random
from typing import cast

from gameod.broadcast.booth import Booth
from gameod.broadcast.chat import Forum
from gameod.broadcast.feeder import Feeder
from gameod.broadcast.gate import Gate
from gameod.broadcast.introducer import Introducer
from gameod.broadcast.master import Master
from gameod.broadcast.packets import Kind, Packet, Programme, read_programme
from gameod.broadcast.places import Places
from gameod.broadcast.recording import Recorder, ReelWriter
from gameod.broadcast.settings import MAX_DELAY, RelaySettings
from gameod.broadcast.shards import Caster
from gameod.broadcast.stock import Stock
from gameod.broadcast.studio import Studio
from gameod.broadcast.tuner import Tuner
from gameod.broadcast.words import Ask, Meet, Offer, Say, read_word
from gameod.content.copier import Copier
from gameod.content.depot import Depot
from gameod.content.pack import Pack
from gameod.wire.address import Address
from gameod.wire.admin import Answer, Office
from gameod.wire.admission import AdminHello, Contact, Listing
from gameod.wire.link import Path
from gameod.wire.node import Datagram, Fanout, Place
from gameod.wire.switchboard import Call, Endpoint, Switchboard
from gameod.wire.text import printable
from gameod.wire.tree import Children, Tree, report

TICK_SECONDS = 0.05
COUNT_SECONDS = 1.0
"""How often the report of the tree is made anew."""


class Relay(Endpoint):
    def __init__(
        self,
        settings: RelaySettings,
        random: Random,
        now: float,
        recorder: Recorder | None = None,
        switchboard: Callable[..., Switchboard] = Switchboard,
    ) -> None:
        self.settings, self._recorder = settings, recorder
        self._gate = Gate(settings, self._listing, self._take)
        super().__init__(board := switchboard(self._run, self._gate, random, now))
        self._gate.board, board.stray = board, self._take
        self.feeder = Feeder(self._send, settings.max_spectators, random)
        self.feeder.places = Places(settings, self._gate.host, board.complain)
        self.feeder.trusts_relays = bool(settings.tree_secret)
        self.feeder.chat, self._booth = settings.chat, Booth(board, self._gate, settings)
        self.programme: Programme | None = None
        self._introducer = Introducer(self.feeder, random)
        self._me = Contact(
            f"{self.feeder.id:08x}", settings.advertise, settings.port, settings.fingerprint
        )
        self._raw_programme, self._lineage, self._complaint = b"", [self._me], ""
        self._tree, self._counted_at = Tree(), now
        self._caster: Caster | None = None
        self._reel: ReelWriter | None = None
        """Of a relay below another. A master's studios write their own."""
        self._has_started = False
        self.master: Master | None = None
        self._tuner: Tuner | None = None
        if settings.upstream:
            self._tuner = Tuner(
                board,
                settings.upstream,
                settings.known,
                random,
                self,
                id=self.feeder.id,
                relay=True,
            )
            self._tuner.tree_secret = settings.tree_secret
        else:
            self.master = Master(board, settings, random, recorder, self._put_on)
        self._gate.office = Office(board, settings.admin_secret, self._carry_out)
        self._forum = Forum(self.feeder, self._tuner.pass_on if self._tuner else self._booth.remark)

    @property
    def above(self) -> list[str]:
        """Where the nearest relays above are, the furthest first."""
        lease = self._tuner.anchor.lease if self._tuner else None
        if not (lease and lease.answer):
            return []
        named = [(contact.host, contact.port) for contact in self._lineage[1:]]
        places = named if isinstance(lease.path, int) else self.feeder.uphill
        return [printable(str(Address(*place))) for place in reversed(places)]

    @property
    def below(self) -> Children:
        return [
            (
                self._gate.host(path) if isinstance(path, int) else str(Address(*path)),
                (each.offer and each.offer.tree) or Tree(),
            )
            for path, each in self.feeder.relays.items()
        ]

    @property
    def content_bytes(self) -> int:
        return self._board.poured

    def close(self, now: float) -> None:
        if self._tuner:
            self._tuner.close(now)
        if self.master:
            self.master.close()
        if self._recorder:
            self._recorder.close()
            self._recorder = self._reel = None

    def _run(self, now: float) -> float:
        due = now + TICK_SECONDS
        self.feeder.tick(now)
        if now - self._counted_at >= COUNT_SECONDS:
            self._tree, self._counted_at = report(self.feeder.spectators, self.below), now
        if self.master:
            self._air(self.master.tick(now), now)
            self.master.seat.report(self._tree)
            due = min(due, self.master.due)
        elif self._tuner:
            self._follow(self._tuner, now)
        self._read(now)
        if self._caster:
            self._caster.tick(now)
        self._introducer.tick(now)
        self._gate.tick(now)
        self._booth.tick(now)
        return due

    def _carry_out(self, hello: AdminHello) -> Answer:
        """An operator's command. Raises ValueError."""
        programme, master = self.programme, self.master
        if hello.verb == "status":
            return {
                "relay": "master" if master else f"below {self.settings.upstream}",
                "game": programme and programme.game,
                "delay": programme and programme.delay,
                "next_delay": master and master.delay,
                "spectators": self.feeder.spectators,
                "relays_below": len(self.feeder.relays),
            }
        if hello.verb != "delay":
            raise ValueError("this is a relay: it takes status and, if it is the master, delay")
        if not master:
            raise ValueError("the delay is set at the master relay")
        with contextlib.suppress(ValueError):
            if 0 <= (seconds := float(" ".join(hello.words))) <= MAX_DELAY:
                if seconds != master.delay:
                    master.set_delay(seconds, self._board.now)
                return {"done": f"what is played from now on airs {seconds:g} s later"}
        raise ValueError(f"a delay is a number of seconds from 0 to {MAX_DELAY}")

    # Upwards

    def _put_on(self, studio: Studio, now: float) -> None:
        if studio.programme != self._raw_programme:
            self._read(now)
            self._booth.put_on(studio, now)
            self.tuned(read_programme(studio.programme), studio.programme, Stock(), now)
        if studio.pack and studio.public_pack and not self._gate.depot:
            self._stocked(studio.public_pack)
            if studio.pack is not studio.public_pack and self.settings.director_secret:
                self._gate.console_depot = Depot(studio.pack, exhaustive=True)

    def _air(self, packets: list[Packet], now: float) -> None:
        stock = self.feeder.stock
        for packet in packets:
            stock.add(packet, now)
            self.packet(packet, now)
        if stock.cursor is None and (key := stock.skip()):
            self.skipped(key, now)

    def _follow(self, tuner: Tuner, now: float) -> None:
        feeder, lease = self.feeder, tuner.anchor.lease
        tuner.offer = Offer(feeder.id, True, feeder.free, tree=self._tree)
        tuner.tick(now)
        if lease and lease.answer and lease.answer.admitted:
            own = [] if isinstance(lease.path, int) else [lease.path]
            if own and own != feeder.uphill[:1]:
                self._board.note(f"fed by the relay at {Address(*own[0])}")
            feeder.above, feeder.uphill = lease.answer.above, [*own, *lease.answer.others]
            feeder.chat = lease.answer.chat
        if tuner.origin and tuner.origin.refusal:
            self._complain(tuner.origin.refusal.reason)
        elif tuner.anchor.refused:
            self._complain(f"cannot follow {self.settings.upstream}: {tuner.anchor.refused}")

    def _complain(self, text: str) -> None:
        if text != self._complaint:
            self._complaint = text
            self._board.note(text, True)

    def _copy(self, call: Call) -> bool:
        if self.programme and self.hungry:
            write = functools.partial(self._board.pour, call)
            scene = None if self.programme.salt else self.programme.scene  # a sealed pack hides it
            call.tap = Copier(scene, write, self._stocked).received
        return self.hungry

    def _stocked(self, pack: Pack) -> None:
        self._gate.depot = Depot(pack, exhaustive=True)
        if self._reel:
            self._reel.pack(pack)

    # As a tuner's audience

    @property
    def hungry(self) -> bool:
        return bool(self.programme and self.programme.scene and not self._gate.depot)

    def tuned(self, programme: Programme, raw: bytes, stock: Stock, now: float) -> None:
        self.programme, self._raw_programme, self.feeder.stock = programme, raw, stock
        self._gate.reset(now)
        settings = self.settings
        self._board.note(f"broadcasting {printable(programme.game)}, {programme.delay:g} s late")
        if settings.group:
            self._caster = settings.caster(raw, settings.group, self._cast, settings.parity)
            invite = Address(*settings.group, fingerprint=programme.key.hex()).invite
            self._board.note(f"to watch by multicast alone: {invite}")
        if self._recorder and not self.master:
            self._reel, self._has_started = self._recorder.programme(raw), False

    def listed(self, call: Call, listing: Listing, now: float) -> bool:
        assert call.address
        if any(contact.name == self._me.name for contact in listing.lineage):
            self._complain(f"refused a loop: {call.address} gets its broadcast from this relay")
            return False
        above = (contact.address(call.address) for contact in listing.lineage[:31])
        self._lineage = [self._me]
        for contact, address in zip(listing.lineage, above, strict=False):
            self._lineage.append(
                Contact(contact.name, address.host, address.port, contact.fingerprint)
            )
        return listing.content and listing.programme == self._raw_programme and self._copy(call)

    def packet(self, packet: Packet, now: float) -> None:
        self.feeder.publish(packet)
        if packet.kind == Kind.KEY and (key := self.feeder.stock.key(packet.chunk)):
            if self._caster:
                self._caster.key(key, now)
            if self._reel:
                self._reel.signed(key)

    def skipped(self, key: list[Packet], now: float) -> None:
        if self._reel:
            if self._has_started:
                self._reel.gap()
            self._reel.start_at(key)
        self._has_started = True

    def met(self, meet: Meet, place: Place, now: float) -> None:
        """Relays are not introduced to anyone."""

    # Downwards

    def _read(self, now: float) -> None:
        for chunk in self.feeder.stock.read():
            if self._caster:
                self._caster.chunk(chunk, now)
            if self._reel:
                self._reel.signed(chunk)

    def _listing(self) -> Listing:
        content, sharers = self._gate.depot is not None, self._introducer.has_content
        return Listing(self._raw_programme, self._lineage, self.settings.group, content, sharers)

    def _take(self, data: bytes, path: Path, now: float) -> None:
        if not data or data[0] != Kind.WORD:
            if self._tuner and not isinstance(path, int):
                self._tuner.take(data, path, now)
        elif word := read_word(data):
            if (subscriber := self.feeder.hear(word, path, now)) and isinstance(word, Ask):
                self._introducer.hear(subscriber, word, now)
            elif isinstance(word, Say):
                self._forum.hear(word, path, self._gate.host(path), now)
            elif self._tuner:
                self._tuner.hear(word, now)

    def _send(self, data: bytes, paths: Sequence[Path]) -> None:
        places = cast("Sequence[Place]", paths)
        if int in map(type, paths):
            places = [path for path in paths if not isinstance(path, int)]
            for path in paths:
                if isinstance(path, int):
                    self._gate.carry(data, path)
        self._board.act(Fanout(data, places))

    def _cast(self, data: bytes, group: Place) -> None:
        self._board.act(Datagram(data, group))
