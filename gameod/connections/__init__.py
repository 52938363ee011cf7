"""A player, spectator, console or browser together with its driver."""
