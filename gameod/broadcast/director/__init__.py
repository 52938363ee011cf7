"""The automatic director: the choice of shots and replays, and the camera."""
