"""Reads the address of a relay or a directory, whose usual port may be left out."""

from gameod.directory.directories import Directories
from gameod.directory.messages import DEFAULT_PORT as DIRECTORY_PORT
from gameod.net.address import DEFAULT_RELAY_PORT, Address
from gameod.runtime.arguments import argument


@argument
def relay_address(text: str) -> Address:
    return Address.parse(text, DEFAULT_RELAY_PORT)


def directory_address(text: str) -> Address:
    return Address.parse(text, DIRECTORY_PORT)


def directory_addresses(text: str) -> Directories:
    """One or several, with commas or spaces between them."""
    return Directories(map(directory_address, text.replace(",", " ").split() or [text]))
