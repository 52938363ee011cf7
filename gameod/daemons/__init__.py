"""The server, the relay and the directory as twistd services."""
