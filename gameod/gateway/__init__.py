"""The gateway, which lends public ports to hosts behind NAT, and the hosts' side of it."""
