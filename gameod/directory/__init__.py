"""Lists matches to join and broadcasts to watch: the directory, its registrants, its browsers."""
