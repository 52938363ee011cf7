"""Settles which of two masters is on the air, and which is its standby.

Two that can talk settle it between them: one that is on the air stays there. Two that have lost
each other both stop, and the mirrors elect one. So two never sign for one broadcast.
"""

import hmac
import math
import unicodedata
from random import Random

from gameod.broadcast.format.subscription_protocol import ChatLine
from gameod.broadcast.master.election import Election
from gameod.broadcast.master.master import Master
from gameod.broadcast.master.replication import Follower, Leader, ReplicationStream
from gameod.broadcast.settings import RelaySettings
from gameod.net.address import Address, numeric
from gameod.net.dialler import Backoff, ForwardingDialler
from gameod.net.endpoint import Endpoint, TlsConnection
from gameod.net.handshake import Contact, Farewell
from gameod.net.message import Malformed, Message
from gameod.net.node import Place
from gameod.net.text import printable
from gameod.protocol.master_standby import StandbyHello, Standing, prove_password, prove_standby
from gameod.protocol.mirror_master import AirClaim

REDIAL = Backoff(0.5, refused=2)
START_SECONDS = 3.0
"""A master without a broadcast begins one when it has heard nothing of the other for so long."""
HEAD_START_SECONDS = 0.5
"""The standby asks for votes so much later, so that a master that is alive stays on the air."""
ELECTION_SECONDS = 30.0
"""After so long without a majority either way, the broadcast is given up."""
SAME_AGE_SECONDS = 5.0
"""Two shows whose ages differ by less may each seem the older, so their ranks decide."""
TOKEN_BYTES = 16
PATIENT_DIALS = 6
"""The other takes this one as its standby only when it has dialled back, within so many dials."""


