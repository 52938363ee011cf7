"""The racing client, to run or to copy: `python clients/race.py [ADDRESS]`.

For a game of your own, give `launch` its name, its file or its `module:attribute`.
"""

from gameod.launch import launch

if __name__ == "__main__":
    launch("racing")
