import pytest

from gameod.client.picture import Chat, Status
from gameod.games.racing import Racing
from gameod.games.racing.state import Drive
from gameod.net import handshake
from gameod.net.address import Address
from gameod.net.link.cipher import MAX_DATAGRAM
from gameod.protocol.mirror_player import Commands, PlayerHello, Speak
from gameod.testing import Conditions, Network
from tests.clusters import ROOMY, assert_one_log, car, cluster, driving, lines, notes


def link_of(host):
    """For tests that play a client which misbehaves."""
    return host.node._failover.home.link


def refusal(c, *arguments, **options):
    client = c.join(*arguments, **options).node
    c.run(0.2)
    assert client.status is Status.CLOSED
    assert len(client.problem.splitlines()) == 1
    return client.problem


def test_a_full_server_refuses_at_once_and_has_room_again_when_someone_leaves():
    c = cluster(1, bots=1, max_players=2)
    first = c.join("a").node
    c.run(0.5)
    assert "full" in refusal(c, "a")
    first.leave()
    c.run(0.3)
    later = c.join("a")
    assert c.network.run_until(lambda: later.node.status is Status.PLAYING, 1)


def test_two_mirrors_asked_for_the_last_seat_at_once_give_it_once():
    c = cluster(2, max_players=1)
    c.expect_whole(3)
    clients = [c.join(name).node for name in "ab"]
    c.run(1)
    assert sorted(client.status.value for client in clients) == ["closed", "playing"]
    assert any("full" in (client.problem or "") for client in clients)


def test_a_wrong_password_room_or_address_is_refused_at_once_with_that_reason():
    c = cluster(1, password="sesame", max_rooms=0)
    assert "wrong password" in refusal(c, "a", password="barley")
    assert "needs a password" in refusal(c, "a")
    assert "no room 'attic'" in refusal(c, Address("a", room="attic"), password="sesame")
    assert "connection refused" in refusal(c, Address("a", 9))
    driving(c, c.join("a", password="sesame"), c.join("a", password="sesame"))


def test_a_wrong_version_is_refused_at_once_with_that_reason(monkeypatch):
    write = handshake.write_handshake

    def from_the_future(message):
        data = write(message)
        return data[:10] + b"\0\x63" + data[12:] if isinstance(message, PlayerHello) else data

    monkeypatch.setattr(handshake, "write_handshake", from_the_future)
    assert "wrong version" in refusal(cluster(1), "a")


def test_a_certificate_is_checked_against_the_invite_or_the_one_seen_first():
    c, known = cluster(1), {}
    c.join("a", known=known)
    c.run(0.2)
    assert known == {"a:7460": Network.fingerprint("a")}
    assert "not the one in the invite" in refusal(c, Address("a", fingerprint="f" * 64))
    known["a:7460"] = "f" * 64
    assert "certificate has changed" in refusal(c, "a", known=known)
    c.join(Address("a", fingerprint=Network.fingerprint("a")), known=known)
    c.run(0.2)
    assert known == {"a:7460": Network.fingerprint("a")}


def test_a_game_that_the_client_lacks_is_named():
    def no_games(name):
        raise ValueError(f"the game {name!r} is not installed")

    assert "'racing' is not installed" in refusal(cluster(1), "a", games=no_games)


@pytest.mark.parametrize(
    ("different", "reason"),
    [
        ({"secret": "another secret, of enough length.."}, "wrong secret"),
        ({"game_name": "tag"}, "different game or rules"),
        ({"name": "a"}, "two mirrors are named a"),
    ],
)
def test_a_mirror_that_does_not_belong_is_refused_in_one_line_for_each_direction(different, reason):
    c = cluster(2, started=False)
    c.start("a")
    c.start("b", **different)
    c.run(20)
    assert [notes(c, name).count(reason) for name in "ab"] == [2, 2]
    assert c.match("a") is c.match("b") is None


def test_a_mirror_may_be_given_its_own_address_among_its_peers():
    c = cluster(2, started=False, bots=1)
    for name in "ab":
        c.start(name, peers=(Address("a"), Address("b")))
    c.run(5)
    assert_one_log(c)


def test_equal_names_are_told_apart_on_every_mirror():
    c = cluster(2)
    hosts = [c.join("a", "Ada"), c.join("b", "ada"), c.join("b", "Ada")]
    driving(c, *hosts)
    assert sorted(n.lower() for n in lines(c, "a", "round_start")[0]["players"]) == [
        "ada",
        "ada 2",
        "ada 3",
    ]


def test_chat_reaches_every_mirror_once_and_is_limited():
    c = cluster(2, rules=ROOMY)
    talker, listener = c.join("a", "Żółć"), c.join("b")
    driving(c, talker, listener)
    for _ in range(5):
        talker.node.say("<b>你好</b>")
    with pytest.raises(ValueError, match="too many"):
        talker.node.say("more")
    for _ in range(100):
        link_of(talker).send_message(Speak("flood"))
    c.run(1)
    heard = [news for news in listener.node.news() if isinstance(news, Chat)]
    assert {(chat.name, chat.text) for chat in heard} <= {
        ("Żółć", "<b>你好</b>"),
        ("Żółć", "flood"),
    }
    assert 5 <= len(heard) <= 8


