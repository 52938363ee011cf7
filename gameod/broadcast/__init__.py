"""A match for an audience: the master relay, signed packets, multicast, relays and peers."""
