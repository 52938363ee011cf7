"""A peer-assisted multiplayer framework on Twisted. A game starts from `gameod.game`."""
