"""Faults that make one mirror's copy differ from the others', each with its own check."""

import copy
import itertools
from collections.abc import Callable
from random import Random
from typing import Any

from gameod.classes import field_types
from gameod.server.simulation.settled_timeline import SettledTimeline
from gameod.space import Dice
from gameod.testing.cluster import Cluster
from gameod.testing.history import Violation

NOTICE_SECONDS = 20.0
"""The deadline for a refusal or a repair, on the worst links of a story."""


def restart_oddly(cluster: Cluster, name: str, random: Random) -> str:
    """A mirror starts with another game or setting, is refused, and starts again as it should."""
    other = copy.copy(cluster.game)
    vars(other)["version"] = f"{other.version}, edited"
    oddities: list[tuple[dict[str, Any], str]] = [
        ({"game": other}, "version"),
        ({"password": "a password of its own"}, "--password-file"),
        ({"max_rooms": 1}, "--max-rooms"),
    ]
    settings, word = random.choice(oddities)
    cluster.kill(name)
    host = cluster.start(name, **settings)
    peers = host.node.room.failover.peers

    def answered() -> bool:
        return bool(peers.linked) or any(word in note.text for note in host.notes)

    others = [other for other in cluster.mirrors if other != name]
    reachable = any(_clear(cluster, [name, other]) for other in others)
    if not cluster.network.run_until(answered, NOTICE_SECONDS if reachable else 1) and reachable:
        raise Violation(f"mirror {name} did not say that its {word} differs")
    if peers.linked:
        raise Violation(f"mirror {name} was linked to, although its {word} differs")
    cluster.kill(name)
    cluster.start(name)
    return f"restart {name} with another {word}, and then as it was"


def can_corrupt(cluster: Cluster) -> bool:
    """Whether there is a sound mirror to compare with."""
    return len(cluster.mirrors) > 1 and cluster.whole() and _clear(cluster, list(cluster.mirrors))


def corrupt(cluster: Cluster) -> str:
    """Change the state of the mirror with the last name, which loses every tie."""
    name = max(cluster.mirrors)
    match = cluster.match(name)
    assert match and match.state
    cluster.history.corrupted.add(match.me)
    field, lasts = _spoil(match.state.timeline)
    if not cluster.network.run_until(
        lambda: cluster.match(name) is not match or not lasts(), NOTICE_SECONDS
    ):
        raise Violation(f"mirror {name} kept its corrupted {field} for {NOTICE_SECONDS:g} s")
    found = [fields for me, _, fields in cluster.history.differences if me == match.me]
    if found and field not in found[0]:
        raise Violation(f"mirror {name} has a corrupted {field}, but named {found[0]}")
    return f"corrupt {field} at {name}"


def check_differences(cluster: Cluster) -> None:
    """No states differed but those that were corrupted, or that saw a corrupted one's body jump."""
    history = cluster.history
    for me, other, fields in history.differences:
        is_corrupted = history.is_corrupted(me) or history.is_corrupted(other)
        if not (is_corrupted or history.has_seen_a_jump(me)):
            raise Violation(f"mirrors {me.name} and {other.name} differ in {', '.join(fields)}")


def _spoil(timeline: SettledTimeline) -> tuple[str, Callable[[], bool]]:
    """Returns the field, and a test that the game has not replaced it. Any game can go on."""
    for name in field_types(type(timeline.world)):
        dice = getattr(timeline.world, name)
        if isinstance(dice, Dice):
            dice.random()
            return f"world.{name}", lambda: getattr(timeline.world, name) is dice  # noqa: B023
    timeline.admin_state.held = not timeline.admin_state.held
    return "the admin state", lambda: True


def _clear(cluster: Cluster, names: list[str]) -> bool:
    links = (cluster.network.conditions(*pair) for pair in itertools.permutations(names, 2))
    return all(link.up and not link.rate for link in links)
