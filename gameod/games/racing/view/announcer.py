"""Puts the race into words: the round and its clock, the zone, crashes and winners."""

import math

from gameod.game import TICK_RATE, Outcome
from gameod.games.racing.state import Phase, Race
from gameod.games.racing.teams import TEAM_NAMES
from gameod.games.racing.view.colours import side_colour
from gameod.painter import (
    ACCENT,
    ALARM,
    CENTRE,
    GOLD,
    GOOD,
    MARGIN,
    MUTED,
    NIGHT,
    RIGHT,
    TEXT,
    Canvas,
    Frame,
    Spans,
)

WARNING_TICKS = 3 * TICK_RATE
CAUSE_SECONDS, TAKEDOWN_SECONDS = 3.5, 2.0
"""For which a player is told why they crashed, and whom they have put out."""
ZONE_BARS, BAR_WIDTH = 3, 150


def name_of(frame: Frame, player: int) -> str:
    known = frame.nearby.players.get(player) or frame.nearby.world.racers.get(player)
    return known.name if known else "Someone"


def victory(frame: Frame, side: int) -> str:
    """Who wins, as the subject and the verb of a sentence."""
    race: Race = frame.nearby.world
    is_mine = frame.me is not None and race.side(frame.me) == side
    if race.teams:
        return (
            "Your team wins" if is_mine and frame.me in race.teams else f"{_side(frame, side)} wins"
        )
    return "You win" if is_mine else f"{name_of(frame, side)} wins"


def _side(frame: Frame, side: int) -> str:
    return TEAM_NAMES.get(side, "A team") if frame.nearby.world.teams else name_of(frame, side)


def crash_report(crash: Outcome, frame: Frame) -> Spans:
    """As a line of news."""
    details = crash.details
    who = details["player"], frame.colours[crash.actors[0]]
    if len(crash.actors) == 1:
        return who, (_mishap(crash, "their"), MUTED)
    boxer = details.get("boxed_by")  # which earlier recordings lack
    rival = boxer or details["wall_of"], frame.colours[crash.actors[1]]
    if details["cause"] == "car":
        return who, ("collided with", MUTED), rival
    points = f"+{frame.nearby.world.rules.cut_points}", GOLD
    return rival, ("boxed in" if boxer else "cut off", MUTED), who, points


def _mishap(crash: Outcome, whose: str) -> str:
    """What a car did, when no rival is to blame."""
    cause, other = crash.details["cause"], crash.details["wall_of"]
    if cause == "wall":
        is_own = other == crash.details["player"]
        return f"hit {whose} own wall" if is_own else f"hit the wall of {whose} teammate {other}"
    if cause == "car":
        return f"collided with {whose} teammate {other}"
    return {"rim": "hit the rim", "obstacle": "hit an obstacle"}.get(cause, "left the race")


def crash_cause(crash: Outcome, frame: Frame) -> Spans:
    """As the driver is told it."""
    if len(crash.actors) == 1:
        return ((f"You {_mishap(crash, 'your')}", TEXT),)
    boxer = crash.details.get("boxed_by")
    rival = boxer or crash.details["wall_of"], frame.colours[crash.actors[1]]
    if crash.details["cause"] == "car":
        return ("You collided with", TEXT), rival
    return rival, ("boxed you in" if boxer else "cut you off", TEXT)


class Announcer:
    def __init__(self) -> None:
        self._notice: Spans = ()
        self._crashed = False
        self._seconds_left = 0.0

    @property
    def telling_cause(self) -> bool:
        return self._crashed and self._seconds_left > 0

    def draw(self, canvas: Canvas, frame: Frame, followed: int | None) -> None:
        race: Race = frame.nearby.world
        self._listen(frame)
        _draw_status(canvas, frame)
        top = MARGIN + 38 + _draw_zone(canvas, frame, top=MARGIN + 26)
        if race.phase is Phase.PAUSE:
            _draw_winner(canvas, frame)
        else:
            _draw_countdowns(canvas, frame, top)
        x, y = canvas.width / 2, canvas.height * 0.47
        if self.telling_cause:
            canvas.headline("CRASHED", (x, y - 42), 44, ALARM)
            canvas.label(self._notice, (x, y), 22, CENTRE)
        elif self._seconds_left > 0:
            canvas.label(self._notice, (x, canvas.height * 0.33), 17, CENTRE)
        is_watching = followed not in (None, frame.me) and frame.me not in frame.picture.bodies
        if followed is not None and is_watching and race.phase is Phase.RACING:
            _draw_watching(canvas, frame, followed)

    def _listen(self, frame: Frame) -> None:
        self._seconds_left -= frame.seconds
        for outcome in frame.outcomes:
            if outcome.type == "round_start":
                self._seconds_left = 0
            elif outcome.type == "crash" and outcome.actors[0] == frame.me:
                self._notice = crash_cause(outcome, frame)
                self._crashed, self._seconds_left = True, CAUSE_SECONDS
            elif outcome.type == "crash" and frame.me in outcome.actors and not self.telling_cause:
                _, *deed = crash_report(outcome, frame)
                if outcome.details["cause"] != "car":
                    self._notice = ("You", TEXT), *deed
                    self._crashed, self._seconds_left = False, TAKEDOWN_SECONDS


