"""Rooms and profiles that last: their format, their leases, and when they are written."""
