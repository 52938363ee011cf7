"""Spectators, consoles and players of recordings."""
