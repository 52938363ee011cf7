"""The master relay: its delay buffer, and the consoles that steer the show."""
