"""Whatever is said on TLS streams and in reliable messages, by every role and to every role."""

from fuzz import scenes
from fuzz.liar import Repertoire

_LAYERS = "stream", "greeting", "bulletin", "message", "world", "content", "talk", "programme"
repertoire = Repertoire(scenes.ALL, _LAYERS)
seeds, fresh, run = repertoire.seeds, repertoire.fresh, repertoire.run
