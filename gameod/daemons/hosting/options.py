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
    router: bool = False
    """Whether to have the home's router open the port to the internet, which makes it public."""
    gateway: Address | None = None
    """Through which guests reach it from the internet, in place of the router."""
    gateway_secret: str = field(default="", repr=False)
    friends: bool = False
    """Whether any guest who agrees may run a mirror, and so be trusted as the host's own is."""
    web: bool = False
    """Whether browsers can join by a link, which makes it public."""

    @property
    def takes_guests(self) -> bool:
        return self.public or self.lan or self.router or self.web or self.gateway is not None
