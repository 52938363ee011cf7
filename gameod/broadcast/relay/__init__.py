"""A relay, master or not, as a node."""
