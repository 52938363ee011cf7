"""What a host chooses, and how a program talks with the servers that it has started."""
