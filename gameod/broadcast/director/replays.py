"""Which moment to show again in a lull, and its timing: slow, frozen, in reverse, and on."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from gameod.broadcast.director.lookahead import Lookahead, Moment
from gameod.broadcast.director.schedule import chunks
from gameod.broadcast.director.taste import Taste
from gameod.broadcast.format.cues import CameraShot, Clip, Cue, Framing
from gameod.broadcast.format.director_orders import REPLAY_REACH

FRESH_CHUNKS = 60
"""What was shown live is not worth showing again after this."""
BEFORE, AFTER = 6, 2
"""Chunks of the match around the moment."""
BRINK = 0.3
"""So many chunks before the moment, a decisive replay freezes."""
MOST_CREDIT = 50
"""Chunks. A long lull must not pay for a long run of replays."""
RESERVE = MOST_CREDIT / 3
"""The credit that a replay of what was seen well must leave, for a moment that is missed."""


class PlannedReplay(NamedTuple):
    """A moment, and the cues that show it again."""

    moment: Moment
    cues: list[Cue]
    end: int


class Replayer:
    """Live time earns credit and a replay spends it, which holds replays to their share."""

    def __init__(self, taste: Taste) -> None:
        self._rules, self._shortest = taste.replays, chunks(taste.cuts.shortest)
        self._credit = 0.0

    def earn(self) -> None:
        """Once a chunk."""
        self._credit = min(self._credit + self._rules.share, MOST_CREDIT)

    def choose(self, lookahead: Lookahead, now: int, free: float) -> PlannedReplay | None:
        """One that is over by the chunk `free`. What was missed live comes before the rest.

        A moment is replayed within its own round or not at all, so never over a countdown.
        """
        rules, moments = self._rules, lookahead.moments
        past = [m for m in moments if m.at + AFTER < now and not (m.replayed or m.aftermath)]
        past.sort(key=lambda m: (m.weight < rules.decisive, m.seen, m.seen_well, -m.weight, m.at))
        for moment in past:
            decisive = moment.weight >= rules.decisive
            stale = moment.seen and now - moment.at > FRESH_CHUNKS
            if stale or moment.weight < (rules.seen if moment.seen_well else rules.missed):
                continue
            until = min(free, lookahead.break_after(moment.at))
            for replay in self._versions(moment, now, room=until - now):
                length = replay.end - now
                needed = 1e-9 if decisive else length + moment.seen_well * RESERVE
                if replay.end <= until and self._credit >= needed and _is_still_kept(replay):
                    self._credit, moment.replayed = self._credit - length, True
                    return replay
        return None

    def _versions(self, moment: Moment, now: int, room: float) -> Iterator[PlannedReplay]:
        """The longest first. Each part is a speed and the chunks that it lasts."""
        rules, speed = self._rules, self._rules.speed
        start = max(moment.at - BEFORE, moment.life.start, 0)
        if moment.weight >= rules.decisive:
            approach = math.floor((moment.at - BRINK - start) / speed)
            back = min(chunks(rules.reverse), math.floor(approach * speed))
            parts = [(speed, approach), (0, chunks(rules.freeze)), (-1, back)]
            parts.append((speed, math.ceil((back + BRINK + AFTER) / speed)))
            if approach > 0:
                yield self._timed(moment, now, moment.at - BRINK - approach * speed, parts)
        length = moment.at + AFTER - start
        if not moment.obscure:
            yield self._timed(moment, now, start, [(speed, math.ceil(length / speed))])
        if moment.weight >= rules.decisive and self._shortest <= room < length / speed:
            yield self._timed(moment, now, start, [(min(length / room, 1), int(room))])
        if not moment.seen_well:
            quick = min(max(length / self._shortest, speed), 1)
            yield self._timed(moment, now, start, [(quick, math.ceil(length / quick))])

    def _timed(
        self, moment: Moment, now: int, start: float, parts: list[tuple[float, int]]
    ) -> PlannedReplay:
        cues, at, since = [], round(100 * start), now
        for speed, length in parts:
            if length:
                cues.append(Cue(since, CameraShot(Framing.CHASE), Clip(at, round(100 * speed))))
                at, since = at + round(100 * speed) * length, since + length
        return PlannedReplay(moment, cues, max(since, now + self._shortest))


def _is_still_kept(replay: PlannedReplay) -> bool:
    oldest = min(cue.shown(cue.since) for cue in replay.cues)
    return oldest >= max(replay.end - REPLAY_REACH, 0)
