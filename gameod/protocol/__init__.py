"""The messages between each pair of roles, and the encoding of a game's classes."""
