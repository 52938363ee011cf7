"""What the brawl sounds like."""

import math

from gameod.games.brawl.state import BLASTER, LANCE
from gameod.games.brawl.view.cast import Cast
from gameod.painter import Frame, melody, noise, tone

SHOTS = {
    BLASTER: tone(1300, 0.14, 170) * 0.8 + noise(0.14, 6) * 0.25,
    LANCE: tone(2200, 0.6, 60) * 0.9 + noise(0.6, 25) * 0.55,
}
STEP = noise(0.07, 30) * 0.16
STRUCK, HURT = tone(1760, 0.06) * 0.7, tone(150, 0.2, 70) * 1.6 + noise(0.2, 60) * 0.4
BURST = noise(0.8, 55) * 0.75 + tone(160, 0.8, 35)
OWN = {
    "frag": melody((880, 1175, 1760), 0.07),
    "pickup": melody((659, 880, 1109, 1319), 0.05),
    "point": tone(1319, 0.25) * 0.45,
    "match_end": melody((523, 659, 784, 1047, 1319, 1568), 0.12),
}
"""For an outcome whose first actor is the player."""
EVERYONE = {
    "beacon": melody((392, 587, 784), 0.18),
    "match_start": melody((392, 392, 784), 0.15),
    "match_end": melody((587, 494, 392), 0.2),
}
STEP_EARSHOT = 15


class Soundtrack:
    def __init__(self) -> None:
        self._steps: dict[int, int] = {}

    def play(self, frame: Frame, cast: Cast, ears: tuple[float, float], yaw: float) -> None:
        speaker = frame.speaker
        speaker.listen(*ears, yaw)
        places = {player: (actor.x, actor.y) for player, actor in cast.actors.items()}
        for player, shot in sorted(cast.shots, key=lambda each: math.dist(places[each[0]], ears)):
            speaker.play(SHOTS[shot.weapon], places[player])
        before = self._steps
        self._steps = {player: int(actor.phase / math.pi) for player, actor in cast.actors.items()}
        for player, count in self._steps.items():
            if count > before.get(player, count) and math.dist(places[player], ears) < STEP_EARSHOT:
                speaker.play(STEP, places[player])
        for actor, since in cast.wrecks:
            if since == cast.now:
                speaker.play(BURST, (actor.x, actor.y))
        for outcome in frame.outcomes:
            mine = outcome.actors[:1] == (frame.me,)
            if outcome.type == "hit" and frame.me in outcome.actors:
                speaker.play(STRUCK if mine else HURT)
            elif (wave := (OWN if mine else EVERYONE).get(outcome.type)) is not None:
                speaker.play(wave)
