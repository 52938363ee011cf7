"""What mirrors must have alike before they link: the game's version, and some of their settings.

Bots and the limit for each address are each mirror's own.
"""

import hashlib
import hmac

from gameod.content.pack.file import Pack
from gameod.net.message import encode
from gameod.protocol.codec.game_codec import Codec
from gameod.protocol.mirror_mirror import MirrorHello
from gameod.server.disk import needs_store
from gameod.server.settings import ServerSettings
from gameod.versions import difference, version_of

_DIGEST_BYTES = 8


class SharedSettings:
    """This mirror's side of the comparison."""

    def __init__(self, settings: ServerSettings) -> None:
        self.game, self._secret = settings.game_name, settings.secret
        self.version = version_of(settings.game)
        policy = settings.policy
        rule = getattr(policy.obsolete, "__qualname__", "")
        values: dict[str, object] = {
            "--set": Codec(settings.game.rules_type).encode(settings.rules),
            "--password-file": settings.password,
            "--max-players": settings.max_players,
            "--room": sorted(set(settings.rooms)),
            "--max-rooms": settings.max_rooms,
            "--workers": settings.placement and (settings.worker, len(settings.placement.workers)),
            # Two machines may round the game's own content differently as they make it.
            "--content": settings.own_content or _pack_digest(settings.content),
            "--arena": sorted((name, _pack_digest(pack)) for name, pack in settings.arenas.items()),
            "--prune-policy": (rule, policy.keep_critical, policy.skip_span),
        }
        if needs_store(settings.game):
            values["--store and --group"] = settings.disk and settings.disk.shared, settings.group
        if settings.admin_secret:  # a mirror without one takes no commands, which harms nobody
            values["--admin-file"] = settings.admin_secret
        self._values = {option: encode((option, value)) for option, value in values.items()}

    def settings(self, binding: bytes) -> dict[str, bytes]:
        """By option. Keyed by the secret and the connection, so no password can be guessed."""
        key = hmac.digest(self._secret.encode(), b"gameod settings " + binding, "sha256")
        return {
            option: hmac.digest(key, value, "sha256")[:_DIGEST_BYTES]
            for option, value in self._values.items()
        }

    def disagreement(self, hello: MirrorHello, binding: bytes) -> str | None:
        """Why not to link to a mirror that has proved the secret, in words for either operator."""
        if hello.game != self.game:
            return "different game or rules: mirrors must have the same --game"
        if part := difference(self.version, hello.version):
            return (
                f"different version of the game (the difference is in its {part}): "
                "give every mirror the same version"
            )
        ours = self.settings(binding)
        options = [
            option for option in ours if hello.settings.get(option, ours[option]) != ours[option]
        ]
        if options:
            what = "game or rules" if options == ["--set"] else "settings"
            return f"different {what}: mirrors must have the same {' and '.join(options)}"
        return None


def _pack_digest(pack: Pack | None) -> bytes:
    """A scene names each of its units by hash."""
    return hashlib.sha256(encode(pack.scene)).digest() if pack else b""
