"""The games that ship with gameod. They use its public API alone."""
