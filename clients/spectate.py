"""A spectator, to run or to copy: `python clients/spectate.py RELAY [--kiosk]`.

For a game of your own, give `launch` its name, its file or its `module:attribute`.
"""

from gameod.launch import launch

if __name__ == "__main__":
    launch("racing", "watch")
