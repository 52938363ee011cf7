"""Makes a show of any game: chooses the shots and the replays, and places the camera."""
