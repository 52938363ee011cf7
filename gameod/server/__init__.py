"""A mirror: its rooms, and what it does under overload.

A command goes from `players.player_session` through `player_input` and `home` into
`cluster.match`, and by `events.packer` and `event_sender` to the other mirrors. An outcome goes
from `simulation.settled_timeline` through `hosted_match` to `players.dispatch` and `masters.feed`.
"""
