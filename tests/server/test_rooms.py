import pytest

from clients.tag import Direction, Tag
from gameod.client.client import Client
from gameod.client.picture import Chat, Status
from gameod.directory.quick import best_match
from gameod.net.address import Address
from gameod.net.message import Malformed
from gameod.server import rooms
from gameod.testing import Cluster
from tests.clusters import NEAR, notes
from tests.directory.fleets import Fleet


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    for name, seconds in (("EMPTY", 3), ("WANTED", 1), ("REOPEN", 1)):
        monkeypatch.setattr(rooms, f"{name}_SECONDS", seconds)


def group(mirrors=3, game=None, **options):
    c = Cluster(game or Tag(), mirrors, conditions=NEAR, **options)
    c.expect_whole(3)
    return c


def enter(c, mirror, room, name="", **options):
    client = c.join(Address(mirror, room=room), name, **options).node
    assert c.network.run_until(lambda: client.status in (Status.PLAYING, Status.CLOSED), 5)
    return client


def names(client):
    return sorted(player.name for player in client.nearby.players.values())


def open_rooms(c, mirror):
    return [room["room"] for room in c.admin(mirror, "status")["rooms"]]


def test_a_room_is_made_on_demand_on_every_mirror_and_is_apart_from_the_others():
    c = group(room_bots=1)
    ada, bob = enter(c, "c", "attic", "ada"), enter(c, "b", " Attic", "bob")
    eve = enter(c, "a", "cellar", "eve")
    ada.say("hello")
    c.run(3)
    assert names(ada) == names(bob) == ["ada", "bob", "bot-a1", "bot-b1", "bot-c1"]
    assert [item.text for item in bob.news() if isinstance(item, Chat)] == ["hello"]
    assert not [item for item in eve.news() if isinstance(item, Chat)]
    assert "ada" not in names(eve)
    assert all(open_rooms(c, mirror) == ["main", "attic", "cellar"] for mirror in "abc")
    c.check()


def test_a_room_outlives_a_mirror_which_finds_it_again_and_goes_when_it_is_empty():
    c = group(rooms=("final",))
    ada = enter(c, "a", "attic", "ada", password="sesame")
    c.run(0.5)
    c.kill("a")
    c.run(1.5)
    assert (ada.status, ada.figures.failovers) == (Status.PLAYING, 1)
    c.start("a")
    c.run(3)
    assert c.admin("a", "status")["rooms"][-1]["mirrors"] == ["a", "b", "c"]
    assert enter(c, "a", "attic", "bob").problem.endswith("this room needs a password")
    ada.leave()
    c.run(6)
    assert all(open_rooms(c, mirror) == ["main", "final"] for mirror in "abc")
    assert "attic: no majority" not in notes(c, "a")


def test_a_private_room_has_the_password_of_whoever_opened_it_at_every_mirror():
    c = group()
    ada = enter(c, "a", "attic", "ada", password="sesame")
    assert "wrong password" in enter(c, "b", "attic", password="barley").problem
    assert enter(c, "c", "attic", "bob", password="sesame").status is Status.PLAYING
    c.run(0.3)
    assert names(ada) == ["ada", "bob"]
    enter(c, "a", "yard")
    assert "open to all" in enter(c, "b", "yard", password="sesame").problem
    assert "sesame" not in notes(c, "a") + notes(c, "b")


def test_two_who_open_one_name_at_once_with_different_passwords_never_meet():
    c = group()
    both = [c.join(Address(m, room="attic"), m, password=m * 3).node for m in "ab"]
    c.run(3)
    assert [names(client) for client in both] == [["a"], ["b"]]


def test_a_server_with_a_password_has_private_rooms_too():
    c = group(1, password="house")
    assert enter(c, "a", "attic", password="house", room_password="sesame").me
    assert "room needs a password" in enter(c, "a", "attic", password="house").problem
    assert "wrong password" in enter(c, "a", "attic", password="x", room_password="sesame").problem


