"""Takes back one cut of a broadcast, so that a match can be played in reverse."""

from gameod.client.replica import Replica
from gameod.protocol.mirror_player import Changes


class ReverseStep:
    """Made just before the cut is applied. Later cuts must be taken back first."""

    def __init__(self, replica: Replica | None, changes: Changes | None, tick: int) -> None:
        self._replica = replica
        self.tick = tick
        """That of the cut before."""
        if not replica:
            return
        nearby = replica.nearby
        self._world, self._players = nearby.world, dict(replica.players)
        self._tracks, self._away = dict(nearby.tracks), dict(nearby.away)
        self._heads = [(track, track.states[:]) for track in nearby.tracks.values()]
        keys = [*changes.scenery, *(nearby.scenery if changes.cleared else ())] if changes else []
        self._items = {key: nearby.scenery.get(key) for key in keys}

    def restored(self) -> Replica | None:
        if not (replica := self._replica):
            return None
        nearby = replica.nearby
        nearby.world, nearby.tracks, nearby.away = self._world, self._tracks, self._away
        replica.players.clear()
        replica.players.update(self._players)
        for track, states in self._heads:  # those that have joined since are still to come
            if track.states[0] in states:
                track.states[:0] = states[: states.index(track.states[0])]
        for key, item in self._items.items():
            if item is None:
                nearby.scenery.remove(key)
            else:
                nearby.scenery.put(key, item)
        return replica
