"""What a benchmark's spectator does on any transport: hold a lease, and count missed packets."""

from gameod.broadcast.format.packets import PacketKind, unbundled
from gameod.broadcast.format.subscription_protocol import (
    TAG_BYTES,
    Answer,
    Ask,
    Cookie,
    read_control,
    write_control,
)


class LeaseHolder:
    def __init__(self):
        self._nonce, self._cookie = id(self).to_bytes(TAG_BYTES), bytes(TAG_BYTES)
        self.admitted = False
        self.seq = self.missed = 0

    def take(self, data):
        """A datagram from the relay."""
        if data[0] == PacketKind.BUNDLE:
            for packet in unbundled(data):
                self.take(packet)
        elif data[0] == PacketKind.CHUNK:
            seq = int.from_bytes(data[3:7])
            self.missed += self.seq and abs(seq - self.seq - 1)
            self.seq = seq
        elif isinstance(message := read_control(data), Cookie):
            self._cookie = message.cookie
        elif isinstance(message, Answer):
            self.admitted = message.admitted and message.nonce == self._nonce

    def renewal(self):
        return write_control(Ask(self._nonce, self._cookie, fed=True, standby=0))

    def has_all(self, due):
        """Whether it has missed no packet, from its first to the one with this `seq`."""
        return self.admitted and not self.missed and self.seq >= due
