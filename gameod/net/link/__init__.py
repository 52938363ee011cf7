"""An encrypted datagram link: its cipher, reliable channel and congestion control."""