@pytest.mark.parametrize(
    "message",
    [b"\xc1", b"", bytes(9000), Speak("a\0b"), Commands(1, 0, [(1, 0, b"\xff")])],
    ids=["garbage", "empty", "oversized", "unprintable", "command"],
)
def test_malformed_input_closes_that_connection_alone(message):
    c = cluster(1, rules=ROOMY)
    bad, good = c.join("a"), c.join("a")
    driving(c, bad, good)
    link_of(bad).send_message(message)
    c.run(1)
    assert "bad input" in bad.node.problem
    assert (good.node.status, good.node.figures.longest_gap_ms < 60) == (Status.PLAYING, True)


def test_no_datagram_is_over_1200_bytes_even_in_a_crowd():
    class Boundless(Racing):
        scope = 0

    c, sizes = cluster(2, ["countdown_seconds=0"], game=Boundless(), bots=60, max_players=200), []
    c.network.tamper = lambda data, source, target: sizes.append(len(data)) or data
    player = c.join("a")
    c.run(2.6)
    assert 1000 < max(sizes) <= MAX_DATAGRAM
    assert len(player.node.picture().bodies) > 100
    assert player.node.figures.sur > 8
    assert_one_log(c)


@pytest.mark.parametrize("fate", ["lost", "repeated", "late"])
def test_a_player_joins_whatever_becomes_of_each_early_datagram(fate):
    for victim in range(10):
        c, seen = cluster(1), []

        def tamper(data, source, target, c=c, seen=seen, victim=victim):
            seen.append(data)
            if len(seen) != victim + 1:
                return data
            if fate != "lost":
                c.network.at(c.network.now + 0.2, lambda: c.network.send(data, source, target))
            return data if fate == "repeated" else None

        c.network.tamper = tamper
        client = c.join("a").node
        c.run(0.7)
        assert (client.status, client.figures.transport) == (Status.PLAYING, "udp")


def test_datagrams_that_overtake_admission_are_ignored():
    c = cluster(1)
    host = c.join("a")
    for early in (b"", b"abcd", bytes(1200), bytes(5000)):
        c.network.send(early, host.place, c.mirrors["a"].place)
        c.network.send(early, c.mirrors["a"].place, host.place)
    c.run(0.5)
    assert host.node.status is Status.PLAYING


def test_a_player_whose_address_changes_plays_on():
    c = cluster(1, rules=ROOMY)
    host = c.join("a")
    driving(c, host)
    c.network.rebind(host, 2)
    host.node.command(Drive(90))
    c.run(1)
    assert car(c, "a", host).corners == 1
    assert (host.node.figures.failovers, host.node.figures.longest_gap_ms < 160) == (0, True)


def test_a_reconnection_takes_the_seat_from_a_link_that_still_looks_alive():
    c = cluster(1, rules=ROOMY)
    host = c.join("a", "ada")
    driving(c, host)
    me = host.node.me
    c.network.change("a", host.name, both=False, up=False)  # the server still hears the client
    c.run(1)
    c.heal()
    c.run(1)
    host.node.command(Drive(90))
    c.run(0.5)
    assert (host.node.me, host.node.figures.failovers, car(c, "a", host).corners) == (me, 1, 1)
    assert [player.name for player in host.node.nearby.players.values()] == ["ada"]


def test_where_udp_is_blocked_play_goes_over_tls_and_returns_when_it_is_not():
    c = cluster(bots=1, conditions=Conditions(latency=0.005, udp=False))
    client = c.join("b", skill=2).node
    c.run(8)
    assert (client.figures.transport, client.figures.sur > 8) == ("tls", True)
    for udp, transport in ((True, "udp"), (False, "tls")):
        for source in ["a", "b", "c", "p1"]:
            for target in "abc":
                c.network.change(source, target, udp=udp)
        c.run(3)
        assert (client.status, client.figures.transport) == (Status.PLAYING, transport)
    assert (c.match("a").view.number, client.figures.failovers) == (1, 0)
    assert_one_log(c)


def test_a_client_that_stops_reading_and_one_that_floods_cost_the_others_nothing():
    c = cluster(1, rules=ROOMY, bots=4)
    deaf, flooder, other = hosts = [c.join("a") for _ in range(3)]
    driving(c, *hosts)
    c.network.pause(deaf, 60)
    commands = [(number, 0, b"\x92\x01\x01") for number in range(1, 401)]
    link_of(flooder).send_message(Commands(1, 0, commands))
    c.run(3)
    before = c.network.bytes_sent("a", deaf.name)
    c.run(5)
    assert c.network.bytes_sent("a", deaf.name) - before < 5 * 13_000
    assert 0 < car(c, "a", flooder).corners <= 6
    c.run(8)
    assert deaf.node.me not in other.node.nearby.players
    assert other.node.figures.longest_gap_ms < 60
    assert other.node.figures.mean_sur > 20


def test_a_stream_that_says_nothing_is_closed():
    c = cluster(1)
    server = c.mirrors["a"]
    stream = server.node.accept(server.now)
    server.node.tick(server.now + 11)
    assert [action.stream for action in server.node.actions() if hasattr(action, "stream")] == [
        stream
    ]


def test_a_restarted_server_never_uses_a_key_and_nonce_again():
    c, nonces = cluster(1), []
    c.network.tamper = lambda data, source, target: nonces.append((source[0], data[:12])) or data
    host = c.join("a")
    c.run(1)
    c.kill("a")
    c.start("a")
    c.run(2)
    assert host.node.status is Status.PLAYING
    assert len({nonce[:4] for _, nonce in nonces}) == 2  # a link's id is derived with its keys
    assert len(set(nonces)) == len(nonces)
