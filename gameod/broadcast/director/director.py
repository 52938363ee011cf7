"""The automatic director: decides, as each chunk airs, what is filmed and when to cut."""

import contextlib
import math
from collections import deque
from collections.abc import Callable
from random import Random

from attrs import define
from msgspec.structs import replace

from gameod.broadcast.director import schedule
from gameod.broadcast.director.camera import CameraRig
from gameod.broadcast.director.interest import most_interesting
from gameod.broadcast.director.lookahead import Blind, Life, Lookahead, Moment
from gameod.broadcast.director.replays import Replayer
from gameod.broadcast.director.schedule import chunks
from gameod.broadcast.director.shot_planner import Previous, ShotPlanner, Subject
from gameod.broadcast.director.taste import Taste, read_taste
from gameod.broadcast.director.wide_shot import ground_in_play, wide_shot
from gameod.broadcast.format.cues import CameraShot, Cue, Framing
from gameod.broadcast.format.director_orders import REPLAY_REACH
from gameod.broadcast.format.frame_store import FrameStore
from gameod.broadcast.format.frames import KEYFRAME_CHUNKS
from gameod.catalog import installed_game
from gameod.game import AnyGame
from gameod.net.text import printable
from gameod.versions import Version, check_version

SIGHT_BEYOND = 6.0
"""Seconds that it looks ahead beyond its longest shot."""
OPENING_CHUNKS = 50
"""A wide shot is due for so long after most of the bodies are new."""
MOST_REPLAYS_IN_A_ROW = 2
NOTICED_CHUNKS = 4
"""A moment was seen if the camera had been on it for so long."""
REMEMBERED_SHOTS = 4
"""Those who were the subject of so many last shots are less likely to be the next."""
FULL_DRAMA_WEIGHT = 100
"""A moment of this weight gets the closest camera, and the most favour for its actors."""
MOST_FAVOUR = 0.5
"""The share by which those who have just acted matter more."""
REACTION_EXTRA, WIDE_EXTRA = 3, 5
"""The chunks by which a reaction and a wide shot outlast the shortest shot."""
WIDE_ASIDE = 6
"""Degrees from the y axis at which a wide shot begins. It turns through that axis."""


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


def _drama(moment: Moment) -> float:
    return min(moment.weight / FULL_DRAMA_WEIGHT, 1)


