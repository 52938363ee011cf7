"""Input events, and a player's screen on a simulated network with a ping of 400 ms."""

import pygame
from pygame.event import Event

from gameod.content.delivery.library import Library
from gameod.games.racing import Racing
from gameod.testing import Cluster, Conditions
from gameod.ui import hud
from gameod.ui.app.match_screen import MatchScreen
from gameod.ui.sketch_painter import painter_of
from gameod.ui.toolkit.canvas import Canvas
from gameod.ui.toolkit.controls import Controls
from gameod.ui.toolkit.settings import UserSettings
from gameod.ui.toolkit.window import Window
from tests.clusters import ROOMY, driving


def down(name, key=0, mod=0):
    return Event(pygame.KEYDOWN, scancode=getattr(pygame, f"KSCAN_{name}"), key=key, mod=mod)


def tap(*names):
    return [e for name in names for e in (down(name), Event(pygame.KEYUP, down(name).dict))]


def typed(text):
    return Event(pygame.TEXTINPUT, text=text)


def click(at, number=pygame.BUTTON_LEFT):
    kinds = pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP
    return [Event(kind, button=number, pos=at) for kind in kinds]


def button(number):
    kinds = pygame.CONTROLLERBUTTONDOWN, pygame.CONTROLLERBUTTONUP
    return [Event(kind, button=number) for kind in kinds]


def give(app, *events):
    for event in events:
        pygame.event.post(event)
    app.step()


class Seat:
    def __init__(self, game=None, rules=ROOMY, window=(320, 180), content=None):
        settings = UserSettings(window=window, view="top")
        self.window, self.controls = Window(settings), Controls()
        self.cluster = Cluster(
            game or Racing(), 1, rules=rules, conditions=Conditions(latency=0.2), content=content
        )
        self.host = self.cluster.join("a", content=content and Library())
        driving(self.cluster, self.host)
        self.client = self.host.node
        painter = painter_of(self.client.game)()
        self.controls.bind(hud.actions_beside(painter.actions), {})
        self.controls.pointing = not painter.mouse_look
        self.match = MatchScreen(self.client, painter, self.controls, self.window.speaker, settings)
        self.frame()
        self._first = self.client.picture().bodies[self.client.me].facing

    @property
    def car(self):
        return self.client.picture().bodies[self.client.me].body

    @property
    def turned(self):
        """Degrees to the left since the start."""
        return (self.car.heading - self._first) % 360

    def frame(self, *events, draw=True, seconds=1 / 60):
        self.cluster.run(seconds)
        self.cluster.network.poll(self.host)
        self.controls.next_frame()
        self.window.speaker.next_frame()
        self.controls.text_input.set_active(self.match.painter.typing)
        for event in events:
            self.controls.muted = self.match.typing
            self.match.handle(event, self.controls.feed(event))
        self.match.steer()
        if draw:
            self.match.draw(Canvas(self.window.surface), 1 / 60)

    def frames(self, count):
        for _ in range(count):
            self.frame(draw=False)
