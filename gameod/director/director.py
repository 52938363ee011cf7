"""The automatic director: decides, as each chunk airs, what is filmed and when to cut."""

import contextlib
import math
from collections import deque
from collections.abc import Callable
from random import Random

from attrs import define
from msgspec.structs import replace

from gameod.broadcast.cues import Cue, Framing, Shot
from gameod.broadcast.frames import KEY_CHUNKS
from gameod.broadcast.tape import Tape
from gameod.catalog import installed_game
from gameod.director import schedule
from gameod.director.crane import Crane, mark_at, reach_to_hold, surround
from gameod.director.interest import most_interesting
from gameod.director.rehearsal import Previous, Rehearsal, Scene
from gameod.director.replays import KEPT_CHUNKS, Replayer
from gameod.director.schedule import chunks
from gameod.director.scout import Blind, Life, Moment, Scout
from gameod.director.taste import Taste, read_taste
from gameod.game import AnyGame
from gameod.versions import Version, check_version
from gameod.wire.text import printable

SIGHT_BEYOND = 6.0
"""Seconds that it looks ahead beyond its longest shot."""
WIDE_PITCH = 42
OPENING_CHUNKS = 50
"""A wide shot is due for so long after most of the bodies are new."""
MOST_REPLAYS_IN_A_ROW = 2
NOTICED_CHUNKS = 4
"""A moment was seen if the camera had been on it for so long."""


@define
class _Plan:
    """One shot."""

    cues: list[Cue]
    end: int
    cast: tuple[Life, ...] = ()
    moment: Moment | None = None

    @property
    def start(self) -> int:
        return self.cues[0].since

    @property
    def live(self) -> bool:
        return not self.cues[0].clip


def hire(
    name: str,
    complain: Callable[[str], object],
    version: Version | None = None,
    game: AnyGame | None = None,
    taste: Taste | None = None,
) -> "Director":
    """A director for the game that a mirror has named, unless the operator gave the `game`."""
    try:
        game = game or installed_game(name)
        check_version(game, name, version or {}, "the server")
    except Exception as error:  # importing a game runs its code
        game = None
        complain(f"the director has only chase shots: {printable(str(error))[:300]}")
    return Director(game, taste or read_taste(), complain)


