"""The parts of a spectator's screen: the directed picture, the graphics over it, and film of it."""
