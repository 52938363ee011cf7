"""Runs the production mirror and client code on a simulated clock and network."""

from gameod.testing.checking import check_game
from gameod.testing.cluster import Cluster
from gameod.testing.history import Violation
from gameod.testing.network import Conditions, Network

__all__ = ["Cluster", "Conditions", "Network", "Violation", "check_game"]
