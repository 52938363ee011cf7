"""How a broadcast travels: subscriptions, repair, FEC multicast and peers."""
