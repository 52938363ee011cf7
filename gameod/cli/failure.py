"""How a command says that it failed."""


class Failure(Exception):
    """Ends the command with this one line and a non-zero exit."""
