"""Argument types that the commands share."""

import math
from argparse import ArgumentTypeError

from gameod.services.arguments import address, name, password_file, whole_number

__all__ = ["address", "name", "password_file", "positive_int", "positive_number", "whole_number"]

positive_int = whole_number(1)


def positive_number(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = 0
    if not 0 < number < math.inf:
        raise ArgumentTypeError(f"must be a number above 0, not {text!r}")
    return number