class Pairing:
    def __init__(
        self,
        endpoint: Endpoint,
        settings: RelaySettings,
        other: Address,
        master: Master,
        random: Random,
    ) -> None:
        self._endpoint, self._settings = endpoint, settings
        self.master, self._random, self._other = master, random, other
        self.standing = Standing.IDLE
        self.contact: Contact | None = None
        self.place: Place | None = None
        """Where the audience finds the other master, once that has proved the secret."""
        self.complaint = ""
        """Why the two last could not pair, unless they have since."""
        self._rank = random.randbytes(TOKEN_BYTES)
        self._other_rank = b""
        """Of the process that last answered at the other's address. No third is paired with."""
        self._turned_down = 0
        self._id = self._offered_id = b""
        self._stream: ReplicationStream | None = None
        self._election: Election | None = None
        self._has_whole_copy = False
        self._start_at = endpoint.now + START_SECONDS
        self._said = Standing.IDLE
        """In the last hello that it dialled with."""
        self._dialler = ForwardingDialler(endpoint, other, None, REDIAL)
        self._dialler.handler = self
        self._closed = False

    @property
    def is_on_air(self) -> bool:
        return self.standing is Standing.ON_AIR

    @property
    def should_feed(self) -> bool:
        """If not, it answers no subscriber, so that they go to the other as from a dead master."""
        return self.standing not in (Standing.IDLE, Standing.UNSURE_MASTER)

    @property
    def is_in_step(self) -> bool:
        """Whether the standby could take over now."""
        return self._stream is not None and self._stream.is_in_step

    @property
    def summary(self) -> str:
        """For an operator."""
        if self.is_on_air:
            return f"master, with {'a' if self.is_in_step else 'no'} standby at {self._other}"
        if self.standing is Standing.STANDBY:
            return f"standby{'' if self.is_in_step else ', not yet in step,'} for {self._other}"
        if self.standing is Standing.IDLE:
            return f"waiting for the master at {self._other}"
        return f"has lost the master at {self._other}, and is asking the mirrors who goes on"

    def hear_chat(self, line: ChatLine, now: float) -> None:
        if isinstance(self._stream, Follower):
            self._stream.pass_on(line)
        else:
            self.master.hear_chat(line, now)

    def tick(self, now: float) -> None:
        """Call it after the master's own, so that what that has done is sent at once."""
        if self._closed:
            return
        if self.is_on_air and self.contact:
            self.master.name_standby(self.contact)
        if stream := self._stream:
            stream.tick(now)
            if stream.loss:
                self._lose(stream, now)
        if self._election:
            self._count_votes(self._election, now)
        if self.standing is Standing.IDLE and now >= self._start_at:
            self._go_on_air(now)
        if not self._stream:
            self._dialler.dial(now)

    def close(self, now: float) -> None:
        self._closed = True
        self._dialler.disconnect()
        self._end_election()
        if self._stream:
            self._stream.resign(now)

    # Changes of standing

    def _lose(self, stream: ReplicationStream, now: float) -> None:
        self._stream = None
        if isinstance(stream, Leader) and not stream.is_followed:
            return
        was_standby = self.standing is Standing.STANDBY
        whom = "master" if was_standby else "standby"
        self._endpoint.log(f"lost the {whom} at {self._other}: {stream.loss}", warning=True)
        self._has_whole_copy = stream.is_in_step or stream.has_resigned
        if stream.has_resigned:
            self._go_on_air(now)
            return
        if isinstance(stream, Leader):
            electorates = stream.electorates
        elif stream.voters:
            electorates = {stream.voters}
        else:  # the master may count among other mirrors, so only a new broadcast is safe
            electorates, self._has_whole_copy = {self.master.mirror_connection.mirrors}, False
        self.standing = Standing.UNSURE_STANDBY if was_standby else Standing.UNSURE_MASTER
        self._election = Election(
            self._endpoint,
            self._settings,
            AirClaim(self._id, is_standby=was_standby),
            electorates,
            paired_at=stream.paired_at,
            begins_at=now + (HEAD_START_SECONDS if was_standby else 0),
        )

    def _count_votes(self, election: Election, now: float) -> None:
        election.tick(self.master.mirror_connection.addresses, now)
        if election.is_won:
            self._go_on_air(now)
        elif election.is_lost:
            self._endpoint.log(f"the mirrors have chosen the master at {self._other}", warning=True)
            self._step_down(start_at=math.inf)
        elif now - election.begins_at > ELECTION_SECONDS:
            self._endpoint.log(
                "no majority of the mirrors has voted: the broadcast ends", warning=True
            )
            self._step_down(start_at=now)

    def _go_on_air(self, now: float) -> None:
        master = self.master
        self._end_election()
        self.standing = Standing.ON_AIR
        if master.is_active:
            master.journal.release()
            return
        if not self._has_whole_copy:
            master.step_down()
        has_copy = bool(master.delay_buffers)
        self._endpoint.log("taking over the broadcast" if has_copy else "this is the master")
        master.take_over(now)

    def _step_down(self, start_at: float) -> None:
        self._end_election()
        if self._stream:
            self._stream.end("this one has stepped down")
            self._stream = None
        self.master.step_down()
        self.standing, self._start_at = Standing.IDLE, start_at

    def _end_election(self) -> None:
        if self._election:
            self._election.close()
            self._election = None

    # Greetings

    def admit(self, connection: TlsConnection, hello: StandbyHello, now: float) -> None:
        """The other has dialled."""
        if not self._is_proved(connection, hello, dialler=True):
            self._endpoint.warn(f"refused {connection.security.host}: wrong secret", now)
            reason = "wrong secret: the two masters need one --secret-file"
            self._endpoint.disconnect(connection, Farewell(reason))
            return
        is_other = hello.rank == self._other_rank
        leads = is_other and self._meet(connection, hello, now) and self._should_lead(hello, now)
        if leads:
            self._offered_id = self._random.randbytes(TOKEN_BYTES)
        self._endpoint.send(connection, self._hello(connection, now, leads))
        if leads:
            self._stream = Leader(self._endpoint, connection, self.master, self._followed, now)
        else:
            self._endpoint.disconnect(connection)

    def secured(self, connection: TlsConnection, now: float) -> None:
        self._said = self.standing
        self._endpoint.send(connection, self._hello(connection, now))

    def message_received(self, connection: TlsConnection, message: Message, now: float) -> None:
        if not isinstance(message, StandbyHello):
            raise Malformed("not a master's answer")
        if not self._is_proved(connection, message, dialler=False):
            self._dialler.failed(connection, Farewell("it does not know the secret"), now)
            return
        self._other_rank = message.rank
        suits = self._meet(connection, message, now)
        is_as_said = self.standing in (self._said, Standing.IDLE) and not self._stream
        if suits and message.leads and is_as_said:
            self._follow(connection, message, now)
            return
        self._dialler.disconnect()
        self._dialler.back_off(now)
        is_waiting = suits and (self.standing, message.standing) == (Standing.IDLE, Standing.ON_AIR)
        self._turned_down = self._turned_down + 1 if is_waiting else 0
        if self._turned_down > PATIENT_DIALS:
            self._complain("it does not reach this master at the address of its own --standby")

    def failed(self, connection: TlsConnection, farewell: Farewell, now: float) -> None:
        self._complain(farewell.reason)

    def _hello(self, connection: TlsConnection, now: float, leads: bool = False) -> StandbyHello:
        settings, binding = self._settings, connection.security.binding
        return StandbyHello(
            proof=prove_standby(settings.secret, binding, dialler=connection.address is not None),
            password_proof=self._password_proof(binding),
            room=settings.servers[0].room.lower(),
            fingerprint=settings.fingerprint,
            rank=self._rank,
            standing=self.standing,
            age=self._age(now),
            pairing=self._offered_id if leads else self._id,
            leads=leads,
        )

    def _password_proof(self, binding: bytes) -> bytes:
        password = unicodedata.normalize("NFC", self._settings.password)
        return prove_password(self._settings.secret, password, binding)

    def _age(self, now: float) -> float:
        began_at = self.master.show_began_at
        return 0 if began_at is None else now - began_at

    def _is_proved(self, connection: TlsConnection, hello: StandbyHello, dialler: bool) -> bool:
        proof = prove_standby(self._settings.secret, connection.security.binding, dialler)
        return hmac.compare_digest(hello.proof, proof)

    def _meet(self, connection: TlsConnection, hello: StandbyHello, now: float) -> bool:
        """Take note of a hello that is proved. Returns whether the two suit each other."""
        if hello.rank == self._rank:
            self._complain("that is this relay's own address")
            return False
        self._start_at = now + START_SECONDS
        if hello.password_proof != self._password_proof(connection.security.binding):
            self._complain("the two masters need the same --password-file, or none")
            return False
        if hello.room != self._settings.servers[0].room.lower():
            self._complain(f"it broadcasts another room, {printable(hello.room)}")
            return False
        if not self._stream:
            host, port = self._other.host, self._other.port
            self.contact = Contact("standby", host, port, hello.fingerprint)
            self.place = str(numeric(host) or connection.security.host), port
        if self.standing is hello.standing is Standing.IDLE and self._rank > hello.rank:
            self._go_on_air(now)
        return True

    def _should_lead(self, hello: StandbyHello, now: float) -> bool:
        if self._stream or self._closed:
            return False
        if self.standing is Standing.UNSURE_MASTER:
            # One that has restarted cannot say what it did with the broadcast before it died.
            return hello.standing is Standing.UNSURE_STANDBY and hello.pairing == self._id
        if self.is_on_air and hello.standing is Standing.ON_AIR:
            lead = self._age(now) - hello.age
            return lead > 0 if abs(lead) > SAME_AGE_SECONDS else self._rank > hello.rank
        return self.is_on_air

    def _followed(self, now: float) -> None:
        self._go_on_air(now)
        self._dialler.disconnect()
        self._id, self.complaint = self._offered_id, ""
        self._endpoint.log(f"paired with the standby at {self._other}")

    def _follow(self, connection: TlsConnection, hello: StandbyHello, now: float) -> None:
        self._step_down(start_at=math.inf)
        self._dialler.connection = None
        self.standing, self._id, self.complaint = Standing.STANDBY, hello.pairing, ""
        self._turned_down = 0
        self.master.show_began_at = now - hello.age if hello.age else None
        self._stream = Follower(self._endpoint, connection, self.master, now)
        self._endpoint.log(f"standing by for the master at {self._other}")

    def _complain(self, reason: str) -> None:
        if reason != self.complaint and not self._stream:
            self.complaint = reason
            self._endpoint.log(f"cannot pair with {self._other}: {reason}", warning=True)
