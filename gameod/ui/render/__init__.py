"""3D drawing."""
