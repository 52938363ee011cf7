"""Players of a `Simulation` on a simulated link with a round trip of 150 ms and 2 % loss."""

from gameod.game import TICK_RATE
from gameod.testing import Cluster, Conditions
from gameod.ui.painter import Frame
from gameod.ui.toolkit.controls import Controls
from gameod.ui.toolkit.palette import Colours
from gameod.ui.toolkit.sound import Speaker

BAD_LINK = Conditions(latency=0.075, loss=0.02)
PLAYERS_COLOUR = 255, 0, 255


class Duel:
    def __init__(self, game, mirrors=1, rules=()):
        self.cluster = Cluster(game, mirrors, conditions=BAD_LINK, rules=rules)
        self.hosts = [self.cluster.join("a"), self.cluster.join(self.cluster.names[-1])]
        self.ada, self.bob = (host.node for host in self.hosts)
        seated = self.cluster.network.run_until(
            lambda: all(
                host.node.nearby and len(host.node.nearby.tracks) == 2 for host in self.hosts
            ),
            15,
        )
        assert seated
        self.frames(30)

    def frames(self, count=1):
        """Ada's predicted world after so many."""
        for _ in range(count):
            self.cluster.run(1 / TICK_RATE)
            for host in self.hosts:
                self.cluster.network.poll(host)
                host.node.picture()
        return self.ada.picture().world

    def frame(self, **more):
        """What Ada's painter would be given now."""
        ada = self.ada
        colours = Colours(dict.fromkeys(ada.nearby.players, PLAYERS_COLOUR))
        shown = ada.nearby, ada.picture(), ada.me, colours, Controls(), Speaker(), "top", 0.02
        return Frame(*shown, cues=ada.cues(), **more)

    @property
    def settled(self):
        return self.ada.nearby.world
