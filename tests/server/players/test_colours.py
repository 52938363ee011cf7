from gameod.ui.toolkit.palette import PLAYERS, Colours
from tests.clusters import ROOMY, cluster


def test_a_player_has_one_colour_on_every_screen_and_a_bot_gives_way_to_a_wish():
    c = cluster(2, ROOMY, bots=3)
    c.expect_whole(5)
    clients, screens = [], [Colours() for _ in range(3)]
    for mirror, name in ("a", "ada"), ("b", "bob"), ("a", "cy"):
        clients.append(c.join(mirror, name, colour=2).node)
        c.run(1)
        for client, colours in zip(clients, screens, strict=False):
            colours.assign(client.nearby.players)
    assert screens[0] == screens[1] == screens[2]
    assert len(set(screens[0].values())) == 9
    assert screens[0][clients[0].me] == PLAYERS[2]
