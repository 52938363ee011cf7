"""The racing client, to run or to copy: `python clients/race.py [ADDRESS]`.

For a game of your own, give `App` its name or its `module:attribute`.
"""

import sys

from gameod.services.errors import ServiceError
from gameod.ui.app import App
from gameod.wire.address import Address


def main() -> None:
    address = Address.parse(sys.argv[1]) if len(sys.argv) > 1 else None
    with App("racing") as app:
        if address:
            app.join(address, ready=True)
        app.run()


if __name__ == "__main__":
    try:
        main()
    except (ServiceError, ValueError) as error:
        sys.exit(str(error))
