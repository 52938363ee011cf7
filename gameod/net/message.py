"""The base of gameod's own messages, which travel as MessagePack arrays."""

from collections.abc import Callable
from typing import Any

import msgspec


class Malformed(Exception):
    """Bytes from the network are not what the protocol allows. The only error of any decoder."""


class Message(
    msgspec.Struct, frozen=True, array_like=True, omit_defaults=True, forbid_unknown_fields=True
):
    """The base of everything that gameod itself sends."""


encode: Callable[[object], bytes] = msgspec.msgpack.Encoder().encode


def decoder(shape: Any) -> Callable[[bytes], Any]:
    """A function that reads exactly one value of this type, or raises `Malformed`."""
    return _checked(msgspec.msgpack.Decoder(shape).decode)


def _checked(decode: Callable[[bytes], Any]) -> Callable[[bytes], Any]:
    def checked(data: bytes) -> Any:
        try:
            return decode(data)
        except (msgspec.DecodeError, ValueError, OverflowError, RecursionError) as error:
            raise Malformed(str(error)) from error

    return checked


read_json_object = _checked(msgspec.json.Decoder(dict[str, Any]).decode)
