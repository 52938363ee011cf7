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
    """A bot of some skill, or with a skill of 0 a person who repeats `commands` and `actions`."""

    joins: int
    stays: int | None
    mirror: str
    skill: int
    commands: tuple[Any, ...]
    every: int
    actions: tuple[Any, ...] = ()

    def action(self, tick: int) -> Any | None:
        return self._turn(self.actions, tick)

    def command(self, tick: int) -> Any | None:
        return self._turn(self.commands, tick)

    def _turn(self, choices: tuple[Any, ...], tick: int) -> Any | None:
        turn, rest = divmod(tick - self.joins, self.every)
        return choices[turn % len(choices)] if choices and not rest else None

    def told(self, name: str, end: int) -> str:
        who = f"a bot of skill {self.skill}" if self.skill else "a person"
        text = f"tick {self.joins}: {name}, {who}, joins mirror {self.mirror}"
        pace = "each tick" if self.every == 1 else f"every {self.every} ticks"
        for verb, sent in ("sends", self.commands), ("acts with", self.actions):
            if sent and not self.skill:
                text += f", and {pace} {verb} {', then '.join(map(repr, sent))}"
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
