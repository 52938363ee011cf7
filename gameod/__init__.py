"""A peer-assisted multiplayer framework on Twisted. A game starts from `gameod.game`.

Only the modules that docs/api.rst lists are public.
"""
