"""Event senders that do less against loss than gameod's, to compare it with."""

from gameod.net.link.link import Link
from gameod.server.events.event_sender import EventSender
from gameod.server.events.packer import Packer


class ResendOnGap(EventSender):
    """Repeats nothing unasked: a range goes again once later ones are acknowledged."""

    def __init__(self, link: Link, packer: Packer, now: float) -> None:
        super().__init__(link, packer, now)
        link.repeats = False


class ResendOnTimeout(ResendOnGap):
    """Takes no notice of a gap either."""

    def __init__(self, link: Link, packer: Packer, now: float) -> None:
        super().__init__(link, packer, now)
        link.wait_for_timeouts = True


SENDERS = {"repeat": EventSender, "gap": ResendOnGap, "timeout": ResendOnTimeout}
