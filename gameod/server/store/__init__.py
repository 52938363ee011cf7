"""Records that outlast every mirror: on a majority of their disks, or in one shared database."""
