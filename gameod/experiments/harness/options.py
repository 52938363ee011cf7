"""An experiment's parameters, each of which is also an option of its command."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import attrs

from gameod.runtime.arguments import argument, number, whole_number
from gameod.server.events.pruning import find_policy

__all__ = ["number", "one_of", "option", "policy_name", "several", "whole_number"]

T = TypeVar("T")


def option(default: T, read: Callable[[str], T], help: str) -> T:
    """A field of `Parameters`. `read` is its argparse type."""
    return attrs.field(default=default, metadata={"read": read, "help": help})


def one_of(names: Iterable[str]) -> Callable[[str], str]:
    def read(text: str) -> str:
        if text not in names:
            raise ArgumentTypeError(f"must be one of {', '.join(names)}, not {text!r}")
        return text

    return read


def several(read: Callable[[str], T]) -> Callable[[str], tuple[T, ...]]:
    """Values with commas between them. One that is given twice counts once."""
    return lambda text: tuple(dict.fromkeys(read(part.strip()) for part in text.split(",")))


@argument
def policy_name(text: str) -> str:
    """A policy is passed on by name, so that each process can load it for itself."""
    find_policy(text)
    return text


def add_options(parser: ArgumentParser, parameters: type) -> None:
    for field in attrs.fields(parameters):
        listed = isinstance(field.default, tuple)
        values = field.default if listed else [field.default]
        default = ",".join(f"{v:g}" if isinstance(v, float) else str(v) for v in values)
        parser.add_argument(
            f"--{field.name.replace('_', '-')}",
            type=field.metadata["read"],
            default=field.default,
            metavar=("NAME" if isinstance(values[0], str) else "N") + ",..." * listed,
            help=f"{field.metadata['help']} (default {default})".replace("%", "%%"),
        )


def read_options(args: Namespace, parameters: type) -> Any:
    return parameters(**{name: getattr(args, name) for name in attrs.fields_dict(parameters)})
