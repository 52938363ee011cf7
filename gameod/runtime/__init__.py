"""Sockets, timers and event loops, which drive the nodes."""
