"""Everything that each simulated host decrypts or reads from a stream, with the time."""

import re
from collections import defaultdict
from contextlib import contextmanager
from itertools import zip_longest
from unittest import mock

from gameod.net.endpoint import Endpoint
from gameod.net.link.cipher import Cipher


def first_difference(one, other):
    return next((pair for pair in zip_longest(one, other) if pair[0] != pair[1]), None)


@contextmanager
def wiretap(network):
    heard = defaultdict(list)

    def tapped(owner, method, bytes_of):
        real = getattr(owner, method)

        def call(*arguments):
            result = real(*arguments)
            heard[network.calling.name].append((network.now, bytes_of(arguments, result)))
            return result

        return mock.patch.object(owner, method, call)

    def tap_spectators(data, source, target):
        """An open broadcast is signed, and not encrypted."""
        if re.fullmatch(r"s\d+", target[0]):
            heard[target[0]].append((network.now, data))
        return data

    network.tamper = tap_spectators
    with (
        tapped(Cipher, "open", lambda _, opened: opened and opened[1]),
        tapped(Endpoint, "received", lambda arguments, _: arguments[2]),
    ):
        yield heard
