"""What a player has chosen, kept between runs."""

from pathlib import Path
from typing import Annotated

import msgspec

from gameod.errors import ServiceError, explained
from gameod.net.address import DEFAULT_PORT
from gameod.net.text import checked_name
from gameod.runtime.files.content_cache import LIMIT_MB
from gameod.runtime.files.user_folder import home
from gameod.runtime.files.versioned import VersionedFile
from gameod.ui.toolkit.controls import INPUTS

MOST_BOTS = 31

_Side = Annotated[int, msgspec.Meta(ge=1, le=16384)]


class UserSettings(VersionedFile, forbid_unknown_fields=True):
    version: int = 1
    name: str = "Player"
    colour: Annotated[int, msgspec.Meta(ge=0, le=255)] = 0
    view: str = ""
    """Empty, or unknown to a game, for the game's first."""
    bots: Annotated[int, msgspec.Meta(ge=0, le=MOST_BOTS)] = 3
    bot_skill: Annotated[int, msgspec.Meta(ge=0, le=3)] = 1
    port: Annotated[int, msgspec.Meta(ge=1, le=65535)] = DEFAULT_PORT
    address: str = ""
    directory: str = ""
    search_lan: bool = False
    announce: bool = False
    """Whether a game that is hosted here is announced on the local network."""
    share: bool = False
    """Whether to give other players and spectators content and the broadcast."""
    volume: Annotated[int, msgspec.Meta(ge=0, le=100)] = 70
    hints: bool = True
    cache_mb: Annotated[int, msgspec.Meta(ge=0, le=1_000_000)] = LIMIT_MB
    """The most content to keep on disk."""
    full_screen: bool = False
    window: tuple[_Side, _Side] = (960, 540)
    keys: dict[str, list[str]] = msgspec.field(default_factory=dict)
    """The actions that have been rebound."""
    preferences: dict[str, float] = msgspec.field(default_factory=dict)
    """What painters keep: see `Frame.preferences`."""

    def __post_init__(self) -> None:
        self.name = checked_name(self.name)
        for action, inputs in self.keys.items():
            if unknown := set(inputs) - INPUTS:
                raise ValueError(f"there is no key {min(unknown)!r}, given for {action!r}")


class SettingsFile:
    """A file that cannot be read is never written over: the defaults serve, and are not kept."""

    def __init__(self) -> None:
        self.path: Path = home() / "settings.json"
        self.problem = ""
        self.settings = UserSettings()
        try:
            with explained(f"cannot read {self.path}"):
                if self.path.exists():
                    self.settings = UserSettings.read(self.path)
        except ServiceError as error:
            self.problem = f"{error}. Until then settings are not kept."
        self._saved = self.settings.encoded()

    def save(self) -> None:
        """Write any changes. A failure is told in `problem`."""
        if self.problem or self.settings.encoded() == self._saved:
            return
        try:
            with explained(f"cannot write {self.path}"):
                self.settings.write(self.path)
            self._saved = self.settings.encoded()
        except ServiceError as error:
            self.problem = str(error)
