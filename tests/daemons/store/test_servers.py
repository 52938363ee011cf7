"""Real servers with real stores, and players in this process."""

import contextlib
import signal
import time
from random import Random

import pytest

from gameod.client.picture import Status
from gameod.daemons.local import LocalMirrors
from gameod.online import connect
from gameod.runtime.reactor import run_reactor
from tests.daemons.store.postgres import PASSWORD
from tests.ports import free_ports
from tests.processes import GAMEOD, SHORT_ROUNDS, posix_only, until
from tests.server.saves import market
from tests.server.saves.market import Fair, Give, Take, minted

pytestmark = [pytest.mark.slow, posix_only]
GAME = f"{market.__file__}:Fair"
ADMIN = "--admin-file", "admin"


def eventually(condition, what=""):
    return until(condition, what, pause=run_reactor)


@pytest.fixture
def enter(machine):
    """Joins, and waits for a seat or a refusal."""
    (machine.folder / "admin").write_text("a secret that only the operator of this test knows")
    with contextlib.ExitStack() as connections:

        def enter(address, name):
            connection = connect(address, name=name, games=lambda _: Fair(), roam=False)
            client = connections.enter_context(connection).client
            eventually(lambda: client.status in (Status.PLAYING, Status.CLOSED))
            return client

        yield enter


def serve(machine, *options, **how):
    server = machine.server("--game", GAME, *ADMIN, *options, rules=(), **how)
    server.expect_members(1)
    return server


def gameod(machine, *words):
    process = machine.run(*GAMEOD, *words)
    eventually(lambda: not process.running)
    return process


def admin(machine, server, *words):
    return gameod(machine, "admin", "--json", *ADMIN, server.address, *words).report()


def give(client, to=0):
    before = len(client.profile.coins)
    client.act(Give(to))
    eventually(lambda: len(client.profile.coins) < before)


def test_mirrors_that_are_killed_or_stopped_keep_every_coin(machine, enter):
    random, ports, seen = Random(1), free_ports(3), []
    for how in signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGKILL, None:
        mirrors = [machine.mirror(port, ports, "--game", GAME, rules=()) for port in ports]
        for mirror in mirrors:
            mirror.expect_members(3)
        players = [enter(mirror.address, name) for mirror, name in zip(mirrors, "xyz", strict=True)]
        world = players[0].nearby.world
        held = [coin for player in players for coin in player.profile.coins]
        assert sorted(held + world.chest) == minted(*"xyz")
        if seen and seen[-1][0] is signal.SIGTERM:
            assert world.trades >= seen[-1][1]
        if how is None:
            break
        stop_at = time.monotonic() + random.uniform(1, 1.5)
        while time.monotonic() < stop_at:
            for player in players:
                player.act(random.choice([Take(), Give(), *(Give(p.me) for p in players)]))
            run_reactor(0.05)
        for mirror in mirrors:
            mirror.popen.send_signal(how)
        eventually(lambda mirrors=mirrors: not any(mirror.running for mirror in mirrors))
        seen.append((how, max(player.nearby.world.trades for player in players)))
        for player in players:
            player.leave()
        if len(seen) == 2:
            for file in (machine.folder / "state/saves").glob("fair@b.*"):
                file.unlink()
    assert world.trades > 0


def test_two_groups_share_profiles_and_wait_out_an_outage(machine, enter, postgres):
    one, other = (serve(machine, "--store", postgres.url) for _ in range(2))
    ada = enter(one.address, "ada")
    give(ada)
    ada.leave()
    ada = enter(other.address, "ada")
    assert (ada.profile.coins, ada.nearby.world.chest) == (minted("ada")[1:], [])
    postgres.stop()
    give(ada)
    eventually(lambda: "saves are waiting" in other.out)
    with connect(one.address, name="bob", games=lambda _: Fair()) as bob:
        eventually(lambda: bob.client.nearby)
        run_reactor(0.5)
        assert bob.client.profile is None
    postgres.start()
    eventually(lambda: "stored again" in other.out)
    assert admin(machine, one, "export", "ada")["export"]["profile"]["coins"] == minted("ada")[2:]
    other.end(signal.SIGKILL)
    assert enter(one.address, "ada").profile.coins == minted("ada")[2:]

    bob = enter(one.address, "bob")
    assert gameod(machine, "store", "backup", postgres.url, "backup.sqlite").wait() == 0
    give(bob)
    assert gameod(machine, "store", "restore", postgres.url, "backup.sqlite").wait() == 0
    eventually(lambda: "taken the room's lease" in one.out)
    eventually(lambda: bob.profile and bob.profile.coins == minted("bob"), lambda: one.out)
    report = gameod(machine, "store", "inspect", "--json", postgres.url).report()
    assert (report["profiles"], len(report["saves"]), report["problems"]) == (2, 2, [])
    bob.leave()
    eventually(lambda: gameod(machine, "admin", *ADMIN, one.address, "delete", "bob").wait() == 0)
    assert (
        "nothing of" in gameod(machine, "admin", *ADMIN, one.address, "export", "bob").complaint()
    )
    assert PASSWORD not in one.out + one.err + other.out + other.err


def test_a_race_goes_on_and_its_result_is_shared(machine, enter, postgres):
    options = "--store", postgres.url, *ADMIN, "--bots", 3
    rules = [*SHORT_ROUNDS, "match_points=9999", "min_people=0"]
    server = machine.server(*options, rules=rules)
    other = machine.server("--store", postgres.url, *ADMIN)
    until(lambda: any(line["winner"] for line in server.outcomes("round_end")))
    server.end()
    (result,) = server.outcomes("match_result")
    other.expect_members(1)
    (shared,) = admin(machine, other, "results")["results"]
    assert shared["standings"] == result["standings"]
    server = machine.server(*options, port=server.port, rules=rules)
    server.expect_members(1)
    now = {row["name"]: row["score"] for row in admin(machine, server, "standings")["standings"]}
    assert all(now[row["name"]] >= row["score"] for row in result["standings"])


def test_a_backup_brings_back_a_server_whose_file_is_damaged(machine, enter):
    server = serve(machine)
    give(enter(server.address, "ada"))

    def is_stored():
        profile = admin(machine, server, "export", "ada")["export"]["profile"]
        return profile is not None and "ada0" not in profile["coins"]

    eventually(is_stored)
    assert gameod(machine, "store", "backup", "state", "backup.sqlite").wait() == 0
    assert "in use" in gameod(machine, "store", "restore", "state", "backup.sqlite").complaint()
    server.end()
    (file,) = (machine.folder / "state/saves").glob("*.sqlite")
    damaged = file.read_bytes()[:5000]
    file.write_bytes(damaged)
    refused = machine.server("--game", GAME, port=server.port, rules=())
    assert f"{file.name} is damaged" in refused.complaint()
    assert file.read_bytes() == damaged
    assert gameod(machine, "store", "restore", "state", "backup.sqlite").wait() == 0
    ada = enter(serve(machine).address, "ada")
    assert (ada.profile.coins, ada.nearby.world.chest) == (minted("ada")[1:], ["ada0"])


def test_a_game_that_is_played_alone_is_there_the_next_time(enter):
    for chest in [], ["ada0"]:
        with LocalMirrors(game=GAME) as mirrors:
            until(mirrors.ready)
            ada = enter(mirrors.addresses[0], "ada")
            assert ada.nearby.world.chest == chest
            give(ada)
            ada.leave()
