"""The directories that a server, a relay or a browser was told to use."""

from collections.abc import Iterable

from attrs import field, frozen

from gameod.net.address import Address

MAX_DIRECTORIES = 8


def _few(_: object, __: object, addresses: tuple[Address, ...]) -> None:
    if len(addresses) > MAX_DIRECTORIES:
        raise ValueError(f"give at most {MAX_DIRECTORIES} directories, not {len(addresses)}")


def _distinct(addresses: Iterable[Address]) -> tuple[Address, ...]:
    return tuple(dict.fromkeys(addresses))


@frozen
class Directories:
    addresses: tuple[Address, ...] = field(default=(), converter=_distinct, validator=_few)
    secret: str = field(default="", repr=False)
    """Lets a server or a relay register where that is not open to all."""


def directories(given: Address | Directories | None) -> Directories | None:
    """None unless there is an address."""
    if isinstance(given, Address):
        return Directories((given,))
    return given if given and given.addresses else None
