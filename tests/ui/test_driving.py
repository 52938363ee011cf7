import pygame
import pytest
from pygame.event import Event

from gameod.client.picture import Status
from gameod.ui.toolkit.palette import GOLD
from gameod.ui.toolkit.sound import Speaker
from gameod.ui.toolkit.waves import tone
from tests.clusters import car
from tests.ui.seats import Seat, button, down, tap, typed


def test_your_car_answers_in_the_next_frame_at_400_ms(seat):
    assert seat.client.figures.ping_ms > 380
    seat.frame(*tap("Q"))
    assert seat.turned == 90
    seat.frames(90)
    assert seat.turned == 90
    assert car(seat.cluster, "a", seat.host).heading == seat.car.heading


def test_a_held_key_turns_from_1_to_179_degrees_and_costs_speed(seat):
    speed, turns = seat.car.speed, []
    seat.frame(down("LEFT"))
    for _ in range(12):
        turns.append(seat.turned)
        seat.frames(6)
    assert (turns[0], turns[-1]) == (1, 179)
    assert turns == sorted(turns) and len(set(turns)) > 6
    assert seat.car.speed == speed - 179


def test_two_taps_within_a_tick_both_count(seat):
    seat.frame(*tap("Q", "Q"))
    seat.frames(90)
    assert seat.turned == 180
    assert car(seat.cluster, "a", seat.host).corners == 2


def test_control_returns_at_once_after_100_taps(seat):
    seat.frame(*tap("LEFT") * 100)
    seat.frames(15)
    before = seat.turned
    assert 2 <= before <= 15
    seat.frame(*tap("Q"))
    seat.frames(60)
    assert seat.turned == before + 90


@pytest.mark.parametrize("letter", "aй", ids=["azerty", "russian"])
def test_keys_steer_by_their_place(seat, letter):
    seat.frame(down("Q", key=ord(letter)))
    assert seat.turned == 90


def test_losing_focus_releases_the_keys(seat):
    seat.frame(down("LEFT"))
    seat.frames(8)
    seat.frame(Event(pygame.WINDOWFOCUSLOST))
    before = seat.turned
    seat.frames(30)
    assert 1 < before == seat.turned


def test_a_stall_of_5_seconds_keeps_the_seat_and_causes_no_burst(seat):
    me = seat.client.me
    seat.frame(down("LEFT"))
    seat.cluster.network.pause(seat.host, 5)
    seat.cluster.run(5)
    seat.frames(2)
    seat.frame(*tap("LEFT")[1:])
    seat.frames(120)
    assert (seat.client.status, seat.client.me) == (Status.PLAYING, me)
    before = seat.turned
    assert before < 30
    seat.frame(*tap("Q"))
    assert seat.turned == before + 90


def test_a_gamepad_steers_but_a_resting_stick_does_not(seat):
    seat.frame(Event(pygame.CONTROLLERAXISMOTION, axis=0, value=-4000))
    seat.frames(10)
    assert seat.turned == 0
    seat.frame(*button(pygame.CONTROLLER_BUTTON_LEFTSHOULDER))
    assert seat.turned == 90
    seat.frame(Event(pygame.CONTROLLERAXISMOTION, axis=0, value=32767))
    seat.frames(12)
    assert 30 < seat.turned < 85


def test_without_an_audio_device_the_race_is_silent(monkeypatch):
    monkeypatch.setenv("SDL_AUDIODRIVER", "none-such")
    seat = Seat()
    seat.frame(*tap("Q", "V"))
    Speaker().play(tone(440, 0.1))
    assert (seat.window.speaker.audible, seat.turned, seat.match.view) == (False, 90, "chase")
    seat.window.close()


@pytest.mark.parametrize(
    ("text", "sent"),
    [(text, True) for text in ("Zażółć gęślą", "你好世界", "<b>hi</b>")]
    + [(f"a{odd}b", False) for odd in "\0\u200b\ud800\n"],
    ids=ascii,
)
def test_chat_is_shown_or_refused(seat, text, sent):
    other = seat.cluster.join("a", name=text if sent else "bo")
    seat.cluster.run(3)
    seat.frame(*tap("T"), typed(text), *tap("Q"))
    seat.frame(*tap("RETURN"))
    seat.cluster.run(1.5)
    seat.frame()
    assert [item.text for item in other.node.news() if hasattr(item, "text")] == [text] * sent
    assert (seat.match.typing, seat.turned) == (not sent, 0)


def test_the_operators_chat_has_a_mark_that_a_namesake_lacks(seat):
    def marked():
        seat.cluster.run(1.5)
        seat.frame()
        margin = pygame.surfarray.array3d(seat.window.surface)[:4]
        return (margin == GOLD).all(axis=2).any()

    namesake = seat.cluster.join("a", name="operator")
    seat.cluster.run(3)
    namesake.node.say("five minutes")
    assert not marked()
    seat.cluster.admin("a", "say", "five", "minutes")
    assert marked()