class Director:
    """The same frames, with the same look ahead, give the same show."""

    def __init__(
        self, game: AnyGame | None, taste: Taste, complain: Callable[[str], object]
    ) -> None:
        self._taste, self._cuts, self._random = taste, taste.cuts, Random(0)
        self._shortest = chunks(taste.cuts.shortest)
        self._scout = Scout(game, taste.cuts.notable, complain)
        self._rehearsal, self._replayer = (
            Rehearsal(self._scout, taste, self._random),
            Replayer(taste),
        )
        self._plans: deque[_Plan] = deque(maxlen=4)
        """The last is on the air."""
        self._crane = Crane()
        self._previous: Previous | None = None
        self._established = -1
        """The chunk at which the last wide shot ended."""

    def cue(self, tape: Tape, number: int, cut: int) -> Cue:
        """The cue in force at each chunk in turn, from 0. The tape reaches to just before `cut`."""
        scout = self._scout
        while scout.end < min(cut, number + chunks(self._cuts.longest + SIGHT_BEYOND)):
            scout.read(tape.frames[scout.end], number)
        if number % KEY_CHUNKS == 0:
            scout.forget(number - KEPT_CHUNKS)
        self._replayer.earn()
        if self._plans:
            self._revise(self._plans[-1], number)
        if not self._plans or number >= self._plans[-1].end:
            self._plans.append(self._next(number))
        plan = self._plans[-1]
        cue = next(cue for cue in reversed(plan.cues) if cue.since <= number)
        self._watch(plan, cue, number)
        return cue

    def _revise(self, plan: _Plan, now: int) -> None:
        """With little delay, things come into view that the plan did not foresee."""
        end, cuts = plan.end, self._cuts
        own = plan.cast[0] if plan.live and plan.cast else None
        for moment in self._scout.moments:
            if moment.noticed != now or moment.aftermath or (plan.moment and plan.live):
                continue
            if moment.life is own and moment.at < plan.end + self._shortest:
                plan.moment, end = moment, schedule.best_end(moment, cuts)
            elif max(now, plan.start + self._shortest) <= schedule.latest_start(moment, cuts):
                start = schedule.best_start if plan.live else schedule.latest_start
                end = min(end, start(moment, cuts))
        if own and own.end < end:
            filmed = plan.moment and plan.moment.fatal
            end = min(end, math.floor(own.end) + (chunks(cuts.after) + 1 if filmed else 0))
        plan.end = max(end, plan.start + self._shortest)

    def _watch(self, plan: _Plan, cue: Cue, now: int) -> None:
        """Notes what spectators see in this chunk."""
        if plan.live and plan.cast and now - plan.start >= NOTICED_CHUNKS:
            for moment in self._scout.moments:
                moment.seen |= moment.life is plan.cast[0] and now <= moment.at < now + 1
        self._previous, shown = None, cue.shown(now + 1)
        with contextlib.suppress(Blind):
            cast = (life for life in plan.cast if life.start <= shown <= life.end)
            figures = {life.player: self._scout.figure(life, shown) for life in cast}
            self._previous = Previous(cue, self._crane.viewpoint(cue, now + 1, figures))

    def _next(self, now: int) -> _Plan:
        scout, cuts = self._scout, self._cuts
        order = schedule.running_order(scout.moments, now, cuts)
        must = schedule.free_until(order, cuts)
        free = min(schedule.best_start(order[0], cuts), must) if order else math.inf
        if free < now + self._shortest and order[0].life.start <= now:
            return self._replay(now, must) or self._moment(order, now)
        free = max(free, now + self._shortest)
        opening = next((chunk for chunk in scout.openings if chunk > now), math.inf)
        return (
            self._reaction(now, min(free, opening))
            or self._replay(now, must)
            or self._lull(now, free, opening)
        )

    def _moment(self, order: tuple[Moment, ...], now: int) -> _Plan:
        """One shot holds the next moments too, while they have the same subject."""
        cuts, held = self._cuts, [order[0]]
        for later in order[1:]:
            if later.life is not held[0].life or later.at > now + chunks(cuts.longest):
                break
            held.append(later)
        moment, rest = max(held, key=lambda each: each.weight), order[len(held) :]
        end = min(schedule.best_end(held[-1], cuts), schedule.free_until(rest, cuts))
        cues, end = [Cue(now, Shot(Framing.CHASE))], int(max(end, now + self._shortest))
        cast, drama = self._cast(moment, now), min(moment.weight / 100, 1)
        return self._film(Scene(cues, end, cast, self._taste.action, drama, moment.at), moment)

    def _cast(self, moment: Moment, start: float) -> tuple[Life, ...]:
        there = self._scout.alive(start, moment.at - 1e-6)
        return moment.life, *(life for life in there if life.player in moment.actors[1:])

    def _reaction(self, now: int, free: float) -> _Plan | None:
        """Of whoever has just come out of a moment well, such as a winner."""
        for moment in self._scout.moments:
            if moment.aftermath and not moment.seen and 0 < now - moment.at < 2 * self._shortest:
                end = int(min(free, moment.life.end, now + self._shortest + 3))
                if end >= now + self._shortest:
                    moment.seen, cues = True, [Cue(now, Shot(Framing.CHASE))]
                    return self._film(Scene(cues, end, (moment.life,), self._taste.replay, 1))
        return None

    def _replay(self, now: int, free: float) -> _Plan | None:
        recent = list(self._plans)[-MOST_REPLAYS_IN_A_ROW:]
        if not any(plan.live for plan in recent):
            return None
        if not (replay := self._replayer.choose(self._scout.moments, now, free)):
            return None
        moment, cues, end = replay
        cast = self._cast(moment, cues[0].shown(now))
        scene = Scene(cues, end, cast, self._taste.replay, 1, moment.at, moment.seen_well)
        return self._film(scene, moment)

    def _lull(self, now: int, free: float, opening: float) -> _Plan:
        scout, shortest, longest = self._scout, self._shortest, chunks(self._cuts.longest)
        limit = min(free, opening) if opening >= now + shortest else free
        length = self._random.randint((2 * shortest + longest) // 3, longest)
        if limit - now - length < shortest:  # what would be left is too short for a shot
            room = int(limit - now)
            length = room if room <= longest else max(room - shortest, shortest)
        end = now + length
        new = max((c for c in scout.openings if c < now + shortest), default=-math.inf)
        due = new >= max(self._established, now - OPENING_CHUNKS)
        lives = scout.alive(now + (new == now), end) or scout.alive(now, now + shortest)
        if not lives or (due and Framing.OVERHEAD in self._taste.calm):
            return self._wide(now, min(end, now + shortest + 5) if limit > end + shortest else end)
        favour = self._favour(now)
        try:
            height = self._taste.camera.low_scenery
            cast = most_interesting(scout, lives, (now + end) / 2, favour, height)
        except Blind:
            cast = (max(lives, key=lambda life: favour.get(life.player, 1)),)
        return self._film(Scene([Cue(now, Shot(Framing.CHASE))], end, cast, self._taste.calm))

    def _favour(self, now: int) -> dict[int, float]:
        """Those who have just acted matter more, and those just filmed less."""
        favour: dict[int, float] = {}
        for moment in self._scout.moments:
            if 0 < now - moment.at < OPENING_CHUNKS:
                favour |= dict.fromkeys(moment.actors, 1 + min(moment.weight, 100) / 200)
        for plan in self._plans:
            for life in plan.cast[:1]:
                favour[life.player] = favour.get(life.player, 1) / (1 + self._cuts.variety / 2)
        return favour

    def _wide(self, now: int, end: int) -> _Plan:
        scout, shot, self._established = self._scout, Shot(Framing.OVERHEAD), end
        with contextlib.suppress(Blind):
            if lives := scout.alive(end - 1, end - 1):
                x, y, _, radius = surround({k.player: scout.figure(k, end - 1) for k in lives})
                reach = round(10 * reach_to_hold(radius, WIDE_PITCH))
                bearing, sweep = self._random.randrange(45, 135), self._random.choice((-1, 1))
                shot = Shot(Framing.OVERHEAD, (), bearing, WIDE_PITCH, reach, mark_at(x, y), sweep)
        if self._plans and self._plans[-1].cues[0].shot == shot:
            return _Plan(self._plans[-1].cues, end)
        return _Plan([Cue(now, shot)], end)

    def _film(self, scene: Scene, moment: Moment | None = None) -> _Plan:
        try:
            shot, clear = self._rehearsal.best(scene, self._previous)
            if moment:
                moment.obscure = not clear
        except Blind:
            shot = Shot(Framing.CHASE, tuple(life.player for life in scene.cast))
        return _Plan([replace(cue, shot=shot) for cue in scene.cues], scene.end, scene.cast, moment)
