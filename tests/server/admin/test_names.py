"""No name passes for another, and every name can be moderated."""

import pytest

from gameod.client.picture import Chat, Status
from gameod.net.address import Address
from tests.clusters import ROOMY, cluster

IMITATIONS = ["ada\ufe0f", "\u0430da", "\uff41\uff44\uff41", "a\u200dda"]
LONG = "abcdefghijklmnopqrst"


def joined(c, name, mirror="a", **options):
    client = c.join(mirror, name, **options).node
    assert c.network.run_until(lambda: client.status is Status.PLAYING or client.problem, 10)
    return client


def shown(client):
    return client.nearby.players[client.me].name


def is_heard(c, client):
    client.say("hello")
    c.run(0.5)
    return any(isinstance(item, Chat) and item.text == "hello" for item in client.news())


@pytest.mark.parametrize("imitation", IMITATIONS, ids=ascii)
def test_an_imitation_passes_neither_for_a_player_nor_a_mute_a_lock_or_a_ban(imitation):
    c = cluster(1, ROOMY)
    ada = joined(c, "ada")
    c.admin("a", "mute", "ada")
    imitator = joined(c, imitation)
    assert shown(imitator) == f"{imitation} 2"
    assert not is_heard(c, imitator)
    c.admin("a", "kick", "ada 2")
    c.run(0.3)
    assert "removed you" in imitator.problem
    c.admin("a", "lock")
    ada.leave()
    c.run(0.3)
    assert "roster is locked" in joined(c, imitation).problem
    assert joined(c, "Ada", machine="p1").status is Status.PLAYING
    c.admin("a", "unlock")
    c.admin("a", "ban", "ada")
    assert "banned" in joined(c, imitation).problem


def test_the_number_of_a_second_name_cannot_be_imitated():
    c = cluster(1, ROOMY)
    assert [shown(joined(c, "ada")) for _ in range(10)][-1] == "ada 10"
    assert shown(joined(c, "ada lO")) == "ada lO 2"


@pytest.mark.parametrize("verb", ["kick", "ban"])
def test_a_second_player_with_the_longest_name_is_muted_and_removed_alone(verb):
    c = cluster(2, ROOMY)
    first, second = joined(c, LONG), joined(c, LONG, "b")
    c.admin("a", "mute", shown(second))
    assert not is_heard(c, second)
    assert is_heard(c, first)
    c.admin("a", "unmute", shown(second))
    second.news()
    assert is_heard(c, second)
    c.admin("a", verb, shown(second))
    c.run(0.5)
    assert "the operator has" in second.problem
    assert first.status is Status.PLAYING
    again = joined(c, LONG, machine="p2")
    c.run(0.3)
    assert bool(again.problem) == (verb == "ban")


def test_a_mirror_that_joins_later_knows_the_names_and_the_mutes():
    c = cluster(3, ROOMY)
    joined(c, "ada")
    c.admin("a", "mute", "ada")
    c.kill("c")
    c.start("c")
    c.expect_whole(10)
    imitator = joined(c, "\u0430da", "c")
    assert shown(imitator) == "\u0430da 2"
    assert not is_heard(c, imitator)


@pytest.mark.parametrize(
    "name",
    ["operator", "0perat\u043er", "bot-a1", "B\u041eT-B10", "bot-al", "0.0.0.0/0"],
    ids=ascii,
)
def test_a_player_cannot_pass_for_the_operator_a_bot_or_an_address(name):
    c = cluster(2, ROOMY)
    c.expect_whole(5)
    assert "may not be called" in joined(c, name).problem
    assert joined(c, "bot-lover").status is Status.PLAYING


@pytest.mark.parametrize("room", ["f\u0456nal", "final\ufe0f", "rnain", "\uff44en"], ids=ascii)
def test_a_room_cannot_pass_for_another(room):
    c = cluster(1, ROOMY, rooms=("final",))
    joined(c, "ada", Address("a", room="den"))
    assert "looks the same" in joined(c, "eve", Address("a", room=room)).problem
