"""A bot on asyncio for the game of tag: `python clients/chaser.py ADDRESS [NAME]`.

It runs at the nearest player while it is "it", and otherwise away from whoever is.
"""

import asyncio
import contextlib
import math
import sys

from tag import Direction

from gameod.online import AsyncConnection, Chat, Disconnected, join


async def run(connection: AsyncConnection) -> None:
    while True:
        others = dict((await connection.update()).bodies)
        me, it = others.pop(connection.me or 0, None), connection.nearby.world.it
        if me and it in others:
            connection.command(Direction(round(me.x - others[it].x), round(me.y - others[it].y)))
        elif me and others:
            here = me.x, me.y
            prey = min(others.values(), key=lambda other: math.dist(here, (other.x, other.y)))
            connection.command(Direction(round(prey.x - me.x), round(prey.y - me.y)))


async def talk(connection: AsyncConnection) -> None:
    async for item in connection.news():
        if isinstance(item, Chat):
            print(f"{item.name}: {item.text}", flush=True)
        elif item.type == "tag" and item.actors[0] == connection.me:
            with contextlib.suppress(ValueError):  # too much chat
                connection.say(f"You're it, {item.details['player']}!")


async def main(address: str, name: str = "chaser") -> None:
    async with join(address, name=name, ready=True) as connection:
        await connection.seated()
        print(f"{name} has joined", flush=True)
        await asyncio.gather(run(connection), talk(connection))


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    try:
        asyncio.run(main(*sys.argv[1:]))
    except (Disconnected, ValueError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        pass
