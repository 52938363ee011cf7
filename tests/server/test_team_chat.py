"""A line to the team reaches that team, and nobody else."""

import json

import pytest

from gameod.net.link.link import Link
from gameod.online import Chat
from gameod.testing import Cluster
from tests.server.tally import Tally


class Teams(Tally):
    def team(self, world, player):
        return None if player == 4 else player % 2


def seated(game, homes):
    cluster, clients = Cluster(game, len(set(homes))), []
    for home in homes:
        clients.append(cluster.join(home).node)
        cluster.expect_whole(10)
    return cluster, clients


def chat(client):
    return [item for item in client.news() if isinstance(item, Chat)]


def test_only_the_team_gets_it_whichever_their_mirror():
    cluster, clients = seated(Teams(), "aabb")
    first, _, _, loner = clients
    first.say("go left", team=True)
    first.say("good luck")
    cluster.run(0.5)
    to_team, to_all = Chat(1, "p1", "go left", team=True), Chat(1, "p1", "good luck")
    assert [chat(client) for client in clients] == [[to_team, to_all], [to_all]] * 2
    for name, host in cluster.mirrors.items():
        assert [line.text for line in host.node.room.chat] == ["good luck"]  # the status page's
        assert "go left" not in json.dumps(cluster.log(name))

    loner.say("anyone?", team=True)
    cluster.run(0.5)
    heard = [[line.text for line in chat(client)] for client in clients]
    assert heard == [[], [], [], ["you are on no team, so nobody got that"]]


def test_a_master_relay_is_not_sent_it(monkeypatch):
    cluster, (ada,) = seated(Teams(), "a")
    cluster.relay("m")
    cluster.run(1)
    [master] = cluster.mirrors["a"].node.room.masters
    sent, send = [], Link.send_message

    def tapped(link, message):
        if link is master.link:
            sent.append(repr(message))
        send(link, message)

    monkeypatch.setattr(Link, "send_message", tapped)
    ada.say("go left", team=True)
    cluster.run(1)
    assert chat(ada)
    assert sent
    assert "go left" not in "".join(sent)


def test_a_muted_player_cannot_speak_to_the_team():
    cluster, (ada,) = seated(Teams(), "a")
    cluster.admin("a", "mute", "p1")
    ada.say("go left", team=True)
    cluster.run(0.5)
    assert not any(line.team for line in chat(ada))


def test_a_game_without_teams_says_so():
    _, (ada,) = seated(Tally(), "a")
    with pytest.raises(ValueError, match="this game has no teams"):
        ada.say("go left", team=True)
