"""A room's save behind its checksums: its layout, people, world, scenery and profiles.

An input is a game's number and the parts of a record. Each is read as it was saved, and as if the
game's classes had changed since, which takes every value through the converter.
"""

from fuzz.mutation import encode, read
from gameod.protocol.codec.game_codec import GameCodecs
from gameod.protocol.store import Record
from gameod.server.saves.resume import SavedRoom
from gameod.server.store.tasks import Unreadable
from tests.server.saves.clusters import enter, market, stop_all
from tests.server.saves.market import Bazaar, Build, Fair, Give, Rules


class _LaterFair(Fair):
    save_version = Fair.save_version + 1


_GAMES = [(game, GameCodecs(game)) for game in (Fair(), Bazaar(), _LaterFair())]
_ROOM_KEYS = "SELECT key FROM gameod_records WHERE key LIKE '%/room/%'"


def _saved_parts(game):
    cluster = market(game, mirrors=1)
    ada = enter(cluster, "ada")
    enter(cluster, "bo").act(Build(7))
    ada.act(Give())
    cluster.run(0.5)
    stop_all(cluster)
    disk = cluster.disks["a"]
    [(key,)] = disk.database.execute(_ROOM_KEYS)
    return disk.records.read(key).parts


def seeds():
    fair = _saved_parts(Fair())
    for number, parts in enumerate([fair, _saved_parts(Bazaar()), fair]):
        yield encode([number, parts])


def run(data):
    """A save is refused as unreadable, or gives a state that can be sent to another mirror."""
    if not (case := read(data, tuple[int, dict[str, bytes]])):
        return False
    game, codecs = _GAMES[case[0] % len(_GAMES)]
    try:
        saved = SavedRoom(game, codecs, Record("room", parts=case[1]), "the save")
        timeline = saved.timeline(Rules(), seed=1)
    except Unreadable:
        return False
    type(timeline).restore(game, codecs, timeline.snapshot())
    return True