def _draw_status(canvas: Canvas, frame: Frame) -> None:
    """The clock runs down to when the rim will have closed."""
    race: Race = frame.nearby.world
    closed = race.closing + race.size / 2 / max(race.rim_speed, 1)
    now = min(max(frame.picture.tick, race.go), race.ended or math.inf)
    minutes, seconds = divmod(max(math.ceil((closed - now) / TICK_RATE - 0.05), 0), 60)
    driving = {*frame.picture.bodies, *frame.nearby.distant}
    status = [
        (f"ROUND {race.round - race.first_round + 1} ", TEXT),
        (f"{minutes}:{seconds:02} ", GOLD if now < race.closing else ALARM),
    ]
    for team in race.team_scores:
        cars = sum(race.teams.get(player) == team for player in driving)
        status.append((str(cars), side_colour(frame, team)))
        status.append(("v", MUTED))
    if race.team_scores:
        status[-1] = "driving", MUTED  # in place of the last "v"
    elif len(driving) == 2 and race.phase is Phase.RACING:
        one, other = ((name_of(frame, p), frame.colours[p]) for p in sorted(driving))
        status += [("DUEL", TEXT), one, ("v", MUTED), other]
    else:
        status.append((f"{len(driving)} of {len(race.racers)} driving", MUTED))
    canvas.label(status, (canvas.width / 2, MARGIN + 10), 14, CENTRE)


def _draw_zone(canvas: Canvas, frame: Frame, top: float) -> float:
    """A bar for each of the sides that have held it longest. Returns their height."""
    race: Race = frame.nearby.world
    if not race.zone_radius or frame.picture.tick < race.go:
        return 0
    x = (canvas.width - BAR_WIDTH) / 2
    sides = sorted(race.held, key=lambda side: (side != race.holder, -race.held[side]))[:ZONE_BARS]
    if race.holder is None:
        canvas.label([("Nobody holds the zone", MUTED)], (canvas.width / 2, top + 8), 11, CENTRE)
    for row, side in enumerate(sides, start=race.holder is None):
        y, colour = top + 19 * row, side_colour(frame, side)
        share = min(race.held[side] / (race.rules.zone_seconds * TICK_RATE), 1)
        canvas.panel(
            (x, y, BAR_WIDTH, 17), NIGHT, 215, edge=colour if side == race.holder else None
        )
        canvas.panel((x, y, max(BAR_WIDTH * share, 1), 17), colour, 110)
        canvas.text(_side(frame, side), (x + 7, y + 8), 11, TEXT, fit=BAR_WIDTH - 55)
        seconds = f"{race.held[side] // TICK_RATE} of {race.rules.zone_seconds} s"
        canvas.text(seconds, (x + BAR_WIDTH - 7, y + 8), 11, TEXT, RIGHT)
    return 19 * (len(sides) + (race.holder is None))


def _draw_winner(canvas: Canvas, frame: Frame) -> None:
    race: Race = frame.nearby.world
    middle = canvas.width / 2, canvas.height * 0.25
    side, prize = (race.winner, "round") if race.champion is None else (race.champion, "match")
    words = "A draw" if side is None else f"{victory(frame, side)} the {prize}"
    width = min(canvas.measure(words, 38) + 50, canvas.width)
    canvas.panel((middle[0] - width / 2, middle[1] - 29, width, 58), opacity=190)
    canvas.headline(words, middle, 38, MUTED if side is None else side_colour(frame, side))


def _draw_countdowns(canvas: Canvas, frame: Frame, top: float) -> None:
    race: Race = frame.nearby.world
    tick, x = frame.picture.tick, canvas.width / 2
    middle = x, canvas.height * 0.25
    if tick < race.go:
        canvas.headline(str(math.ceil((race.go - tick) / TICK_RATE)), middle, 96, ACCENT)
        canvas.label([(_goal(race), TEXT)], (x, top), 12, CENTRE)
        if team := race.teams.get(frame.me or 0):
            line = [("You drive for the", TEXT), (TEAM_NAMES[team], side_colour(frame, team))]
            canvas.label(line, (x, canvas.height * 0.38), 17, CENTRE)
    elif tick < race.go + TICK_RATE * 0.6:
        canvas.headline("GO!", middle, 96, GOOD)
    elif race.closing - WARNING_TICKS <= tick < race.closing:
        seconds = math.ceil((race.closing - tick) / TICK_RATE)
        canvas.label([(f"The rim closes in {seconds}", GOLD)], (x, top + 2), 16, CENTRE)
    elif tick >= race.closing:
        canvas.label([("THE RIM IS CLOSING", ALARM)], (x, top + 2), 16, CENTRE)


def _goal(race: Race) -> str:
    if race.zone_radius:
        aim = f"Have the most cars in the zone for {race.rules.zone_seconds} s."
    else:
        aim = f"The last {'team' if race.teams else 'car'} driving wins the round."
    return f"{aim} First to {race.rules.match_points} points."


def _draw_watching(canvas: Canvas, frame: Frame, followed: int) -> None:
    keys = f"{frame.controls.hint('left')}/{frame.controls.hint('right')}"
    line = [
        ("Watching", TEXT),
        (name_of(frame, followed), frame.colours[followed]),
        ("until the next round." if frame.me else "", TEXT),
        (f"{keys}: another car", MUTED),
    ]
    canvas.label(line, (canvas.width / 2, canvas.height - 52), 14, CENTRE)
