"""What happens in one run of the author's check, and what can go wrong in it."""

from typing import Any

from attrs import frozen

MIRRORS = "abc"
EDGES = -(2**63), -(2**31), 2**31, 2**63 - 1, 2**64 - 1
"""Integers that the network can carry, at which a careless game overflows."""


class Fault(Exception):
    """The game broke a promise, by this tick. `pruned` says that the links had a part in it."""

    def __init__(self, tick: int, text: str, pruned: bool = False) -> None:
        super().__init__(text)
        self.tick, self.pruned = tick, pruned


@frozen
class Visitor:
    """A bot of some skill, or with a skill of 0 a person who sends `commands` over and over."""

    joins: int
    stays: int | None
    mirror: str
    skill: int
    commands: tuple[Any, ...]
    every: int

    def command(self, tick: int) -> Any | None:
        turn, rest = divmod(tick - self.joins, self.every)
        return self.commands[turn % len(self.commands)] if self.commands and not rest else None

    def told(self, name: str, end: int) -> str:
        who = f"a bot of skill {self.skill}" if self.skill else "a person"
        text = f"tick {self.joins}: {name}, {who}, joins mirror {self.mirror}"
        if self.commands and not self.skill:
            pace = "each tick" if self.every == 1 else f"every {self.every} ticks"
            text += f", and {pace} sends {', then '.join(map(repr, self.commands))}"
        if self.stays and self.joins + self.stays <= end:
            text += f", and leaves at tick {self.joins + self.stays}"
        return text


@frozen
class Story:
    visitors: tuple[Visitor, ...]
    seed: int
    delay: int
    """The ticks by which the settled timeline lags the live one."""
    backlog: int
    """The ticks in a range that is pruned."""
    lag: int
    """The ticks by which a mirror that prunes has yet to hear the others."""

    def told(self, end: int, pruned: bool) -> list[str]:
        lines = [f"the game starts with seed {self.seed}"]
        if self.delay:
            lines.append(f"homes learn what is settled {self.delay} ticks late")
        if pruned:
            lines.append(
                f"mirrors prune {self.backlog} ticks at a time, and hear {self.lag} ticks late"
            )
        came = [visitor for visitor in self.visitors if visitor.joins <= end]
        lines += [visitor.told(f"p{number}", end) for number, visitor in enumerate(came, 1)]
        return [*lines, f"tick {end}: the check fails"]
