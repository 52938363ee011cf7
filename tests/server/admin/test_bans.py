"""Whom a ban removes, and when an operator is told that it is done."""

import errno

import pytest

from gameod.client.picture import Status
from gameod.net.address import Address
from gameod.protocol.mirror_mirror import MAX_BANS, Ban
from gameod.server.bans import Bans, subject_of, subject_of_host
from tests.clusters import ROOMY, cluster

HALL, HOUSE = "192.0.2.1", "198.51.100.2"


def joined(c, mirror, name, machine=HOUSE, **options):
    client = c.join(mirror, name, machine=machine, **options).node
    assert c.network.run_until(lambda: client.status is Status.PLAYING or client.problem, 10)
    return client


HOUSE_KEY = "key b35852ea3d13c3c3cb61dad2"


def banned(c, mirror="a"):
    return {row["banned"] for row in c.admin(mirror, "bans")["bans"]}


def eve_without_a_home():
    c = cluster(3, ROOMY)
    eve = joined(c, "c", "eve")
    c.run(1)
    for mirror in "ab":
        c.network.change(HOUSE, mirror, up=False)
    c.kill("c")
    c.run(1)
    return c, eve


def test_a_ban_holds_at_every_mirror_through_restarts_until_it_is_lifted():
    kept = []
    c = cluster(3, ROOMY, keep_bans=kept.append)
    bob = joined(c, "c", "bob")
    c.admin("a", "ban", "bob", "cheating")
    c.run(0.5)
    assert "banned you: cheating" in bob.problem
    c.kill("b")
    c.start("b")
    c.run(1)
    assert all("banned" in joined(c, mirror, "Bob", HALL).problem for mirror in "abc")
    assert "banned" in joined(c, "b", "robert").problem
    assert "cheating" in Bans(kept[-1].bans).refusal("carol", HOUSE)
    done = c.admin("b", "unban", "bob")["done"]
    assert done == f"the name bob and the address {HOUSE}/32 and the {HOUSE_KEY} may join again"
    c.run(0.3)
    assert joined(c, "c", "bob").status is Status.PLAYING


def test_a_player_whose_home_has_just_died_is_banned_by_name_and_address():
    c, eve = eve_without_a_home()
    c.admin("a", "ban", "eve")
    c.kill("a")
    assert banned(c, "b") == {"name eve", f"address {HOUSE}/32", HOUSE_KEY}
    c.heal()
    assert c.network.run_until(lambda: "banned" in (eve.problem or ""), 10)


def test_a_player_whose_home_has_just_died_stays_kicked():
    c, eve = eve_without_a_home()
    c.admin("a", "kick", "eve", "enough")
    c.heal()
    assert c.network.run_until(lambda: eve.problem, 10)
    assert eve.problem.endswith("removed you: enough")
    assert c.admin("b", "players") == {"players": []}


def test_a_player_who_shares_an_address_goes_alone():
    c = cluster(3, ROOMY)
    names = "ada", "bo", "cy", "di", "ed", "ada"
    ada, *others = [joined(c, m, n, HALL) for m, n in zip("abcbcc", names, strict=True)]
    answer = c.admin("b", "ban", "ada")
    assert [row["name"] for row in answer["removed"]] == ["ada"]
    assert "is not banned, since 5 more" in answer["done"]
    c.drain("c")
    c.run(2)
    assert "banned you" in ada.problem
    assert [other.status for other in others] == [Status.PLAYING] * 5
    assert "banned" in joined(c, "a", "\u0430da", HALL).problem
    assert joined(c, "a", "flo", HALL).status is Status.PLAYING


def test_a_neighbour_in_another_room_at_another_mirror_is_spared_or_named():
    c = cluster(3, ROOMY)
    joined(c, "a", "ada", HALL)
    bo = joined(c, Address("c", room="attic"), "bo", HALL)
    cy, di = joined(c, "b", "cy", "192.0.2.9"), joined(c, "b", "di")
    c.run(1)
    c.admin("a", "ban", "ada")
    c.run(0.5)
    assert bo.status is Status.PLAYING
    answer = c.admin("a", "ban", "192.0.2.0/24")
    assert answer["done"] == "banned the address 192.0.2.0/24, which removes cy, bo"
    assert [row["room"] for row in answer["removed"]] == ["main", "attic"]
    c.run(0.5)
    assert [bool(each.problem) for each in (bo, cy, di)] == [True, True, False]


@pytest.mark.parametrize("command", [("ban", "zoe"), ("unban", "eve")])
def test_what_the_disk_refuses_is_not_called_done(command):
    def full(bans):
        raise OSError(errno.ENOSPC, "No space left on device")

    c = cluster(1, keep_bans=full, bans=[Ban("name eve", 1, True, "")])
    c.run(0.3)
    with pytest.raises(ValueError, match=r"in force, but .* cannot store it \(No space left"):
        c.admin("a", *command)


def test_a_ban_that_no_other_mirror_has_is_not_called_done_and_spreads_later():
    c = cluster(3, ROOMY)
    c.expect_whole(5)
    c.partition("a")
    with pytest.raises(ValueError, match="at this mirror alone"):
        c.admin("a", "ban", "zoe")
    c.heal()
    c.expect_whole(10)
    assert banned(c, "c") == {"name zoe"}


def test_a_ban_is_lifted_by_the_words_that_made_it_or_that_list_it():
    c = cluster(1)
    c.run(0.3)
    typed = "Zoe", "203.0.113.7/24", "2001:db8::1", "2001:db8:1::1/128", "::ffff:192.0.2.7"
    for spellings in lambda: typed, lambda: banned(c):
        for who in typed:
            c.admin("a", "ban", who)
        for who in spellings():
            assert "may join again" in c.admin("a", "unban", *who.split())["done"]
        assert not banned(c)


def test_a_network_is_banned_whole_and_an_ipv6_address_with_its_64():
    bans = Bans()
    bans.add([subject_of("203.0.113.7/24"), subject_of_host("2001:db8:0:1::5")])
    bans.add([subject_of("2001:db8:0:3::5")])
    inside = "203.0.113.200", "::ffff:203.0.113.9", "2001:db8:0:1::77", "2001:db8:0:3::6"
    assert all(bans.refusal("ada", host) for host in inside)
    assert not any(bans.refusal("ada", host) for host in ("203.0.114.1", "2001:db8:0:2::5"))
    with pytest.raises(ValueError, match=r"not banned, but the address 203\.0\.113\.0/24 is"):
        bans.lift("203.0.113.200")


def test_a_full_list_forgets_no_ban():
    bans = Bans(Ban(f"address 10.0.{n // 256}.{n % 256}/32", n, True, "") for n in range(MAX_BANS))
    with pytest.raises(ValueError, match="10,000 bans"):
        bans.add(["name zoe"])
    bans.lift("10.0.9.9")
    bans.add(["name zoe"])
    assert bans.refusal("ada", "10.0.0.0")
    assert bans.refusal("zoe", HALL)
