"""Datagrams between real nodes: as they travel, inside their tags, and inside their signatures."""

from fuzz import scenes
from fuzz.liar import Repertoire

repertoire = Repertoire(scenes.WITH_DATAGRAMS, ("datagram", "packet", "payload", "signed"))
seeds, fresh, run = repertoire.seeds, repertoire.fresh, repertoire.run
