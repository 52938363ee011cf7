"""What the race sounds like."""

import math

from gameod.drawing import shortest_turn
from gameod.game import TICK_RATE
from gameod.games.racing.state import Phase, Race
from gameod.games.racing.view.announcer import WARNING_TICKS
from gameod.games.racing.view.layout import Racer
from gameod.painter import Frame, Hum, melody, noise, tone

CRASH = noise(1.1, 70) * 0.7 + noise(1.1, 5) ** 3 * 0.6 + tone(120, 1.1, 28)
TURN = noise(0.12, 3) * 0.12 + tone(700, 0.12, 260) * 0.7
COUNT, GO, SIREN = tone(440, 0.25), tone(880, 0.6), tone(520, 0.45, 760) * 0.7
ZONE_TAKEN = melody((587, 880), 0.08) * 0.6
POINTS = melody((988, 1319), 0.1)
VICTORY, ROUND_OVER = melody((523, 659, 784, 1047, 784, 1047), 0.13), melody((523, 392), 0.2)


class Soundtrack:
    def __init__(self) -> None:
        self._headings: dict[int, int] = {}
        self._tick = math.inf

    def play(self, frame: Frame, racers: dict[int, Racer]) -> None:
        speaker = frame.speaker
        speaker.hum(
            {
                player: Hum(34 + player % 5 + (0 if r.car.hold else r.car.speed / 9), 0.2, r[:2])
                for player, r in racers.items()
            }
        )
        for player, racer in racers.items():
            heading = racer.car.heading
            if abs(shortest_turn(self._headings.get(player, heading), heading)) >= 40:
                speaker.play(TURN, racer[:2])
        self._headings = {p: racer.car.heading for p, racer in racers.items() if not racer.car.hold}
        for outcome in frame.outcomes:
            if outcome.type == "crash":
                speaker.play(CRASH, outcome.details["at"])
                if frame.me in outcome.actors[1:] and outcome.details["cause"] != "car":
                    speaker.play(POINTS)
            elif outcome.type == "round_end":
                race: Race = frame.nearby.world
                has_won = frame.me in race.racers and race.side(frame.me or 0) == race.winner
                speaker.play(VICTORY if has_won else ROUND_OVER)
            elif outcome.type == "zone":
                speaker.play(ZONE_TAKEN)
        self._count(frame)

    def _count(self, frame: Frame) -> None:
        race: Race = frame.nearby.world
        before, self._tick = self._tick, frame.picture.tick
        if race.phase is not Phase.RACING:
            return
        cues = [(race.go, GO)]
        cues += [(race.go - TICK_RATE * seconds, COUNT) for seconds in (1, 2, 3)]
        cues += [(race.closing - ticks, SIREN) for ticks in range(0, WARNING_TICKS + 1, TICK_RATE)]
        for tick, wave in cues:
            # A round is heard of a little after its first count is due.
            if before < tick <= self._tick < tick + TICK_RATE / 3:
                frame.speaker.play(wave)
