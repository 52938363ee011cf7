"""The encoding of a game's own classes, and the limits on their size."""
