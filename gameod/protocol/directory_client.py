"""The frame on a TLS stream that carries each of `gameod.directory.messages`."""

from gameod.net.message import Message


class DirectoryEnvelope(Message, frozen=True, tag=11):
    """A message to or from a directory, or someone who browses."""

    data: bytes
