"""Lays what people add to a broadcast over each chunk as it airs."""

from collections.abc import Callable, Iterator

from msgspec.structs import replace

from gameod.broadcast.delivery.chat import ChatQueue
from gameod.broadcast.format.console_protocol import Speech, Withdrawn
from gameod.broadcast.format.cues import Cue
from gameod.broadcast.format.director_orders import (
    MAX_ORDERS,
    HandBack,
    ImageOrder,
    Order,
    Rundown,
    checked,
    end_of,
)
from gameod.broadcast.format.images import PIECE, name_of, pieces
from gameod.broadcast.format.layers import Layers
from gameod.broadcast.format.speech import MAX_BACK, carried
from gameod.broadcast.master.delay_buffer import DelayBuffer

SPARE_CHUNKS = 5
"""An image is whole so long before its cue."""
LOGO_CHUNKS = 5
"""Between two pieces of the logo, once it has gone out whole: 800 bytes a second."""
LAST_SHOT = 10
"""The chunks for which the last order of a console that has gone still holds."""

Contribution = Order | Withdrawn | Speech


def reach_of(order: Order) -> int:
    """The chunk until which it holds if its console goes."""
    return max(end_of(order), order.chunk + LAST_SHOT)


class Mixer:
    """`tell_standby` is given each contribution that it takes."""

    def __init__(
        self,
        delay_buffer: DelayBuffer,
        tell_standby: Callable[[Contribution], None],
        now: float,
        logo: bytes,
    ) -> None:
        self._tell_standby = tell_standby
        self._logo_name, self._logo_pieces = logo and name_of(logo), pieces(logo)
        self._logo_sent = 0
        self.delay_buffer, self.rundown = delay_buffer, Rundown()
        self.chat_queue = ChatQueue(delay_buffer.signer.lock, now)
        self._cue: Cue | None = None
        self._speech: dict[int, bytes] = {}
        self._sent: dict[ImageOrder, int] = {}
        """How many pieces of each image have gone out."""

    def order(self, order: Order) -> Order:
        """Returns it as it will air: at once, if it is late. Raises ValueError for the user."""
        if order.chunk > self.delay_buffer.cut:
            raise ValueError("an order cannot be for a part of the match that is still to come")
        if len(self.rundown.orders) >= MAX_ORDERS:
            raise ValueError(f"at most {MAX_ORDERS} orders can wait")
        order = replace(checked(order), chunk=max(order.chunk, self.delay_buffer.aired))
        self.add(order)
        return order

    def speak(self, speech: Speech) -> bool:
        """Returns whether it has come in time."""
        if timely := self.delay_buffer.aired - MAX_BACK <= speech.chunk <= self.delay_buffer.cut:
            self.add(speech)
        return timely

    def add(self, contribution: Contribution) -> None:
        if isinstance(contribution, Speech):
            self._speech[contribution.chunk] = contribution.data
        elif isinstance(contribution, Withdrawn):
            self.rundown.remove(contribution.order)
        else:
            self.rundown.add(contribution)
        self._tell_standby(contribution)

    def snapshot(self) -> Iterator[Contribution]:
        yield from self.rundown.orders
        yield from (Speech(chunk, data) for chunk, data in self._speech.items())

    def take_over(self) -> None:
        """The consoles went with the other master. Their orders still air, and then lapse."""
        aired, orders = self.delay_buffer.aired, self.rundown.orders
        self.chat_queue.first_chunk = max(aired - 1, 0)
        if orders and not isinstance(orders[-1], HandBack):
            self.add(HandBack(max(aired, *map(reach_of, orders))))

    def mix(self, number: int, automatic: Layers) -> Layers:
        self.rundown.forget(number)
        cue = self.rundown.cue(number, self.delay_buffer.cue)
        piece, whole = self._image(number)
        if not whole:
            cue = replace(cue, image=b"")
        cue, piece = replace(cue, logo=self._logo_name), piece or self._logo_piece(number)
        given = cue if automatic.cue or cue != self._cue else None
        self._cue = cue
        return Layers(given, self._voice(number), self.chat_queue.remarks(), piece)

    def _logo_piece(self, number: int) -> bytes:
        count = len(self._logo_pieces)
        if not count or (self._logo_sent >= count and number % LOGO_CHUNKS):
            return b""
        self._logo_sent += 1
        return self._logo_pieces[self._logo_sent % count]

    def _voice(self, number: int) -> bytes:
        """One piece of speech a chunk, whenever it came, so the voice's rate is bounded."""
        for chunk in range(number - MAX_BACK, number + 1):
            if speech := self._speech.pop(chunk, None):
                return carried(speech, number - chunk)
        return b""

    def _image(self, number: int) -> tuple[bytes, bool]:
        """The piece to send, and whether the image that is due has been sent whole."""
        shown = self.rundown.in_force(number).get(ImageOrder)
        self._sent = {
            order: self._sent.get(order, 0)
            for order in self.rundown.orders
            if isinstance(order, ImageOrder) and order.file
            if order.chunk - number <= len(order.file) // PIECE + SPARE_CHUNKS
        }
        short = [order for order, sent in self._sent.items() if sent * PIECE < len(order.file)]
        again = [order for order in self._sent if order == shown and number % 2]
        if not (short or again):
            return b"", True
        order = (short or again)[0]
        parts, sent = pieces(order.file), self._sent[order]
        self._sent[order] += 1
        return parts[sent % len(parts)], shown not in short
