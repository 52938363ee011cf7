"""How the spectators' chat is shown."""

import pygame

from gameod.ui.spectator.graphics import draw_chat
from gameod.ui.toolkit.canvas import Canvas
from tests.broadcast.consoles import console_server
from tests.broadcast.shows import watching


def test_a_spectator_does_not_pass_for_a_player(monkeypatch):
    cluster = console_server()
    cluster.join("a", "ada")
    spectator = watching(cluster).node
    cluster.run(3)
    for name in "ada", "\N{CYRILLIC SMALL LETTER A}da", "grace":
        spectator.say(name, "hi")
    cluster.run(6)

    speakers = []
    pygame.font.init()
    monkeypatch.setattr(Canvas, "label", lambda self, spans, at: speakers.append(spans[0][0]))
    draw_chat(Canvas(pygame.Surface((640, 480))), spectator.playhead(), 400, seconds=60)
    imitations = {"spectator ada:", "spectator \N{CYRILLIC SMALL LETTER A}da:"}
    assert set(speakers) == {"grace:", *imitations}
