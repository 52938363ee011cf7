"""The two timelines of a match: settled and live."""
