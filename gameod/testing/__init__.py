"""A simulated clock and network for the production code."""
