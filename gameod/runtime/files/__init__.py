"""Files that clients and daemons keep."""
