"""What an operator has ordered in one match. Orders are events, so every mirror has the same."""

from attrs import Factory, define

from gameod.wire.events import Order, Verb


@define
class Conduct:
    muted: list[str] = Factory(list)
    """Names, in lower case."""
    roster: list[str] | None = None
    """While it is locked, the only names that may take a seat."""
    held: bool = False
    rules: bytes | None = None
    """For every later round, in place of those that the mirrors were started with."""
    arena: str = ""
    next_arena: str = ""

    def obey(self, order: Order, names: list[str]) -> None:
        """`names` are those of the players who have seats."""
        match order.verb:
            case Verb.MUTE:
                self.muted = sorted({*self.muted, order.text.lower()})
            case Verb.UNMUTE:
                self.muted = [name for name in self.muted if name != order.text.lower()]
            case Verb.LOCK | Verb.UNLOCK:
                self.roster = [name.lower() for name in names] if order.verb is Verb.LOCK else None
            case Verb.HOLD | Verb.START:
                self.held = order.verb is Verb.HOLD
            case Verb.RULES | Verb.RESTART:
                self.rules = order.rules
            case Verb.ARENA:
                self.next_arena = order.text
