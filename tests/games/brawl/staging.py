"""Brawls in which fighters appear where a test wants them."""

from attrs import evolve

from gameod.games.brawl import Brawl
from gameod.games.brawl.ruins.plan import OBSTACLES, PLAZAS, TILE
from gameod.games.brawl.state import Rules
from gameod.testing import Cluster, Conditions
from gameod.testing.backlog import Backlog

X, Y = PLAZAS[4]
"""The first beacon. The ground is free for 6 m around it."""
EAST, WEST = 0, 1800


class Staged(Brawl):
    """`places` gives each player's x, y and yaw, by name."""

    def __init__(self, **places):
        self.places = places

    def step(self, world, step):
        super().step(world, step)
        for player, body in step.placed.items():
            if body and (place := self.places.get(step.players[player].name)):
                step.spawn(player, evolve(body, x=place[0], y=place[1], yaw=place[2]))


def scripted(places, ticks, script, kind=Staged, **rules):
    """One mirror for each of p1, p2 and so on. `script` gives a player's order at a tick."""
    game = kind(**{f"p{number}": place for number, place in enumerate(places, 1)})
    backlog = Backlog(game, Rules(**rules), range(len(places)))
    backlog.play(ticks, script)
    return backlog


def told(backlog, *kinds):
    return [outcome for outcome in backlog.single_server if outcome.type in kinds]


def cluster(game=None, mirrors=1, latency=0.005, **options):
    return Cluster(game or Brawl(), mirrors, conditions=Conditions(latency=latency), **options)


def fighting(cluster, *hosts):
    def there(client):
        return client.nearby and client.me in client.nearby.tracks

    assert cluster.network.run_until(lambda: all(there(host.node) for host in hosts), 15)
    cluster.run(0.3)


def box_of(obstacle):
    """Its left, bottom, right and top."""
    _, column, row, width, depth, _ = obstacle
    return column * TILE, row * TILE, (column + width) * TILE, (row + depth) * TILE


def first(form):
    return next(o for o in OBSTACLES if o.form is form and o.column > 20 and o.row > 20)
