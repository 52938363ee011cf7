"""Changes one value of MessagePack or JSON, however deeply it is nested in other values' bytes.

Flipping bytes would seldom get past a message's types, and the faults lie behind them.
"""

import contextlib
import copy
import math

import msgspec

encode = msgspec.msgpack.encode

EDGES = [sign * 2**bits + step for bits in (0, 7, 8, 16, 31, 32, 53, 62) for sign, step in
         ((1, -1), (1, 0), (-1, 0))] + [2**63 - 1, -(2**63), 2**64 - 1, 360, 10**6]  # fmt: skip
REALS = 0.0, -1.0, 1e-320, 1e9, 1e38, 1e308, math.inf, -math.inf, math.nan
TEXTS = "", " ", "\0", "\n\x1b[2J", "\u202e", "..", "/", "a/b", "-1", "nan", "9" * 250, "\xe9" * 99
TEXTS += "\xb2", "::", "::1%", "0.0.0.0/0", "x=", "=", "1e999", "a" * 64 + ".b", "[" * 250
_ARRAYS = {bytes([first]) for first in (*range(0x90, 0xA0), 0xDC)}
STRANGERS = None, True, 0, 1, 1.5, "", b"", [], {}, [[]], [0, 0]


def read(data, shape):
    """The fuzzer's input as this type, or None."""
    try:
        return msgspec.msgpack.decode(data, type=shape)
    except (ValueError, TypeError, RecursionError):
        return None


def scrambled(data, random):
    start = random.randint(0, random.choice([min(len(data), 24), len(data)]))
    gone = random.choice([0, 1, 1, 1, 1, 2, 4, len(data)])
    size = gone if gone <= 4 and random.random() < 0.7 else random.randint(0, 8)
    new = random.choice([random.randbytes(size), b"\xff" * size, bytes(size)])
    return data[:start] + new + data[start + gone :]


def mutated(data, random, scramble=scrambled):
    """It also sees through one leading byte, as a broadcast's words have, and a frame's length."""
    if len(data) > 4 and int.from_bytes(data[:4]) == len(data) - 4 and random.random() < 0.9:
        inner = mutated(data[4:], random, scramble)
        return len(inner).to_bytes(4) + inner
    if data.startswith(b'{"') and random.random() < 0.8:
        with contextlib.suppress(ValueError, TypeError, RecursionError):
            return msgspec.json.encode(_changed(msgspec.json.decode(data), random, scramble))
    for start in (0, 1) if random.random() < 0.98 else ():
        if isinstance(tree := read(data[start:], list), list):
            try:
                return data[:start] + encode(_changed(tree, random, scramble))
            except (OverflowError, RecursionError, TypeError):
                break
    return scramble(data, random)


def _weight(value):
    """Bytes that hold values count as those would, or a game's state would seldom be touched."""
    if isinstance(value, bytes):
        return 2 + (len(value) / 2 if value[:1] in _ARRAYS else len(value) ** 0.5)
    return 0.4 if isinstance(value, list | dict) else 1


def _slots(tree):
    for key, value in enumerate(tree) if isinstance(tree, list) else tree.items():
        yield tree, key, _weight(value)
        if isinstance(value, list | dict):
            yield from _slots(value)


def _changed(tree, random, scramble):
    slots = [([tree], 0, 0.3), *_slots(tree)]
    [(holder, key, _)] = random.choices(slots, [weight for *_, weight in slots])
    holder[key] = _other(holder[key], random, scramble)
    return tree


def _other(value, random, scramble):
    if random.random() < (0.3 if value is None else 0.02):
        return copy.deepcopy(random.choice(STRANGERS))
    match value:
        case bool():
            return not value
        case int():
            near = value + random.choice([-1, 1, random.randint(-70, 70)])
            return random.choice([near, random.randrange(16), random.choice(EDGES)])
        case float():
            return random.choice(REALS)
        case str():
            return random.choice([random.choice(TEXTS), value + random.choice(TEXTS)])
        case bytes():
            return mutated(value, random, scramble)
        case list():
            at, some = random.randint(0, len(value)), random.choice(value or STRANGERS)
            count = random.choice([0, 1, 1, 2, 20])
            value[at : at + random.randint(0, 2)] = [some] * count
        case dict() if value:
            key = random.choice(list(value))
            moved = random.choice([value.get, value.pop])(key)
            if isinstance(key, int | str):
                value[random.choice(EDGES if isinstance(key, int) else TEXTS)] = moved
    return value
