"""A spectator, to run or to copy: `python clients/spectate.py RELAY [--kiosk]`.

For a game of your own, give `App` its name, its file or its `module:attribute`.
"""

import argparse
import sys

from gameod.services.errors import ServiceError
from gameod.ui.app import App
from gameod.wire.address import Address


def main() -> None:
    parser = argparse.ArgumentParser(description="Watch a broadcast.")
    parser.add_argument("relay", help="host:port or an invite")
    parser.add_argument("--kiosk", action="store_true", help="fill the screen, and never give up")
    args = parser.parse_args()
    address = Address.parse(args.relay)
    with App("racing", menus=False, kiosk=args.kiosk) as app:
        app.watch(address)
        app.run()
    sys.exit(app.problem or 0)


if __name__ == "__main__":
    try:
        main()
    except (ServiceError, ValueError) as error:
        sys.exit(str(error))
