"""A spectator's screen, and films of recordings."""