def test_rooms_are_limited_in_number_for_each_address_and_in_their_names():
    c = group(1, max_rooms=2)

    assert enter(c, "a", "one", machine="crowd").me
    assert "your address has opened its limit of 1" in enter(c, "a", "two", machine="crowd").problem
    assert enter(c, "a", "two").me
    assert "limit of 2 rooms" in enter(c, "a", "three").problem
    assert "at most 40 characters" in enter(c, "a", "x" * 41).problem
    assert "U+000A" in enter(c, "a", "a\nb").problem
    assert enter(c, "a", "one").me


class Brittle(Tag):
    def control(self, body, command, nearby):
        if command.dx == 7:
            return body.x // 0
        return super().control(body, command, nearby)

    def step(self, world, step):
        if "crowbar" in [player.name for player in step.players.values()]:
            raise KeyError("no such tool")
        super().step(world, step)


@pytest.mark.parametrize("room", ["attic", "main"])
def test_an_exception_in_the_game_ends_that_room_with_its_traceback_and_no_other(room):
    c = group(2, Brittle())
    c.history.faulted = lambda error: None
    ada, eve = enter(c, "a", room, "ada"), enter(c, "a", "cellar", "eve")
    enter(c, "b", room, "crowbar")
    c.run(0.5)
    assert "the room has ended: its game raised KeyError" in ada.problem
    for line in (f"room {room} has ended", "at tick", "test_rooms.py", "KeyError: 'no such tool'"):
        assert line in notes(c, "a") + notes(c, "b")
    assert ada.problem.endswith(f"join again{' in 1 s' * (room == 'main')} for a new match")
    when = "in 1 s" if room == "main" else "when a player asks for it"
    for name in "ab":
        assert f"room {room} opens again {when}, with a new match" in notes(c, name)
    c.run(3)
    assert eve.status is Status.PLAYING
    assert names(enter(c, "a", room, "bob")) == ["bob"]


def test_an_exception_in_a_command_refuses_that_command_alone():
    c = group(1, Brittle())
    c.history.faulted = lambda error: None
    ada, eve = enter(c, "a", "attic"), enter(c, "a", "main")
    c.run(0.3)
    ada.command(Direction(7, 0))
    c.run(0.5)
    assert "in room attic: control raised ZeroDivisionError" in notes(c, "a")
    assert ada.status is eve.status is Status.PLAYING


def test_a_state_that_cannot_be_read_ends_the_room_and_not_the_process(monkeypatch):
    c, faults = Cluster(Tag(), 3, conditions=NEAR), []
    c.history.faulted = faults.append
    c.run(2)
    c.kill("b")
    c.run(1.5)
    monkeypatch.setattr(
        "gameod.server.simulation.settled_timeline.SettledTimeline.snapshot", lambda _: b"\x90"
    )
    c.start("b")
    c.run(3)
    assert [type(fault) for fault in faults][:1] == [Malformed]
    assert "room main has ended" in notes(c, "b")


def test_quick_join_fills_one_listed_room_after_another_and_never_a_private_one():
    fleet = Fleet()
    for name in "ab":
        fleet.server(name, "ab", max_players=2)

    def join(address, **options):
        def client(random, now):
            return Client(address, now, name="p", random=random, games=lambda _: Tag(), **options)

        host = fleet.start(f"p{fleet._count}", client, 1)
        fleet.run(2.5)
        assert host.node.status is Status.PLAYING
        return address.room

    fleet.run(1)
    join(Address("a", room="attic"), password="sesame")
    chosen = [join(best_match(fleet.look(), "tag").address) for _ in range(5)]
    assert chosen == ["main", "main", "room-2", "room-2", "room-3"]
    listed = {entry.room: (entry.players, entry.endpoints) for entry in fleet.look()}
    assert listed == {"main": (2, 2), "room-2": (2, 2), "room-3": (1, 2)}
    assert best_match(fleet.look(), "racing") is None