def make_director(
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
        self._taste = taste
        self._cuts = taste.cuts
        self._random = Random(0)
        self._shortest = chunks(taste.cuts.shortest)
        self._lookahead = Lookahead(game, taste.cuts.notable, complain)
        self._shot_planner = ShotPlanner(self._lookahead, taste, self._random)
        self._replayer = Replayer(taste)
        self._plans: deque[_Plan] = deque(maxlen=REMEMBERED_SHOTS)
        """The last is on the air."""
        self._rig = CameraRig()
        self._previous: Previous | None = None
        self._established = -1
        """The chunk at which the last wide shot ended."""

    def cue(self, frame_store: FrameStore, number: int, cut: int) -> Cue:
        """The cue in force at each chunk in turn, from any. Frames before `cut` may be read."""
        lookahead = self._lookahead
        if lookahead.end < number:
            lookahead.begin_at(number, frame_store.state_before(number))
        while lookahead.end < min(cut, number + chunks(self._cuts.longest + SIGHT_BEYOND)):
            lookahead.read(frame_store.frames[lookahead.end], number)
        if number % KEYFRAME_CHUNKS == 0:
            lookahead.forget(number - REPLAY_REACH)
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
        for moment in self._lookahead.moments:
            if moment.noticed != now or moment.aftermath or (plan.moment and plan.live):
                continue
            if moment.life is own and moment.at < plan.end + self._shortest:
                plan.moment, end = moment, schedule.best_end(moment, cuts)
            elif max(now, plan.start + self._shortest) <= schedule.latest_start(moment, cuts):
                start = schedule.best_start if plan.live else schedule.latest_start
                end = min(end, start(moment, cuts))
        if own and own.end < end:
            filmed = plan.moment and plan.moment.at <= own.end
            end = min(end, math.floor(own.end) + (chunks(cuts.after) + 1 if filmed else 0))
        plan.end = max(end, plan.start + self._shortest)
        if plan.moment and not plan.live:
            plan.end = int(min(plan.end, max(self._lookahead.break_after(plan.moment.at), now)))

    def _watch(self, plan: _Plan, cue: Cue, now: int) -> None:
        """Notes what spectators see in this chunk."""
        if plan.live and plan.cast and now - plan.start >= NOTICED_CHUNKS:
            for moment in self._lookahead.moments:
                moment.seen |= moment.life is plan.cast[0] and now <= moment.at < now + 1
        self._previous, shown = None, cue.shown(now + 1)
        with contextlib.suppress(Blind):
            cast = (life for life in plan.cast if life.start <= shown <= life.end)
            actors = {life.player: self._lookahead.actor(life, shown) for life in cast}
            self._previous = Previous(cue, self._rig.viewpoint(cue, now + 1, actors))

    def _next(self, now: int) -> _Plan:
        lookahead, cuts = self._lookahead, self._cuts
        order = schedule.running_order(lookahead.moments, now, cuts)
        must = schedule.free_until(order, cuts)
        free = min(schedule.best_start(order[0], cuts), must) if order else math.inf
        if free < now + self._shortest and order[0].life.start <= now:
            return self._replay(now, must) or self._moment(order, now)
        free = max(free, now + self._shortest)
        opening = next((chunk for chunk in lookahead.openings if chunk > now), math.inf)
        return (
            self._reaction(now, min(free, max(opening, now + self._shortest)))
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
        if any(each.aftermath and each.at == held[-1].at for each in self._lookahead.moments):
            end = min(end, schedule.earliest_end(held[-1], cuts))  # on to the winner
        cues, end = [Cue(now, CameraShot(Framing.CHASE))], int(max(end, now + self._shortest))
        cast = self._cast(moment, now)
        drama = _drama(moment)
        return self._film(Subject(cues, end, cast, self._taste.action, drama, moment.at), moment)

    def _cast(self, moment: Moment, start: float) -> tuple[Life, ...]:
        there = self._lookahead.alive(start, moment.at - 1e-6)
        return moment.life, *(life for life in there if life.player in moment.actors[1:])

    def _reaction(self, now: int, free: float) -> _Plan | None:
        """Of whoever has just come out of a moment well, such as a winner."""
        for moment in self._lookahead.moments:
            if moment.aftermath and not moment.seen and 0 < now - moment.at < 2 * self._shortest:
                is_hurried = self._lookahead.break_after(moment.at) < now + 3 * self._shortest
                end = now + self._shortest + (0 if is_hurried else REACTION_EXTRA)
                end = int(min(free, moment.life.end + chunks(self._cuts.after), end))
                if end >= now + self._shortest:
                    moment.seen, cues = True, [Cue(now, CameraShot(Framing.CHASE))]
                    return self._film(Subject(cues, end, (moment.life,), self._taste.replay, 1))
        return None

    def _replay(self, now: int, free: float) -> _Plan | None:
        recent = list(self._plans)[-MOST_REPLAYS_IN_A_ROW:]
        if not any(plan.live for plan in recent):
            return None
        if not (replay := self._replayer.choose(self._lookahead, now, free)):
            return None
        moment, cues, end = replay
        cast = self._cast(moment, cues[0].shown(now))
        subject = Subject(cues, end, cast, self._taste.replay, 1, moment.at, moment.seen_well)
        return self._film(subject, moment)

    def _lull(self, now: int, free: float, opening: float) -> _Plan:
        lookahead, shortest, longest = self._lookahead, self._shortest, chunks(self._cuts.longest)
        limit = min(free, opening) if opening >= now + shortest else free
        length = self._random.randint((2 * shortest + longest) // 3, longest)
        if limit - now - length < shortest:  # what would be left is too short for a shot
            room = int(limit - now)
            length = room if room <= longest else max(room - shortest, shortest)
        end = now + length
        new = max((c for c in lookahead.openings if c < now + shortest), default=-math.inf)
        due = new >= max(self._established, now - OPENING_CHUNKS) or self._is_wide_due(now)
        lives = lookahead.alive(now + (new == now), end) or lookahead.alive(now, now + shortest)
        if not lives or (due and Framing.OVERHEAD in self._taste.calm):
            if limit > end + shortest:
                end = min(end, now + shortest + WIDE_EXTRA)
            return self._wide(now, end)
        favour = self._favour(now)
        try:
            height = self._taste.camera.low_scenery
            cast = most_interesting(lookahead, lives, (now + end) / 2, favour, height)
        except Blind:
            cast = (max(lives, key=lambda life: favour.get(life.player, 1)),)
        likes = self._taste.calm
        if self._is_duel(now, lives):
            cast = cast[0], next(life for life in lives if life is not cast[0])
            was_two_shot = self._plans[-1].cues[0].shot.framing is Framing.TWO_SHOT
            if Framing.TWO_SHOT in likes and not was_two_shot:
                likes = {Framing.TWO_SHOT: 1}
        return self._film(Subject([Cue(now, CameraShot(Framing.CHASE))], end, cast, likes))

    def _is_wide_due(self, now: int) -> bool:
        """The scenery tells who has which ground. Without any, there is nothing new to see."""
        every = chunks(self._cuts.wide_every)
        is_late = 0 < every <= now - self._established
        return is_late and bool(self._lookahead.obstacles.corners(now))

    def _is_duel(self, now: int, lives: list[Life]) -> bool:
        return bool(self._plans) and len(lives) == len(self._lookahead.alive(now, now)) == 2

    def _favour(self, now: int) -> dict[int, float]:
        """Those who have just acted matter more, and those just filmed less."""
        favour: dict[int, float] = {}
        for moment in self._lookahead.moments:
            if 0 < now - moment.at < OPENING_CHUNKS:
                favour |= dict.fromkeys(moment.actors, 1 + MOST_FAVOUR * _drama(moment))
        for plan in self._plans:
            for life in plan.cast[:1]:
                favour[life.player] = favour.get(life.player, 1) / (1 + self._cuts.variety / 2)
        return favour

    def _wide(self, now: int, end: int) -> _Plan:
        shot = CameraShot(Framing.OVERHEAD)
        self._established = end
        with contextlib.suppress(Blind):
            if ground := ground_in_play(self._lookahead, end - 1):
                sweep = self._random.choice((-1, 1))
                shot = wide_shot(ground, end - now, bearing=90 - sweep * WIDE_ASIDE, sweep=sweep)
        if self._plans and self._plans[-1].cues[0].shot == shot:
            return _Plan(self._plans[-1].cues, end)
        return _Plan([Cue(now, shot)], end)

    def _film(self, subject: Subject, moment: Moment | None = None) -> _Plan:
        try:
            shot, clear = self._shot_planner.best(subject, self._previous)
            if moment:
                moment.obscure = not clear
        except Blind:
            shot = CameraShot(Framing.CHASE, tuple(life.player for life in subject.cast))
        return _Plan(
            [replace(cue, shot=shot) for cue in subject.cues], subject.end, subject.cast, moment
        )
