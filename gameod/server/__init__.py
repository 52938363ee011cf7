"""A mirror: its rooms, and what it does under overload."""
