"""Everything that a host can choose about their match."""

from collections.abc import Iterable

from attrs import field, frozen

from gameod.net.address import Address


def _texts(given: Iterable[str]) -> tuple[str, ...]:
    return tuple(given)


@frozen(kw_only=True)
class HostOptions:
    """The menus, `gameod play` and `gameod.online.host` fill this in, and each server gets it."""

    game: str = "racing"
    """As `--game`."""
    bots: int = 0
    bot_skill: int = 0
    rules: tuple[str, ...] = field(default=(), converter=_texts)
    """Each `RULE=VALUE`."""
    content: str = ""
    """As a server's `--content`."""
    password: str = field(default="", repr=False)
    public: bool = False
    """Whether other machines can join."""
    port: int = 0
    """0 for any that is free."""
    lan: bool = False
    """Whether it is announced on the local network, which makes it public."""
    directory: Address | None = None
    """Where it is listed."""
    title: str = ""
    """Its name on the local network and in the directory."""

    @property
    def takes_guests(self) -> bool:
        return self.public or self.lan
